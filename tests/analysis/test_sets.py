"""Which file goes with a truth, and which pictures are copies."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sr.analysis.sets import COPIES, confirm_copies, partners, truths_in
from sr.errors import PictureError


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(names, pixels=None):
    paths = [Path(f"{name}.png") for name in names.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((4, 4), np.uint8) if pixels is None else pixels).save(path)
    return paths


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize(
    ("root", "truths", "folder", "files"),
    [
        ("T", "T/a T/b", "R", "R/a_2 R/b"),
        ("T", "T/a T/b", "R", "R/a_2 R/b_2"),
        ("T", "T/a", "R", "R/a(1)"),
        ("T", "T/a", "R", "R/a_2_out"),
        ("T", "T/a", "R", "R/a_2x4"),
        ("T", "T/cat T/dog", "R", "R/cat_black R/dog"),
        ("T", "T/cat T/dog", "R", "R/cat_black_out R/dog_out"),
        ("T", "T/box1 T/dog", "R", "R/box2 R/dog"),
        ("T", "T/Set5/001", "R", "R/Set14/001"),
        ("T", "T/cats/HR/001", "R", "R/dogs/X4/001"),
        ("T", "T/1/scan", "R", "R/2/scan"),
        ("T", "T/DIV2K_valid_HR/001", "R", "R/DIV2K_train_LR_bicubic/X4/001x4"),
        ("T/cats", "T/cats/001", "R", "R/cats/002 R/dogs/001"),
        ("T/Set5", "T/Set5/001", "R", "R/Set14/001"),
        ("T/Set5/HR", "T/Set5/HR/001", "R/Set14", "R/Set14/001"),
    ],
)
def test_another_pictures_file_is_never_taken(root, truths, folder, files, small):
    make(files)
    first = Path(truths.split()[0]).name
    with pytest.raises(PictureError, match=rf"no picture for \S*{first}\.png"):
        partners(make(truths), Path(root), Path(folder), 4, small)


@pytest.mark.parametrize(
    ("root", "truths", "folder", "wanted", "others"),
    [
        ("T", "T/a T/b", "R", "R/a_out R/b_out", "R/a_2"),
        ("T", "T/a T/a_2", "R", "R/a_SwinIR R/a_2_SwinIR", ""),
        ("T", "T/a T/b", "R", "R/a_4x-Sharp R/b_4x-Sharp", ""),
        ("T", "T/a T/b", "R", "R/a_001_ESRGAN_x4 R/b_001_ESRGAN_x4", ""),
        ("T", "T/a T/b", "R", "R/a/a_5000 R/b/b_5000", ""),
        ("T", "T/a_SRF_4_HR T/b_SRF_4_HR", "R", "R/a_SRF_4_LR_out R/b_SRF_4_LR_out", ""),
        ("T", "T/Set5/001", "R", "R/001", ""),
        ("T", "T/001", "R", "R/tool/001", ""),
        ("T", "T/B100/001", "R", "R/BSD100/001", ""),
        ("T", "T/Set5/HR/001 T/Set14/HR/001", "R", "R/tool/Set5/001 R/tool/Set14/001", ""),
        ("T/cats", "T/cats/001", "R", "R/cats/001", "R/dogs/001"),
        ("T/Set5/HR", "T/Set5/HR/001", "R", "R/Set5_x4/001", "R/Set14_x4/001"),
    ],
)
def test_a_pictures_own_file_is_found(root, truths, folder, wanted, others):
    make(others)
    expected = make(wanted)
    assert partners(make(truths), Path(root), Path(folder), 4, small=False) == expected


def confirmed_copies():
    truths, passed_over = truths_in(Path("set"), 4)
    return confirm_copies(passed_over[COPIES], truths, Path("set"))


@pytest.mark.parametrize(
    ("truth", "other"), [("a", "ax4"), ("2019/a", "2020/a"), ("a", "a-LR"), ("Ford_GT/a", "Fiat/a"), ("a", "low/a")]
)
def test_a_name_alone_does_not_confirm_a_copy(photo, low, truth, other):
    make(f"set/{truth}", photo)
    assert make(f"set/{other}", low) == confirmed_copies()
    make(f"set/{other}", low[::-1, ::-1])
    assert confirmed_copies() == []


def test_in_a_set_of_marked_pairs_a_small_copy_needs_no_truth(photo, low):
    make("set/HR/a", photo)
    assert make("set/LR/a set/LR/b", low) == confirmed_copies()
