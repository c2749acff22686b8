"""Survey a folder of pictures: find the truths, pair them with any real inputs, and hold some out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sr.analysis.sets import COPIES, confirm_copies, truths_in, without_own_results
from sr.errors import PictureError, SettingError
from sr.files import pictures_in, read_header

from .console import warn
from .pairs import match_pairs
from .tiles import DEEP, PairSource, Source, Tile, convert_depth

SMALLEST_SIDE = 32  # a smaller picture would fill a tile with little but mirror seams
NAMES_SHOWN = 6


@dataclass(frozen=True)
class Folder:
    """The pictures of a run."""

    sources: tuple[Source, ...]  # the pictures to train on
    side: int  # of a tile, in pixels of the truth
    held_out: np.ndarray  # the middle tile of each truth that is held out, as (N, side, side, 3)
    held_out_inputs: np.ndarray | None  # the same tiles of their real inputs
    fingerprint: str  # of all names and sizes, wherever the folder lies

    @property
    def is_deep(self) -> bool:
        """Whether tiles keep more than 8 bits. The held-out pictures decide, as the others are read only later."""
        return self.held_out.dtype == DEEP

    def patches_per_epoch(self, patch: int) -> int:
        """Count the patches on a grid over the pictures. SCHN's paper cuts patches of 256 at a stride of 240."""
        stride = patch * 240 // 256
        total = 0
        for source in self.sources:
            rows = max(0, source.height - patch) // stride + 1
            columns = max(0, source.width - patch) // stride + 1
            total += rows * columns
        return total


def survey(root: Path, scale: int, most_held_out: int, side: int, saved_fingerprint: str | None = None) -> Folder:
    """Survey a folder of truths. Only the held-out pictures are decoded.

    `saved_fingerprint` is that of the run that is being resumed, if any.
    """
    _check_is_folder(root)
    truths, remarks = _find_truths(root, scale)
    sources, skipped = _read_headers(truths)
    if saved_fingerprint not in (None, _fingerprint(sources, root)):
        # Up to 0.2.0 the small copies were trained on too, and a run must go on with the pictures that it began with.
        with_copies, skipped_with_copies = _read_headers(without_own_results(list(pictures_in(root))))
        if _fingerprint(with_copies, root) == saved_fingerprint:
            sources = with_copies
            skipped = skipped_with_copies
            remarks = ["this run began with small copies among its truths, and keeps them; a new run would not"]
    for line in [*remarks, *skipped]:
        warn(line)
    return _hold_out(sources, root, most_held_out, side)


def survey_pairs(root: Path, inputs: Path, scale: int, most_held_out: int, side: int) -> Folder:
    """Survey a folder of truths and a folder of their real inputs. Every pair is decoded, to check its alignment."""
    _check_is_folder(root)
    _check_is_folder(inputs)
    truths, passed_over = truths_in(root, scale)
    sources, skipped = _read_headers(truths)
    for line in [*_describe_passed_over(passed_over, root), *skipped]:
        warn(line)
    return _hold_out(match_pairs(truths, sources, root, inputs, scale), root, most_held_out, side)


def _check_is_folder(path: Path) -> None:
    if not path.is_dir():
        raise SettingError(f"{path}: no such folder")


def _find_truths(root: Path, scale: int) -> tuple[list[Path], list[str]]:
    """Return the true pictures, and remarks on the others. No picture is lost for its name alone."""
    paths = list(pictures_in(root))
    if not paths:
        return [], []
    try:
        truths, passed_over = truths_in(root, scale)
    except PictureError:
        remark = f"{root}: by their names these may all be small copies, but they are taken as truths"
        return without_own_results(paths), [remark]
    suspects = passed_over.get(COPIES, [])
    passed_over[COPIES] = confirm_copies(suspects, truths, root)
    kept = {*truths, *suspects} - set(passed_over[COPIES])
    return [path for path in paths if path in kept], _describe_passed_over(passed_over, root)


def _describe_passed_over(passed_over: dict[str, list[Path]], root: Path) -> list[str]:
    lines = []
    for reason, paths in passed_over.items():
        names = [path.relative_to(root).as_posix() for path in paths[:NAMES_SHOWN]]
        if len(paths) > NAMES_SHOWN:
            names.append("…")
        if paths:
            lines.append(f"passed over {len(paths):,}, {reason}: {', '.join(names)}")
    return lines


def _read_headers(paths: list[Path]) -> tuple[list[Source], list[str]]:
    """Return the pictures that are fit to train on, and a line for each that is not."""
    sources = []
    skipped = []
    for path in paths:
        try:
            width, height = read_header(path).size
        except PictureError as error:
            skipped.append(f"skipped {error}")
            continue
        if min(width, height) >= SMALLEST_SIDE:
            sources.append(Source(path, width, height))
        else:
            skipped.append(f"skipped {path.name}: {width} × {height}, and a side needs {SMALLEST_SIDE} pixels or more")
    return sources, skipped


def _fingerprint(sources: Sequence[Source], root: Path) -> str:
    """Hash the names and sizes of the pictures. State files store this, so the way it is made must not change."""
    listing: list[tuple[str, int, int]] = []
    for source in sources:
        listing.append((source.path.relative_to(root).as_posix(), source.width, source.height))
        if isinstance(source, PairSource):
            listing.append((source.input_path.name, source.input_width, source.input_height))
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]


def _hold_out(sources: Sequence[Source], root: Path, most_held_out: int, side: int) -> Folder:
    """Hold out the first readable pictures: a tenth of all, but at least one and at most `most_held_out`."""
    wanted = min(most_held_out, max(1, len(sources) // 10))
    remaining = list(sources)
    held_out: list[Tile] = []
    while remaining and len(held_out) < wanted:
        try:
            tiles = remaining.pop(0).read_tiles(side)
        except PictureError as error:
            warn(f"skipped {error}")
            continue
        held_out.append(tiles[len(tiles) // 2])
    if not remaining:
        raise SettingError(f"{root}: training needs two usable pictures or more, as one is held out")

    truths = [tile.truth for tile in held_out]
    inputs = [tile.low for tile in held_out if tile.low is not None]
    dtype = DEEP if any(pixels.dtype == DEEP for pixels in [*truths, *inputs]) else np.dtype(np.uint8)
    return Folder(
        sources=tuple(remaining),
        side=side,
        held_out=np.stack([convert_depth(pixels, dtype) for pixels in truths]),
        held_out_inputs=np.stack([convert_depth(pixels, dtype) for pixels in inputs]) if inputs else None,
        fingerprint=_fingerprint(sources, root),
    )
