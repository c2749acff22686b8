"""Benchmark sets as they are published: which pictures are the truths, and which file goes with each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sr.errors import PictureError
from sr.files import origin_of, pictures_in, read_header
from sr.files.formats import FOREIGN_SUFFIXES

# What a name gains in each layout: 0801x4, img_001_SRF_4_LR, Canon_001_LR4, baby_HR.
_ENDING = re.compile(r"(?i)(_SRF_\d.*|[_-](?:HR|GT|L[RQ]\d?|bicubic)|(?<=.)[_-]?x\d)$")
_TRUE = re.compile(r"(?i)(?:^|[/_ -])(?:HR|GT(?:mod\d+)?)(?:$|[/_ -])")
_SMALL = re.compile(r"(?i)(?:^|[/_ -])L[RQ](?:bic|blur|x?\d|$|[/_ -])|(?:^|/)(?:x\d|low)/")
_SMALL_FOLDER = re.compile(r"[/_]L[RQ](?:_?bic\w*|_\w+|[xX]?\d)?(?:/[xX]\d)?$")


def truths_in(folder: Path, scale: int) -> tuple[list[Path], dict[str, list[Path]]]:
    """The true pictures, and those that are passed over, by the reason."""
    if not folder.is_dir() or not (paths := list(pictures_in(folder))):
        raise PictureError(f"{folder}: not a folder with pictures in it")
    results = {path for path in paths if origin_of(path)}
    results = results if len(results) < len(paths) else set()
    versions = defaultdict(list)
    for path in (path for path in paths if path not in results):
        versions[_ENDING.sub("", path.stem)].append(path)
    truths = {path for group in versions.values() for path in _truest(group, folder, scale)}
    if not truths or _SMALL_FOLDER.search(folder.resolve().as_posix()):
        raise PictureError(f"{folder}: by their names these are all small copies; give the folder of true pictures")
    passed = {
        "small or other copies": [path for path in paths if path not in truths and path not in results],
        "SR Lab's own results": sorted(results),
        "in unreadable formats": list(pictures_in(folder, FOREIGN_SUFFIXES)),
    }
    return [path for path in paths if path in truths], {reason: some for reason, some in passed.items() if some}


def _truest(versions: list[Path], folder: Path, scale: int) -> list[Path]:
    """Of pictures that share a name, those that are not copies of another."""
    names = {path: _name(path, folder) for path in versions}
    if marked := [path for path in versions if _TRUE.search(names[path]) and not _SMALL.search(path.stem)]:
        return [path for path in marked if _is_for(names[path], scale)] or marked
    versions = [path for path in versions if not _SMALL.search(names[path])]
    versions, sizes = [path for path in versions if not _ENDING.search(path.stem)] or versions, {}
    for path in versions if len(versions) > 1 else ():
        with suppress(PictureError):  # which scoring it will report
            sizes[path] = read_header(path).size
    shrunk = {(width // k, height // k) for width, height in sizes.values() for k in range(2, 9)}
    return [path for path in versions if sizes.get(path) not in shrunk]


def partners(truths: Sequence[Path], root: Path, folder: Path, scale: int, small: bool) -> list[Path]:
    """For each truth under `root`, the file in `folder` that has its name, perhaps with an ending such as `_out`.

    Of several, the `small` copy is taken, or else left out. A file belongs to the longest name that it begins with.
    """
    own, paths = {truth.resolve() for truth in truths}, list(pictures_in(folder))
    named: dict[str, list[Path]] = {name: [] for truth in truths for name in (truth.stem, _ENDING.sub("", truth.stem))}
    for path in [path for path in paths if path.resolve() not in own] or paths:
        starts = (path.stem[: ending.start()] for ending in re.finditer(r"[\W_x]|$", path.stem))
        name = max((start for start in starts if start in named), key=len, default=None)
        if name is not None and not _TRUE.fullmatch(path.stem.removeprefix(name)):
            named[name].append(path)
    found: dict[Path, Path] = {}
    for truth in truths:
        some, place = sorted({*named[truth.stem], *named[_ENDING.sub("", truth.stem)]}), truth.parent.relative_to(root)
        some = [path for path in some if bool(_SMALL.search(_name(path, folder))) == small] or some
        some = [path for path in some if path.parent.relative_to(folder) == place] or some
        some = [path for path in some if small and _is_for(_name(path, folder), scale)] or some
        some = [path for path in some if path.stem == truth.stem] or some
        if len(some) != 1 or some[0] in found:
            several = f"several pictures ({', '.join(_name(path, folder) for path in some[:3])})"
            raise PictureError(f"{folder}: {several if len(some) > 1 else 'no picture'} for {truth.name}")
        found[some[0]] = truth
    return list(found)


def set_name(folder: Path) -> str:
    """`Set5`, also for `Set5/HR`."""
    folder = folder.resolve()
    return folder.parent.name if _TRUE.fullmatch(folder.name) else folder.name


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _is_for(name: str, scale: int) -> bool:
    return bool(re.search(rf"(?i)(?:x|SRF_|LR|^|/){scale}(?:$|[/_])", name))
