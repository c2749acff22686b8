"""Which files a command works on, and what each result is called.

A plan depends only on the inputs, never on the results that exist, so a rerun, or another process that shares the
work, arrives at the same one.
"""

# Before Python 3.14, pathlib's tests raise on a path that may not be looked at; that input should fail by itself.
# ruff: noqa: PTH110, PTH112, PTH113

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sr.errors import PictureError, SettingError
from sr.files.formats import FORMATS, PICTURE_SUFFIXES, Format, format_of, format_to_write
from sr.files.reading import is_result, read_header


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


def plan(
    inputs: Sequence[Path], out: Path | None, *, tag: str, format: Format | None, operation: str | None = None
) -> list[Job]:
    """A job for each picture among the files and folders, with a target that is its own and is not an input.

    In folders, the results of `operation` (of any, if it is None) are passed over.
    """
    if out and out.suffix.lower() in PICTURE_SUFFIXES and not os.path.isdir(out):
        return [_single_job(inputs, out, format)]
    if out and os.path.isfile(out):
        raise SettingError(f"{out} is a file, but not a picture by its name: give a picture's name or a folder")
    wishes = {
        source: (out / place if out else source.parent / place.name).with_suffix(_suffix(source, format))
        for source, place in _sources(inputs, operation)
    }
    # `*.png` names the last run's results beside their inputs, and they are no more wanted than in a folder.
    earlier = {_identity(wish.with_stem(f"{wish.stem}-{tag}")) for wish in wishes.values()}
    wishes = {s: wish for s, wish in wishes.items() if not (_identity(s) in earlier and is_result(s, operation))}
    targets = _settle(wishes, tag, beside=out is None)
    return [Job(source, targets[source]) for source in wishes]


def pictures_in(folder: Path) -> Iterator[Path]:
    """Every file under a folder that is a picture by name and is not hidden, in the order of their names."""
    return _walk(folder, set())


def originals_in(folder: Path) -> list[Path]:
    """The pictures in a folder, less SR Lab's own results, unless there is nothing else."""
    paths = list(pictures_in(folder))
    return [path for path in paths if not is_result(path)] or paths


def check_not_input(target: Path, inputs: Sequence[Path]) -> None:
    if os.path.exists(target) and any(os.path.exists(path) and target.samefile(path) for path in inputs):
        raise SettingError(f"{target.name} is the input, which is never overwritten")


def _walk(folder: Path, visited: set[str]) -> Iterator[Path]:
    visited.add(os.path.realpath(folder))
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield folder  # to fail by itself, where the summary shows it
        return
    for path in paths:
        if not os.path.isdir(path):
            if path.suffix.lower() in PICTURE_SUFFIXES:
                yield path
        elif os.path.realpath(path) not in visited:
            yield from _walk(path, visited)


def _single_job(inputs: Sequence[Path], out: Path, format: Format | None) -> Job:
    if len({os.path.realpath(path) for path in inputs}) != 1 or os.path.isdir(inputs[0]):
        raise SettingError(f"{out.name} names one picture, so it takes one input file; for more, give a folder")
    if format not in (format_to_write(out), None):
        raise SettingError(f"{out.name} is not a name for a {format.label} file")
    check_not_input(out, inputs)
    return Job(inputs[0], out)


def _sources(inputs: Sequence[Path], operation: str | None) -> list[tuple[Path, Path]]:
    """Each file once, with its place in an output folder."""
    folders = {path: Path(os.path.realpath(path)) for path in inputs if os.path.isdir(path)}
    several = len(set(folders.values())) > 1
    found: dict[str, tuple[Path, Path]] = {}
    for given in inputs:
        if given not in folders:
            found.setdefault(os.path.realpath(given), (given, Path(given.name)))
            continue
        for path in pictures_in(given):
            if not is_result(path, operation):
                place = Path(folders[given].name if several else "", path.relative_to(given))
                found.setdefault(os.path.realpath(path), (path, place if place.name else Path(folders[given].name)))
    return list(found.values())


def _suffix(source: Path, format: Format | None) -> str:
    own = format_of(source)
    if own and format in (None, own):
        return source.suffix
    try:
        return (format or read_header(source).format).suffix
    except PictureError:  # its job will say why
        return FORMATS["png"].suffix


def _settle(wishes: dict[Path, Path], tag: str, *, beside: bool) -> dict[Path, Path]:
    """Give each source the first of its names that is free, all first choices before any second."""
    taken = set(map(_identity, wishes))
    kinds = defaultdict(set)  # the suffixes of the sources that wish for each name
    for source, wish in wishes.items():
        kinds[_identity(wish)].add(source.suffix.lower())
    choices = {}
    for source, wish in sorted(wishes.items(), key=lambda item: os.path.realpath(item[0])):
        # In the inputs' own folder, only the tag tells a result from them.
        tagged = beside or os.path.realpath(wish.parent) == os.path.realpath(source.parent)
        choices[source] = _names(source, wish, f"-{tag}" if tagged else "", contested=len(kinds[_identity(wish)]) > 1)
    targets: dict[Path, Path] = {}
    while choices:
        for source, names in list(choices.items()):
            target = next(names)
            if (identity := _identity(target)) not in taken:
                taken.add(identity)
                targets[source] = target
                del choices[source]
    return targets


def _names(source: Path, wish: Path, ending: str, *, contested: bool) -> Iterator[Path]:
    stem = wish.stem
    # None of them keeps the plain name: it may hold the result of whichever came first, in an earlier run.
    if contested and source.suffix:
        stem += f"-{source.suffix[1:]}"
    yield wish.with_stem(stem + ending)
    for number in count(2):
        yield wish.with_stem(f"{stem}-{number}{ending}")


def _identity(path: Path) -> str:
    """The same for any two paths that some file system takes for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
