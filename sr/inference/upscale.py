"""Upscaling one picture, with all its frames."""

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sr.catalogue import DEFAULT_MODEL
from sr.errors import ModelError
from sr.files import LOCAL, Format, Limits, Picture, PictureLike, as_picture, check_result, read_header
from sr.files.limits import Size, pixels_in
from sr.files.pixels import has_alpha
from sr.imaging.alpha import BLEED, enlarge_channels
from sr.inference.adapt import adapting
from sr.inference.ensemble import ensemble as ensemble_of
from sr.inference.heap import reusing_memory
from sr.inference.model import Model, open_model
from sr.inference.options import Options, scaled
from sr.inference.progress import Task, finish, portion
from sr.inference.tiles import Tiling, by_tiles
from sr.nets import SCHN, Interpolation

OPERATION = "upscale"
FAST_SHARE = 5 / 8  # of the modules
RESAMPLER = "lanczos"  # from a network's native scale to any other


def upscale(
    picture: PictureLike,
    model: str | Path = DEFAULT_MODEL,
    scale: float | None = None,
    *,
    width: int | None = None,
    off: str = "",
    fast: bool = False,
    ensemble: bool = False,
    adapt: bool = False,
    device: str | None = None,
    precision: str = "auto",
    tile: int | None = None,
) -> Picture:
    """Enlarge a picture, keeping its frames, alpha, depth and metadata.

    Args:
        picture: a path, a `Picture`, a PIL image, or an (H, W[, C]) array of uint8, uint16, or floats in [0, 1].
        model: a model's name, a checkpoint's path, or a Hub id.
        scale: from 1 to 8; 4 if neither this nor `width` is given.
        width: of the result, in pixels.
        off: parts to switch off: "1", "2", "all" or "3.1,5.2" in SCHN; "spatial" or "frequency" in FreqNet.
        fast: stop after five of SCHN's eight modules, and use int8 where that is faster.
        ensemble: average over eight flips and turns, in eight times as long.
        adapt: first fine-tune a copy of the model on this picture, if it is clean enough to gain.
        device: "cpu", "mps", "cuda" or "cuda:N"; by default the best there is.
        precision: "auto" for the fastest that the device has, or "fp32".
        tile: the side of a tile, in pixels of the input; by default, one that suits the device.
    """
    options = Options(str(model), scale, width, str(off), fast, ensemble, adapt, device, precision, tile)
    return finish(upscaling(picture, options))


def upscaling(
    source: PictureLike, options: Options, limits: Limits = LOCAL, format: Format | None = None
) -> Task[Picture]:
    """`upscale` as a task. A result past the `limits`, or too large for `format`, is refused from a file's header."""
    source, name, sizes = peek(source)
    scale = options.scale_for(name, sizes[0])
    new_sizes = scaled(sizes, scale)
    check_result(name, new_sizes, format, limits)
    model = open_model(options.model, scale, options.device, options.precision)
    arguments = call_arguments(model, options)
    picture = as_picture(source)

    done = 0.0
    if options.adapt:
        done = 0.3
        model = yield from portion(adapting(model, picture), 0, done)
    enlarge: Callable[[Tensor], Tensor] = partial(model.rough() if options.fast else model, **arguments)
    if options.ensemble:
        enlarge = partial(ensemble_of, enlarge, model.net.align)
    kernel = model.net.kernel if isinstance(model.net, Interpolation) else RESAMPLER

    frames = []
    share = (1 - done) / pixels_in(new_sizes)
    for number, (frame, (width, height)) in enumerate(zip(picture.frames, new_sizes, strict=True), 1):
        frames.append(np.empty((height, width, frame.shape[2]), frame.dtype))
        tiling = _tiling(model, options, frame)
        tiles = by_tiles(frame, frames[-1], partial(enlarge_channels, enlarge=enlarge), tiling, kernel)
        label = f"frame {number} of {len(sizes)}" if len(sizes) > 1 else ""
        with reusing_memory():
            yield from portion(tiles, done, done := done + share * width * height, label)
    return picture.with_frames(frames).tagged(OPERATION)


def peek(source: PictureLike) -> tuple[Path | Picture, str, tuple[Size, ...]]:
    """The source, its name for messages, and the sizes of its frames. A file is not decoded."""
    if isinstance(source, str | os.PathLike):
        return Path(source), Path(source).name, read_header(Path(source)).sizes
    picture = as_picture(source)
    return picture, "picture", picture.sizes


def call_arguments(model: Model, options: Options) -> dict[str, Any]:
    """What `options` ask of the network in each call. An option that this model cannot honour is refused."""
    arguments: dict[str, Any] = {"off": off} if (off := model.switches(options.off)) else {}
    if options.fast:
        if not isinstance(model.net, SCHN):
            raise ModelError(f"fast stops at an earlier head, which only SCHN models have, and not {options.model}")
        arguments["stop"] = math.ceil(FAST_SHARE * model.net.settings.modules)
    if options.adapt and isinstance(model.net, Interpolation):
        raise ModelError(f"{options.model} is not a network, so it cannot adapt")
    return arguments


def _tiling(model: Model, options: Options, frame: np.ndarray) -> Tiling:
    # Larger tiles waste less on context. float32 needs twice the memory, and an ensemble's tile is slow to cancel.
    side = 1024 if model.device.type == "cuda" else 304 if options.ensemble or model.dtype == torch.float32 else 432
    # The floats of a tile's result are held to the same size at any scale.
    side = side * 4 // max(4, model.net.scale)
    return Tiling(options.tile or side, model.net.context + BLEED * has_alpha(frame), model.net.align)
