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
from sr.files.formats import FOREIGN_SUFFIXES, FORMATS, PICTURE_SUFFIXES, Format, format_of, format_to_write
from sr.files.reading import origin_of, read_header


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    named: bool = False  # whether the user gave the target's very name


def plan(
    inputs: Sequence[Path],
    out: Path | None,
    *,
    tag: str,
    format: Format | None,
    operation: str | None = None,
    always_tag: bool = False,
) -> list[Job]:
    """A job for each picture among the files and folders, with a target that is its own and is not an input.

    In folders, the results of `operation` (of any, if it is None) are passed over. A name gains the `tag` beside
    its input, or with `always_tag` anywhere.
    """
    if out and out.suffix.lower() in (*PICTURE_SUFFIXES, *FOREIGN_SUFFIXES) and not os.path.isdir(out):
        return [_single_job(inputs, out, format)]
    if out and os.path.isfile(out):
        raise SettingError(f"{out} is a file, but not a picture by its name: give a picture's name or a folder")
    wishes = {
        source: (out / place if out else source.parent / place.name).with_suffix(_suffix(source, format))
        for source, place in _sources(inputs, operation)
    }
    # `*.png` names the last run's results beside their inputs, and they are no more wanted than in a folder.
    earlier = {_identity(wish.with_stem(f"{wish.stem}-{tag}")) for wish in wishes.values()}
    wishes = {s: wish for s, wish in wishes.items() if not (_identity(s) in earlier and _is_result(s, operation))}
    targets = _settle(wishes, tag, beside=out is None or always_tag)
    return [Job(source, targets[source]) for source in wishes]


def pictures_in(folder: Path, suffixes: Sequence[str] = PICTURE_SUFFIXES, seen: set | None = None) -> Iterator[Path]:
    """Every file under a folder that is a picture by name and is not hidden, in the order of their names."""
    (seen := seen or set()).add(os.path.realpath(folder))  # links may lead in a circle
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield folder  # to fail by itself, where the summary shows it
        return
    for path in paths:
        if not os.path.isdir(path):
            if path.suffix.lower() in suffixes:
                yield path
        elif os.path.realpath(path) not in seen:
            yield from pictures_in(path, suffixes, seen)


def check_not_input(target: Path, inputs: Sequence[Path]) -> None:
    if os.path.exists(target) and any(os.path.exists(path) and target.samefile(path) for path in inputs):
        raise SettingError(f"{target.name} is the input, which is never overwritten")


def _is_result(path: Path, operation: str | None) -> bool:
    return bool((origin := origin_of(path)) and operation in (None, origin.operation))


def _single_job(inputs: Sequence[Path], out: Path, format: Format | None) -> Job:
    if len({os.path.realpath(path) for path in inputs}) != 1 or os.path.isdir(inputs[0]):
        raise SettingError(f"{out.name} names one picture, so it takes one input file; for more, give a folder")
    if format not in (format_to_write(out), None):
        raise SettingError(f"{out.name} is not a name for a {format.label} file")
    check_not_input(out, inputs)
    return Job(inputs[0], out, named=True)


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
            if not _is_result(path, operation):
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
    targets, numbered = {}, []
    for source, wish in sorted(wishes.items(), key=lambda item: os.path.realpath(item[0])):
        # In the inputs' own folder, only the tag tells a result from them.
        ending = f"-{tag}" if beside or os.path.realpath(wish.parent) == os.path.realpath(source.parent) else ""
        # None of them keeps the plain name: it may hold the result of whichever came first, in an earlier run.
        stem = wish.stem + (f"-{source.suffix[1:]}" if len(kinds[_identity(wish)]) > 1 and source.suffix else "")
        targets[source] = wish.with_stem(stem + ending)
        if (identity := _identity(targets[source])) in taken:
            numbered.append((source, stem, ending, identity))
        taken.add(identity)
    numbers = defaultdict[str, Iterator[int]](lambda: count(2))  # shared by rivals, so that none starts again from 2
    for source, stem, ending, identity in numbered:
        names = (targets[source].with_stem(f"{stem}-{number}{ending}") for number in numbers[identity])
        targets[source] = next(name for name in names if _identity(name) not in taken)
        taken.add(_identity(targets[source]))
    return targets


def _identity(path: Path) -> str:
    """The same for any two paths that some file system takes for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
