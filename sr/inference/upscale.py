"""Upscaling one picture, with all its frames."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from sr.catalogue import DEFAULT_MODEL
from sr.files import LOCAL, Format, Header, Limits, Origin, Picture, PictureLike, as_picture, check_result
from sr.files.depth import significant_bits, stretched
from sr.files.limits import pixels_in
from sr.files.pixels import Size, bands, colour_of, size_of
from sr.fingerprints import fingerprint
from sr.imaging.alpha import BLEED, with_clean_edges
from sr.inference.adapt import adapt_task
from sr.inference.description import Description, Output
from sr.inference.origins import Source, source_and_header, source_fingerprint, source_name
from sr.inference.progress import Task, finish, subtask
from sr.inference.setup import call_arguments, load_model
from sr.inference.tile_upscaler import TileUpscaler
from sr.inference.tiles import Tiling, fill_by_tiles
from sr.models import Model, ModelLike
from sr.models.loading import name_or_model
from sr.options import Options, scaled_sizes

OPERATION = "upscale"
LOSSY_FORMATS = "jpeg", "webp", "avif", "jxl"  # those that have a quality
ADAPTING_SHARE = 0.3  # of the progress bar
# With `deblur`, a network runs twice if its result would otherwise be stretched by more than this.
LONGEST_STRETCH = 1.25


def upscale(
    picture: PictureLike,
    model: ModelLike = DEFAULT_MODEL,
    scale: float | None = None,
    *,
    width: int | None = None,
    height: int | None = None,
    deblur: float = 1,
    denoise: float = 1,
    wrap: bool = False,
    quality: int | None = None,
    fast: bool = False,
    ensemble: bool = False,
    adapt: bool = False,
    anchor: bool = False,
    off: str = "",
    device: str | torch.device | None = None,
    precision: str = "auto",
    tile: int | None = None,
) -> Picture:
    """Enlarge a picture, and keep its frames, transparency, depth and metadata.

    For example, `sr.upscale("small.jpg", "quick", scale=2).save("large.jpg")`.

    Args:
        picture: a path, a `Picture`, a PIL image, or an (H, W[, C]) array of uint8, uint16, or floats in [0, 1].
        model: a model's name, a file's path or a Hub id; or any torch module or function that enlarges (N, 3, H, W).
        scale: how many times larger the result is, from 1 to 8. The default is 4.
        width: the result's width in pixels, in place of a scale.
        height: its height, in place of a scale. With a width too, the result fits inside that box.
        deblur: from 1 to 4, for a soft picture. It is first shrunk by this much, and then enlarged that much more.
        denoise: from 0 to 1. Lower values give the input's grain back, and 0 also keeps its own focus.
        wrap: continue each edge with the opposite one, so that a texture still tiles.
        quality: from 1 to 100, for when the result is saved in a lossy format.
        fast: use `quick` in place of the default model. With `schn-nf` or `schn-an`, run five of the eight modules.
        ensemble: average the results of eight flips and turns, which takes eight times as long.
        adapt: first fine-tune a copy of the model on this picture, if it is clean enough to learn from.
        anchor: take the coarse frequencies from `quick`, which keeps a GAN closer to the truth.
        off: parts to switch off. SCHN takes "1", "2", "all" or "3.1,5.2", and FreqNet "spatial" or "frequency".
        device: "cpu", "mps", "cuda" or "cuda:N". The default is the fastest there is.
        precision: "auto" for the fastest number format that the device has, or "fp32".
        tile: the side of a tile, in pixels of the input. The default suits the model and the device.
    """
    given: dict[str, Any] = dict(locals())  # every argument but the picture is a field of `Options`
    del given["picture"]
    given["model"] = name_or_model(model, device, precision=precision)
    given["off"] = str(off)
    return finish(upscale_task(picture, Options(**given))).picture


def upscale_task(
    picture: PictureLike,
    options: Options,
    limits: Limits = LOCAL,
    format: Format | None = None,
    *,
    stretch: bool = True,
) -> Task[Output]:
    """Enlarge a picture. A result past the `limits`, or too large for `format`, is refused from the file's header.

    Without `stretch`, 16-bit values are taken as they are. That is for a part of a picture, or one picture of a set,
    whose depth was judged from the whole.
    """
    source, header = source_and_header(picture)
    scale = options.scale_for(source_name(source), header.size)
    sizes = scaled_sizes(header.sizes, scale)
    check_result(source_name(source), sizes, format, limits, header.lossless and not options.quality)
    intact_model = model = load_model(options, scale)
    origin = result_origin(source, header, options)
    picture = as_picture(source)

    # A network would take the faint detail of 12-bit data in a 16-bit file for noise.
    bits = significant_bits(*picture.frames) if stretch and not model.is_filter else 16
    inputs = []
    for frame in picture.frames:
        inputs.append((yield from _shrink(stretched(frame, bits), options)))
    done = 0.0
    if options.adapt:
        model = yield from subtask(adapt_task(model, inputs[0]), 0, ADAPTING_SHARE)
        done = ADAPTING_SHARE

    upscaler = TileUpscaler(model, options)
    share_of_a_pixel = (1 - done) / pixels_in(sizes)
    results = []
    most_tiles = 1
    for number, (frame, size) in enumerate(zip(inputs, sizes, strict=True), 1):
        label = f"frame {number} of {len(sizes)}" if len(sizes) > 1 else ""
        end = done + share_of_a_pixel * size[0] * size[1]
        result, tiles = yield from subtask(_enlarge_frame(frame, size, upscaler), done, end, label)
        _unstretch(result, bits)
        results.append(result)
        most_tiles = max(most_tiles, tiles)
        done = end

    enlarged = picture.with_frames(results).tagged(origin)
    enlarged = replace(enlarged, metadata=replace(enlarged.metadata, quality=options.quality))
    if model is intact_model:  # adapting was declined, or not asked for
        options = replace(options, adapt=False)
    if format and format.name not in LOSSY_FORMATS:
        options = replace(options, quality=None)
    return Output(enlarged, replace(describe(model, options, scale), tiled=most_tiles > 1))


def _shrink(frame: np.ndarray, options: Options) -> Task[np.ndarray]:
    """Shrink a frame by `deblur`, which brings its blur into the range that the models know."""
    if options.deblur == 1:
        return frame
    height, width = (max(1, round(side / options.deblur)) for side in frame.shape[:2])
    small = np.empty((height, width, frame.shape[2]), frame.dtype)
    tiling = Tiling(1024, context=4 * round(options.deblur + 1) + BLEED, wrap=options.wrap)
    yield from subtask(fill_by_tiles(frame, small, with_clean_edges, tiling, "lanczos"), 0, 0, "shrinking")
    return small


def needs_two_passes(model: Model, deblur: float, factor: float) -> bool:
    """Tell whether the network runs twice, to enlarge by `factor` a picture that was shrunk by `deblur`."""
    can_run_twice = deblur > 1 and model.scale > 1 and not model.is_filter
    return can_run_twice and factor > LONGEST_STRETCH * model.scale


def _enlarge_frame(frame: np.ndarray, size: Size, upscaler: TileUpscaler) -> Task[tuple[np.ndarray, int]]:
    """Enlarge a frame to `size`. Return the result, and the number of tiles in the last pass."""
    model, options = upscaler.model, upscaler.options
    start = 0.0
    if needs_two_passes(model, options.deblur, size[0] / frame.shape[1]):
        # The first pass goes just far enough for the second to end at its own scale.
        (halfway,) = scaled_sizes([size], 1 / model.scale)
        start = pixels_in([size_of(frame)]) / pixels_in([size_of(frame), halfway])
        frame, _ = yield from subtask(_one_pass(frame, halfway, upscaler), 0, start, "first pass")
    return (yield from subtask(_one_pass(frame, size, upscaler), start, 1))


def _one_pass(frame: np.ndarray, size: Size, upscaler: TileUpscaler) -> Task[tuple[np.ndarray, int]]:
    result = np.empty((max(1, size[1]), max(1, size[0]), frame.shape[2]), frame.dtype)
    tiling = upscaler.tiling(frame, size[0] / frame.shape[1])
    tiles = yield from fill_by_tiles(frame, result, upscaler, tiling, upscaler.model.resampler)
    return result, tiles


def _unstretch(frame: np.ndarray, bits: int) -> None:
    """Undo `stretched`, in place."""
    if frame.dtype == np.uint16 and bits < 16:
        for rows in bands(frame):
            colour = colour_of(frame[rows])
            colour[:] = np.rint(colour * ((2**bits - 1) / 65535))


def describe(model: Model, options: Options, scale: float) -> Description:
    """Describe what `model` makes with these options."""
    stops_early = "stop" in call_arguments(options, model)  # otherwise `fast` only chose the model
    return Description(
        model=model.title,
        scale=scale,
        native_scale=None if model.is_filter else model.scale,
        is_filter=model.is_filter,
        modes=tuple(mode for mode in options.modes if mode != "fast" or stops_early),
        off=tuple(re.findall(r"[^,\s]+", options.off)),
        warp=options.warp,
        settings=(replace(options, denoise=1) if model.resampler == "nearest" else options).phrases(),
    )


def result_origin(source: Source, header: Header, options: Options) -> Origin:
    """Make the tag of the result. Its settings are all that change the picture, and so not the device or the tiles."""
    scale = options.scale_for(source_name(source), header.size)
    model = load_model(options, scale)
    # These two count by what they come to, so that `--fast` and `--model quick` give one and the same result.
    arguments = call_arguments(options, model)
    settings = replace(options, off="", fast=False).pixel_settings()
    settings |= {"scale": float(scale), "off": sorted(arguments.get("off", ())), "stop": arguments.get("stop")}
    # A lossy file has more damage than its tag tells of.
    degradation = header.origin.degradation if header.origin and header.lossless else ""
    return Origin(
        OPERATION,
        source_fingerprint(source),
        fingerprint(model.fingerprint, repr(sorted(settings.items()))),
        degradation,
    )
