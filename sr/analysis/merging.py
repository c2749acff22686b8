"""The last section of the FreqNet paper: its luma channels, put in place of another upscaler's."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch

from sr.catalogue import MERGING_MODEL
from sr.errors import PictureError, SettingError, check_range
from sr.files import Origin, Picture, PictureLike, as_picture
from sr.fingerprints import fingerprint
from sr.imaging.alpha import rgb_of
from sr.imaging.dct import BLOCK, merge_rings
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.description import Output
from sr.inference.origins import source_and_header, source_fingerprint
from sr.inference.progress import Task, finish
from sr.inference.tiles import Tiling
from sr.inference.upscale import result_origin, upscale_task
from sr.models import ModelLike
from sr.models.loading import name_or_model
from sr.options import LARGEST_SCALE, Options, scaled_sizes
from sr.words import size_text

OPERATION = "merge"


def merge(
    low: PictureLike,
    other: PictureLike,
    keep: int | Iterable[int] = 8,
    model: ModelLike = MERGING_MODEL,
    *,
    device: str | torch.device | None = None,
) -> Picture:
    """Correct `other`, which any tool made of `low`, with some luma channels from `model`'s result.

    For example, `sr.merge("small.png", "their-result.png", keep=12).save("merged.png")`.

    `keep` is k, for the lowest k × k DCT channels; or a list of the rings to take, each as max(u, v) from 0 to 31.
    """
    options = Options(name_or_model(model, device), device=device)
    return finish(merge_task(low, other, parse_rings(keep), options)).picture


def parse_rings(keep: int | str | Iterable[int]) -> frozenset[int]:
    """Return the rings that `keep` means: the lowest so many, a list of them, or a list as text such as "0-3, 6"."""
    if isinstance(keep, str):
        keep = _rings_in_text(keep)
    if not isinstance(keep, Iterable):
        check_range("keep", keep, 0, BLOCK, whole=True)
        keep = range(keep)
    chosen = frozenset(keep)
    for ring in chosen:
        check_range("a ring", ring, 0, BLOCK - 1, whole=True)
    return chosen


def _rings_in_text(text: str) -> list[int]:
    rings: list[int] = []
    for word in re.sub(r"\s*[-–]\s*", "-", text).replace(",", " ").split():
        found = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", word)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else None
        if not span:
            raise SettingError(f"rings are written like 0-3,6, not {text!r}")
        rings += span
    return rings


def merge_task(low: PictureLike, other: PictureLike, rings: frozenset[int], options: Options) -> Task[Output]:
    low, _ = source_and_header(low)
    other, _ = source_and_header(other)
    small, base = as_picture(low), as_picture(other)
    scale = base.size[0] / small.size[0]
    if not 1 <= scale <= LARGEST_SCALE or scaled_sizes([small.size], scale) != [base.size]:
        raise PictureError(
            f"the other result is {size_text(base.size)}, but the input is {size_text(small.size)}; "
            f"at ×4 its result is {size_text(scaled_sizes([small.size], 4)[0])}"
        )
    if scaled_sizes(small.sizes, scale) != list(base.sizes):
        raise PictureError(f"the frames do not match: the input has {len(small.frames)}, the other {len(base.frames)}")
    donor = yield from upscale_task(small, replace(options, width=base.size[0]))
    frames = [merge_frames(*pair, rings) for pair in zip(base.frames, donor.picture.frames, strict=True)]
    return Output(base.with_frames(frames).tagged(merged_origin(low, other, rings, options)))


def merged_origin(low: PictureLike, other: PictureLike, rings: frozenset[int], options: Options) -> Origin:
    """Make the tag of a merged picture."""
    other, other_header = source_and_header(other)
    donor = result_origin(*source_and_header(low), replace(options, width=other_header.size[0]))
    source = fingerprint(donor.source, source_fingerprint(other))
    return Origin(OPERATION, source, fingerprint(donor.settings, str(sorted(rings))), donor.degradation)


def merge_frames(base: np.ndarray, donor: np.ndarray, rings: frozenset[int]) -> np.ndarray:
    """Merge two frames of one size, of any depth and channels. The result is of `base`'s kind, and keeps its alpha."""
    merged = base.copy()
    colours = 3 if base.shape[2] > 2 else 1
    for rows, columns in Tiling(1024, context=0, align=BLOCK).cut(base.shape[0], base.shape[1]):
        window = np.s_[rows.start : rows.stop, columns.start : columns.stop]
        tile = merge_rings(rgb_of(to_tensor(base[window])), rgb_of(to_tensor(donor[window])), rings)
        merged[window][..., :colours] = to_pixels(tile[:, :colours], base.dtype)
    return merged
