"""Pictures and their errors, DCT channel by DCT channel."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, SymLogNorm

from sr.analysis.sample import Result, Sample
from sr.analysis.spectra import Branches, basis_pattern, by_ring, channel_errors, dct_channels
from sr.imaging.dct import BLOCK
from sr.inference.description import Description
from sr.views.compare import planes_gallery
from sr.views.figure import (
    SEQUENTIAL,
    ColourBar,
    Figure,
    Gallery,
    Image,
    Line,
    Part,
    Plot,
    model_colour,
    rounded,
    symmetric_norm,
)

CHANNEL_GRID = "channel_v", "channel_u", BLOCK
FIRST_CHANNEL = 2, 5  # just past the middle of what a ×4 input holds, so that input, result and truth all differ
BRANCH_NAMES = {"spatial": "Spatial branch (SEN)", "frequency": "Frequency branch (FRN)"}
# Fixed, so that two pictures' mosaics can be compared.
MOSAIC_BAR = ColourBar(SymLogNorm(2, 0.5, vmin=-1000, vmax=1000), "grey levels", marks=(-1000, -10, 0, 10, 1000))


def mosaic_image(label: str, pixels: np.ndarray, **more: Any) -> Image:
    """Lay all DCT channels of a picture out in a square, with u down and v across."""
    channels = dct_channels(pixels)
    mosaic = channels.transpose(0, 2, 1, 3).reshape(BLOCK * channels.shape[2], BLOCK * channels.shape[3])
    return Image.painted(label, mosaic, MOSAIC_BAR, square=True, **more)


def mosaic_figure(sample: Sample, name: str, pixels: np.ndarray, sources: Sequence[Description]) -> Figure:
    image = mosaic_image("v grows to the right, and u downward", pixels, grid=CHANNEL_GRID)
    return Figure(
        "mosaic",
        f"All {BLOCK * BLOCK:,} DCT channels of {name}",
        [Gallery([image], 1, MOSAIC_BAR)],
        "Each small square is one DCT channel. Detail gets finer down and to the right, and no colour means none.",
        sources,
        sample.description,
        hint="Click a square to open it.",
    )


def pattern_pixels(u: int, v: int) -> np.ndarray:
    """Draw the cosine pattern of a DCT channel in grey."""
    pattern = basis_pattern(u, v)
    return ColourBar(symmetric_norm(1.1 * pattern, percentile=100), "", "gray").paint(pattern)


def channel_figure(sample: Sample, result: Result, bicubic: Result, u: int, v: int) -> Figure:
    channels = {"Bicubic": dct_channels(bicubic.pixels)[u, v], "Result": dct_channels(result.pixels)[u, v]}
    reference = "Bicubic"
    if sample.truth is not None:
        reference = "Truth"
        channels[reference] = dct_channels(sample.truth)[u, v]
    difference = channels["Result"] - channels[reference]
    bar = ColourBar(symmetric_norm(*channels.values(), percentile=99), "grey levels")
    own_bar = ColourBar(symmetric_norm(difference, percentile=99), "grey levels")
    parts: list[Part] = [
        Gallery([Image.painted(label, values, bar) for label, values in channels.items()], 3, bar),
        Gallery(
            [
                Image("Its cosine pattern", pattern_pixels(u, v)),
                Image.painted(f"Result minus {reference.lower()}", difference, own_bar, key=own_bar),
            ],
            3,
        ),
    ]
    caption = (
        f"In a block of {BLOCK} × {BLOCK} pixels, the pattern's periods number {u / 2:g} down and {v / 2:g} across. "
        "Each square is a block of the picture, coloured by how much of the pattern it holds. Blue is its negative."
    )
    title = f"DCT channel u = {u}, v = {v}, with {result.label}"
    return Figure(f"channel-{u}-{v}", title, parts, caption, [result.description])


def rings_plot(values: Mapping[str, np.ndarray], y_label: str, unit: str) -> Plot:
    lines = [Line(name, range(BLOCK), each.tolist(), model_colour(name)) for name, each in values.items()]
    return Plot("Ring, from coarse to fine", y_label, lines, (0, BLOCK - 1), x_name="Ring", y_unit=unit)


def _gains_plot(sample: Sample, results: Mapping[str, Result], baseline: Result, baseline_name: str) -> Plot:
    """Plot each result's gain over the baseline by ring; or with no truth, how far it departs from the baseline."""
    if sample.truth is None:
        changes = {name: by_ring(channel_errors(each.pixels, baseline.pixels)) for name, each in results.items()}
        return rings_plot(changes, f"RMS change from {baseline_name}, in grey levels", "grey levels")
    baseline_errors = by_ring(channel_errors(baseline.pixels, sample.truth))
    gains = {
        name: 20 * np.log10(baseline_errors / by_ring(channel_errors(each.pixels, sample.truth)))
        for name, each in results.items()
    }
    return rings_plot(gains, f"Gain over {baseline_name}, in dB", "dB")


def errors_figure(sample: Sample, results: Sequence[Result], bicubic: Result) -> Figure:
    """Show each model's error by DCT channel and by ring; or with no truth, how far it departs from bicubic."""
    labelled = {result.label: result for result in results if result.label != bicubic.label}
    if sample.truth is None:
        errors = {label: channel_errors(each.pixels, bicubic.pixels) for label, each in labelled.items()}
        errors = errors or {bicubic.label: channel_errors(bicubic.pixels, bicubic.pixels)}
        title, unit = "What each model adds to bicubic, by frequency", "grey levels of RMS change"
        caption = "There is no truth, so this shows how much each model changes, and not which is right."
    else:
        shown = {bicubic.label: bicubic, **labelled}
        errors = {label: channel_errors(each.pixels, sample.truth) for label, each in shown.items()}
        title, unit = "Error by frequency: where each model wins", "grey levels of RMS error"
        caption = "Darker is closer to the truth, and (0, 0) is at the top left. The top line wins each ring."
    top = max(1.0, rounded(max(np.percentile(error, 99.5) for error in errors.values()), 1))
    bar = ColourBar(LogNorm(top / 100, top), unit, SEQUENTIAL)
    gallery = Gallery([Image.painted(label, error, bar, grid=CHANNEL_GRID) for label, error in errors.items()], 6, bar)
    sources = [result.description for result in (bicubic, *labelled.values())]
    return Figure("errors", title, [gallery, _gains_plot(sample, labelled, bicubic, "bicubic")], caption, sources)


def strength_figure(sample: Sample, result: Result, bicubic: Result) -> Figure | None:
    """Plot how much of the truth's strength in each ring is left in the input, and how much a result has."""
    if sample.truth is None:
        return None

    def strength(pixels: np.ndarray) -> np.ndarray:
        return by_ring(np.sqrt(np.square(dct_channels(pixels)).mean((2, 3))).clip(0.01))

    shares = {each.label: 100 * strength(each.pixels) / strength(sample.truth) for each in (bicubic, result)}
    held = BLOCK // sample.scale
    return Figure(
        "strength",
        "How much of each ring is there",
        [rings_plot(shares, "Strength, in % of the truth's", "%")],
        f"Bicubic shows what the input holds, which at ×{sample.scale} is rings 0 to {held - 1}. The rest is inferred.",
        [bicubic.description, result.description],
    )


def branches_figure(sample: Sample, branches: Branches, results: Mapping[str, Result], start: Result) -> Figure:
    """Show FreqNet's branches. `results` are with both and with each alone, and `start` is with neither."""
    parts: list[Part] = [
        planes_gallery({BRANCH_NAMES[branch]: plane for branch, plane in branches.planes.items()}),
        _gains_plot(sample, results, start, "the enlargement that it starts from"),
    ]
    return Figure(
        "branches",
        f"What each branch of {branches.description.label} can do",
        parts,
        "Each branch alone adds this to a smooth enlargement of the input. Red lightens, and blue darkens.",
        [branches.description],
    )
