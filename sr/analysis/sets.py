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
    if not truths:
        raise PictureError(f"{folder}: by their names these are all small copies; give the folder of true pictures")
    passed = {
        "small or other copies": [path for path in paths if path not in truths and path not in results],
        "SR Lab's own results": sorted(results),
        "in formats that cannot be read": list(pictures_in(folder, FOREIGN_SUFFIXES)),
    }
    return [path for path in paths if path in truths], {reason: some for reason, some in passed.items() if some}


def _truest(versions: list[Path], folder: Path, scale: int) -> list[Path]:
    """Of pictures that share a name, those that are not copies of another."""
    names = {path: _name(path, folder) for path in versions}
    if marked := [path for path in versions if _TRUE.search(names[path]) and not _SMALL.search(path.stem)]:
        return [path for path in marked if _is_for(names[path], scale)] or marked
    versions, sizes = [path for path in versions if not _SMALL.search(names[path])], {}
    for path in versions if len(versions) > 1 else ():
        with suppress(PictureError):  # which scoring it will report
            sizes[path] = read_header(path).size
    shrunk = {(width // k, height // k) for width, height in sizes.values() for k in range(2, 9)}
    return [path for path in versions if sizes.get(path) not in shrunk]


def partners(truths: Sequence[Path], root: Path, folder: Path, scale: int) -> list[Path]:
    """For each truth under `root`, the file in `folder` that has its name, perhaps with an ending such as `_out`."""
    own, found = {truth.resolve() for truth in truths}, []
    exact, longer = defaultdict(list), defaultdict(list)
    paths = list(pictures_in(folder))
    for path in [path for path in paths if path.resolve() not in own] or paths:
        for name in {path.stem, _ENDING.sub("", path.stem)}:
            exact[name].append(path)
        for ending in re.finditer(r"[\W_x]", path.stem):
            longer[path.stem[: ending.start()]].append(path)
    for truth in truths:
        base, place = _ENDING.sub("", truth.stem), truth.parent.relative_to(root)
        some = exact[truth.stem] or longer[truth.stem] or exact[base] or longer[base]
        some = [path for path in some if path.parent.relative_to(folder) == place] or some
        some = [path for path in some if _SMALL.search(_name(path, folder))] or some
        some = [path for path in some if _is_for(_name(path, folder), scale)] or some
        some = [path for path in some if path.stem == truth.stem] or some
        if len(some) != 1:
            several = f"several pictures ({', '.join(_name(path, folder) for path in some[:3])})"
            raise PictureError(f"{folder}: {several if some else 'no picture'} for {truth.name}")
        found += some
    return found


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _is_for(name: str, scale: int) -> bool:
    return bool(re.search(rf"(?i)(?:x|SRF_|LR|^|/){scale}(?:$|[/_])", name))
