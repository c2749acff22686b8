"""FreqNet's last section: its luma channels, put in place of another upscaler's."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from sr.catalogue import MERGING_MODEL
from sr.errors import PictureError, SettingError, check_range
from sr.files import Origin, Picture, PictureLike, as_picture
from sr.fingerprints import fingerprint
from sr.imaging.alpha import rgb_of
from sr.imaging.dct import BLOCK, merge_rings
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.options import LARGEST_SCALE, Options, scaled
from sr.inference.origins import source_fingerprint
from sr.inference.progress import Task, finish
from sr.inference.tiles import Tiling
from sr.inference.upscale import peek, result_origin, upscale_task
from sr.models import ModelLike
from sr.models.loading import name_or_model

OPERATION = "merge"


def merge(
    low: PictureLike,
    other: PictureLike,
    keep: int | Iterable[int] = 8,
    model: ModelLike = MERGING_MODEL,
    *,
    device: str | torch.device | None = None,
) -> Picture:
    """`other`, which any tool made of `low`, with some luma channels taken from `model`'s result.

    `keep` is k, for the lowest k × k channels; or the rings to take, each as max(u, v) from 0 to 31.
    """
    return finish(merge_task(low, other, chosen_rings(keep), Options(name_or_model(model, device), device=device)))


def chosen_rings(keep: int | str | Iterable[int]) -> frozenset[int]:
    """From k, for the lowest k × k; from a list of rings; or from the same as text, such as "0-3, 6"."""
    if isinstance(keep, str):
        spans = [re.fullmatch(r"(\d\d?)(?:[-–](\d\d?))?", word) for word in keep.replace(",", " ").split()]
        ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
        if not all(ranges):
            raise SettingError(f"rings are written like 0-3,6, not {keep!r}")
        keep = [ring for span in ranges for ring in span]
    if not isinstance(keep, Iterable):
        check_range("keep", keep, 0, BLOCK, whole=True)
        keep = range(keep)
    chosen = frozenset(keep)
    for ring in chosen:
        check_range("a ring", ring, 0, BLOCK - 1, whole=True)
    return chosen


def merge_task(low: PictureLike, other: PictureLike, rings: frozenset[int], options: Options) -> Task[Picture]:
    low, other = peek(low)[0], peek(other)[0]
    small, base = as_picture(low), as_picture(other)
    width = base.size[0]
    scale = width / small.size[0]
    if not 1 <= scale <= LARGEST_SCALE or scaled([small.size], scale) != [base.size]:
        sizes = "the other result is {} × {}, but the input is {} × {}".format(*base.size, *small.size)
        raise PictureError(f"{sizes}; at ×4 its result is {{}} × {{}}".format(*scaled([small.size], 4)[0]))
    if scaled(small.sizes, scale) != list(base.sizes):
        raise PictureError(f"the frames do not match: the input has {len(small.frames)}, the other {len(base.frames)}")
    donor = yield from upscale_task(small, replace(options, width=width))
    frames = (merge_frames(*pair, rings) for pair in zip(base.frames, donor.frames, strict=True))
    return base.with_frames(frames).tagged(merged_origin(low, other, rings, options))


def merged_origin(low: Path | Picture, other: Path | Picture, rings: frozenset[int], options: Options) -> Origin:
    donor = result_origin(low, replace(options, width=peek(other)[2].size[0]))
    source = fingerprint(donor.source, source_fingerprint(other))
    return Origin(OPERATION, source, fingerprint(donor.settings, str(sorted(rings))), donor.degradation)


def merge_frames(base: np.ndarray, donor: np.ndarray, rings: frozenset[int]) -> np.ndarray:
    """Two frames of one size, of any depth and channels. The result is of `base`'s kind, and keeps its alpha."""
    merged, colours = base.copy(), 3 if base.shape[2] > 2 else 1
    for rows, columns in Tiling(1024, 0, BLOCK).cut(*map(range, base.shape[:2])):
        window = np.s_[rows.start : rows.stop, columns.start : columns.stop]
        tile = merge_rings(rgb_of(to_tensor(base[window])), rgb_of(to_tensor(donor[window])), rings)
        merged[window][..., :colours] = to_pixels(tile[:, :colours], base.dtype)
    return merged
