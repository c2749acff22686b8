import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from sr.files import read
from sr.files.quiet import quiet_libraries


def test_pillows_warnings_are_hidden_only_while_we_read(tmp_path, blocks):
    Image.fromarray(blocks).save(tmp_path / "a.png", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0\x12\x01")
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert {picture.size for picture in pool.map(read, [tmp_path / "a.png"] * 40)} == {(48, 32)}
    assert warnings.filters == before
    with Image.open(tmp_path / "a.png") as image, pytest.raises(UserWarning):
        image.getexif()


def test_other_warnings_are_never_hidden():
    with quiet_libraries(), pytest.raises(UserWarning):
        warnings.warn("from the caller", stacklevel=1)


def test_a_filter_that_is_added_during_a_read_stays():
    with quiet_libraries():
        warnings.filterwarnings("ignore", "added meanwhile")
    warnings.warn("added meanwhile", stacklevel=1)


@pytest.mark.parametrize("we_enter_first", [False, True])
def test_overlapping_with_catch_warnings_leaves_no_filter_behind(we_enter_first):
    """Two threads can leave their blocks in the order in which they entered, which no nesting does."""
    before = list(warnings.filters)
    blocks = [warnings.catch_warnings(action="ignore"), quiet_libraries()]
    if we_enter_first:
        blocks.reverse()
    for block in blocks:
        block.__enter__()
    for block in blocks:
        block.__exit__(None, None, None)
    assert warnings.filters == before


def test_importing_changes_no_setting():
    script = """
import warnings, imagecodecs, numpy, psutil, tifffile, PIL.Image
before = list(warnings.filters), PIL.Image.MAX_IMAGE_PIXELS
import sr.files
assert (warnings.filters, PIL.Image.MAX_IMAGE_PIXELS) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
