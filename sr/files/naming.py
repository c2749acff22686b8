"""Decide which files a command works on, and what each result is called.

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
    """One input file, and the path of its result."""

    source: Path
    target: Path
    named: bool = False  # whether the user gave the target's own name, and not only its folder


def plan(
    inputs: Sequence[Path],
    out: Path | None,
    *,
    tag: str,
    format: Format | None,
    operation: str | None = None,
    always_tag: bool = False,
) -> list[Job]:
    """Make a job for each picture among the files and folders. No two share a target, and no target is an input.

    In folders, the results of `operation` (of any, if it is None) are skipped. A name gains the `tag` if the result
    lies beside its input, and with `always_tag` wherever it lies.
    """
    if out and out.suffix.lower() in (*PICTURE_SUFFIXES, *FOREIGN_SUFFIXES) and not os.path.isdir(out):
        return [_single_job(inputs, out, format)]
    if out and os.path.isfile(out):
        raise SettingError(f"{out} is a file, but its name is not a picture's; give a picture's name or a folder")

    preferred = {}
    for source, relative_path in _find_sources(inputs, operation):
        target = out / relative_path if out else source.parent / relative_path.name
        preferred[source] = target.with_name(stem_of(target) + _result_suffix(source, format))
    preferred = _without_earlier_results(preferred, tag, operation)
    targets = _make_unique(preferred, tag, always_tag=out is None or always_tag)
    return [Job(source, targets[source]) for source in preferred]


def pictures_in(folder: Path, suffixes: Sequence[str] = PICTURE_SUFFIXES, seen: set | None = None) -> Iterator[Path]:
    """Yield every file under a folder that has one of the suffixes and is not hidden, in the order of their names.

    `seen` holds the real paths of the folders that have been entered, because links may lead in a circle.
    """
    if seen is None:
        seen = set()
    seen.add(os.path.realpath(folder))
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield folder  # It will fail as an input of its own, and so show in the summary.
        return
    for path in paths:
        if os.path.isdir(path):
            if os.path.realpath(path) not in seen:
                yield from pictures_in(path, suffixes, seen)
        elif path.suffix.lower() in suffixes:
            yield path


def stem_of(path: Path) -> str:
    """Return a file's name without its suffix. The end of a name such as "Scan 2024.01.05" is not a suffix."""
    is_suffix = path.suffix.lower() in PICTURE_SUFFIXES or path.suffix[1:].isalpha()
    return path.stem if is_suffix else path.name


def check_not_input(target: Path, inputs: Sequence[Path]) -> None:
    """Refuse a target that is one of the inputs, under any of its names."""
    if os.path.exists(target) and any(os.path.exists(path) and target.samefile(path) for path in inputs):
        raise SettingError(f"{target.name} is the input, which is never overwritten")


def _single_job(inputs: Sequence[Path], out: Path, format: Format | None) -> Job:
    """Make the job for an `out` that names one picture."""
    if len({os.path.realpath(path) for path in inputs}) != 1 or os.path.isdir(inputs[0]):
        raise SettingError(f"{out.name} names one picture, so it takes one input file; for more, give a folder")
    format_by_name = format_to_write(out)
    if format is not None and format != format_by_name:
        raise SettingError(f"{out.name} is not a name for a {format.label} file")
    check_not_input(out, inputs)
    return Job(inputs[0], out, named=True)


def _find_sources(inputs: Sequence[Path], operation: str | None) -> list[tuple[Path, Path]]:
    """List each input file once, with the path that its result would have inside an output folder."""
    real_folders = {path: Path(os.path.realpath(path)) for path in inputs if os.path.isdir(path)}
    several_folders = len(set(real_folders.values())) > 1
    by_real_path: dict[str, tuple[Path, Path]] = {}
    for given in inputs:
        if given not in real_folders:
            by_real_path.setdefault(os.path.realpath(given), (given, Path(given.name)))
            continue
        for path in pictures_in(given):
            if _is_result(path, operation):
                continue
            relative_path = path.relative_to(given)
            is_unlistable_folder = path == given
            if several_folders or is_unlistable_folder:
                relative_path = real_folders[given].name / relative_path
            by_real_path.setdefault(os.path.realpath(path), (path, relative_path))
    return list(by_real_path.values())


def _is_result(path: Path, operation: str | None) -> bool:
    """Tell whether the file is our result of `operation`, or of any operation if that is None."""
    origin = origin_of(path)
    return origin is not None and operation in (None, origin.operation)


def _result_suffix(source: Path, format: Format | None) -> str:
    """Choose a result's suffix. The source's own spelling is kept where it names the right format."""
    format_by_name = format_of(source)
    if format_by_name and format in (None, format_by_name):
        return source.suffix
    if format:
        return format.suffix
    try:
        return read_header(source).format.suffix
    except PictureError:  # Its job will fail and say why.
        return FORMATS["png"].suffix


def _without_earlier_results(preferred: dict[Path, Path], tag: str, operation: str | None) -> dict[Path, Path]:
    """Drop the sources that are results of other sources, as `*.png` names them on a second run."""
    tagged_targets = {_identity(target.with_stem(f"{target.stem}-{tag}")) for target in preferred.values()}
    return {
        source: target
        for source, target in preferred.items()
        if not (_identity(source) in tagged_targets and _is_result(source, operation))
    }


def _make_unique(preferred: dict[Path, Path], tag: str, *, always_tag: bool) -> dict[Path, Path]:
    """Give each source a target of its own, as close to its preferred one as possible.

    Sources that differ in their suffix are told apart by it. Any that still collide are numbered, but only after
    all others have their names.
    """
    source_suffixes = defaultdict(set)
    for source, target in preferred.items():
        source_suffixes[_identity(target)].add(source.suffix.lower())

    taken = {_identity(source) for source in preferred}
    targets = {}
    collisions = []
    for source in sorted(preferred, key=os.path.realpath):
        target = preferred[source]
        stem = target.stem
        # None of them keeps the plain name, which may hold an earlier run's result for any one of them.
        if len(source_suffixes[_identity(target)]) > 1 and source.suffix:
            stem += "-" + source.suffix.removeprefix(".")
        # In the inputs' own folder, only the tag tells a result from them.
        needs_tag = always_tag or os.path.realpath(target.parent) == os.path.realpath(source.parent)
        ending = f"-{tag}" if needs_tag else ""
        targets[source] = target.with_stem(stem + ending)
        identity = _identity(targets[source])
        if identity in taken:
            collisions.append((source, stem, ending, identity))
        taken.add(identity)

    # Sources of one name share a counter. If each began again from 2, planning would take quadratic time.
    counters: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for source, stem, ending, identity in collisions:
        for number in counters[identity]:
            target = targets[source].with_stem(f"{stem}-{number}{ending}")
            if _identity(target) not in taken:
                break
        targets[source] = target
        taken.add(_identity(target))
    return targets


def _identity(path: Path) -> str:
    """Return a key that is the same for any two paths that some file system takes for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
