"""Upscaling one picture, with all its frames."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from sr.catalogue import DEFAULT_MODEL, QUICK_MODEL
from sr.files import LOCAL, Format, Header, Limits, Origin, Picture, PictureLike, as_picture, check_result, read_header
from sr.files.limits import pixels_in
from sr.fingerprints import fingerprint
from sr.inference.adapt import adapt_task
from sr.inference.enlarger import Enlarger
from sr.inference.options import Options, scaled
from sr.inference.origins import source_fingerprint
from sr.inference.progress import Task, finish, portion
from sr.inference.tiles import by_tiles
from sr.models import ModelLike, open_model
from sr.models.loading import name_or_model

OPERATION = "upscale"
CHANGING = "ensemble", "adapt", "anchor", "denoise", "wrap", "quality", "raw"  # the numbers and switches in a tag
ADAPTING_SHARE = 0.3  # of the progress bar


def upscale(
    picture: PictureLike,
    model: ModelLike = DEFAULT_MODEL,
    scale: float | None = None,
    *,
    width: int | None = None,
    off: str = "",
    fast: bool = False,
    ensemble: bool = False,
    adapt: bool = False,
    anchor: bool = False,
    denoise: float = 1,
    wrap: bool = False,
    quality: int | None = None,
    device: str | torch.device | None = None,
    precision: str = "auto",
    tile: int | None = None,
) -> Picture:
    """Enlarge a picture, keeping its frames, alpha, depth and metadata.

    Args:
        picture: a path, a `Picture`, a PIL image, or an (H, W[, C]) array of uint8, uint16, or floats in [0, 1].
        model: a model's name, a file's path or a Hub id; or any module or function from RGB (N, 3, H, W) in [0, 1]
            to the same, larger.
        scale: from 1 to 8; 4 if neither this nor `width` is given.
        width: of the result, in pixels.
        off: parts to switch off: "1", "2", "all" or "3.1,5.2" in SCHN; "spatial" or "frequency" in FreqNet.
        fast: use `quick` in place of the default model; in another SCHN, stop after five of eight modules.
        ensemble: average over eight flips and turns, in eight times as long.
        adapt: first fine-tune a copy of the model on this picture, if it is clean enough to gain.
        anchor: take the coarse frequencies from `quick`, which brings a GAN closer to the truth.
        denoise: from 0 to 1; lower gives the input's grain back.
        wrap: continue each edge by the opposite one, so that a texture still tiles.
        quality: from 1 to 100, for when the result is saved in a lossy format.
        device: "cpu", "mps", "cuda" or "cuda:N"; by default the best there is.
        precision: "auto" for the fastest that the device has, or "fp32".
        tile: the side of a tile, in pixels of the input; by default, one that suits the device.
    """
    options = Options(
        name_or_model(model, device), scale, width, off=str(off), fast=fast, ensemble=ensemble, adapt=adapt,
        anchor=anchor, denoise=denoise, wrap=wrap, quality=quality, device=device, precision=precision, tile=tile,
    )  # fmt: skip
    return finish(upscale_task(picture, options))


def upscale_task(
    source: PictureLike, options: Options, limits: Limits = LOCAL, format: Format | None = None
) -> Task[Picture]:
    """A result past the `limits`, or too large for `format`, is refused from a file's header."""
    source, name, header = peek(source)
    scale = options.scale_for(name, header.size)
    sizes = scaled(header.sizes, scale)
    check_result(name, sizes, format, limits, header.lossless and not options.quality)
    model, arguments = options.open(scale)
    anchor = open_model(QUICK_MODEL, scale, options.device, options.precision) if options.anchor else None
    origin, picture = result_origin(source, options, header), as_picture(source)

    done = ADAPTING_SHARE * options.adapt
    if options.adapt:
        model = yield from portion(adapt_task(model, picture), 0, done)
    enlarger, frames, share = Enlarger(model, options, arguments, anchor), [], (1 - done) / pixels_in(sizes)
    for number, (frame, (width, height)) in enumerate(zip(picture.frames, sizes, strict=True), 1):
        frames.append(np.empty((height, width, frame.shape[2]), frame.dtype))
        tiles = by_tiles(frame, frames[-1], enlarger, enlarger.tiling(frame), model.resampler)
        label = f"frame {number} of {len(sizes)}" if len(sizes) > 1 else ""
        yield from portion(tiles, done, done := done + share * width * height, label)
    result = picture.with_frames(frames).tagged(origin)
    return replace(result, metadata=replace(result.metadata, quality=options.quality))


def result_origin(source: Path | Picture, options: Options, header: Header | None = None) -> Origin:
    """The tag of the result. Its settings are all that change the picture, and so not the device or the tiles."""
    source, name, header = (source, "", header) if header else peek(source)
    scale = options.scale_for(name, header.size)
    model, arguments = options.open(scale)
    chosen = (getattr(options, name) or 0 for name in CHANGING)
    asked = sorted(arguments.get("off", ())), arguments.get("stop"), options.precision
    settings = fingerprint(model.fingerprint, repr([*asked, *map(float, (scale, *chosen))]))
    # A lossy file has more damage than its tag tells of.
    degradation = header.origin.degradation if header.origin and header.lossless else ""
    return Origin(OPERATION, source_fingerprint(source), settings, degradation)


def peek(source: PictureLike) -> tuple[Path | Picture, str, Header]:
    """The source, its name for messages, and its header. A file is not decoded."""
    if isinstance(source, str | os.PathLike):
        return Path(source), Path(source).name, read_header(Path(source))
    picture = as_picture(source)
    return picture, "picture", Header.of(picture.sizes, picture.metadata)
