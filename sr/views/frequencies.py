"""Pictures and their errors, DCT channel by channel."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LogNorm, SymLogNorm

from sr.analysis.spectra import basis_pattern, by_ring, channel_errors, channels
from sr.imaging.dct import BLOCK
from sr.views.compare import planes_gallery
from sr.views.figure import SEQUENTIAL, Bar, Figure, Gallery, Image, Line, Plot, colour_of, symmetric

CHANNEL_GRID = "v", "u", BLOCK
RING_AXIS = "Ring, from coarse to fine"
BRANCH_NAMES = {"spatial": "Spatial branch (SEN)", "frequency": "Frequency branch (FRN)"}


def mosaic_image(label: str, pixels: np.ndarray, **more: object) -> tuple[Image, Bar]:
    maps = channels(pixels)
    mosaic = maps.transpose(0, 2, 1, 3).reshape(BLOCK * maps.shape[2], BLOCK * maps.shape[3])
    # Fixed, so that two pictures' mosaics can be compared.
    bar = Bar(SymLogNorm(2, 0.5, vmin=-1000, vmax=1000), "grey levels", marks=(-1000, -10, 0, 10, 1000))
    return Image.of(label, mosaic, bar, square=True, **more), bar


def mosaic_figure(name: str, pixels: np.ndarray) -> Figure:
    image, bar = mosaic_image("v grows to the right, and u downward", pixels, grid=CHANNEL_GRID)
    caption = "Each cell maps one frequency over the picture. Detail gets finer down and to the right; pale means none."
    return Figure("mosaic", f"All {BLOCK * BLOCK:,} DCT channels of {name}", [Gallery([image], 1, bar)], caption)


def channel_figure(
    u: int, v: int, name: str, enlarged: np.ndarray, result: np.ndarray, truth: np.ndarray | None
) -> Figure:
    maps = {"Bicubic": channels(enlarged)[u, v], "Result": channels(result)[u, v]}
    if truth is None:
        maps["Result minus bicubic"] = maps["Result"] - maps["Bicubic"]
    else:
        maps["Truth"] = channels(truth)[u, v]
        maps["Result minus truth"] = maps["Result"] - maps["Truth"]
    bar, pattern = Bar(symmetric(*maps.values(), percentile=99), "grey levels"), basis_pattern(u, v)
    images = [Image("The pattern", Bar(symmetric(pattern, percentile=100), "", "gray").paint(pattern))]
    images += [Image.of(label, values, bar) for label, values in maps.items()]
    caption = (
        f"Periods of the pattern in a block of {BLOCK} × {BLOCK} pixels: {u / 2:g} down, {v / 2:g} across. "
        "Each square is a block of the picture, coloured by how much of it the block holds; blue is its negative."
    )
    caption += " There is no truth to compare with." * (truth is None)
    return Figure(f"channel-{u}-{v}", f"Channel u = {u}, v = {v}, with {name}", [Gallery(images, 3, bar)], caption)


def gains_plot(gains: Mapping[str, np.ndarray], y_label: str = "Gain over bicubic, in dB") -> Plot:
    lines = [Line(name, range(BLOCK), gain.tolist(), colour_of(name)) for name, gain in gains.items()]
    return Plot(RING_AXIS, y_label, lines, (0, BLOCK - 1))


def rings_plot(errors: Mapping[str, np.ndarray], plain: np.ndarray | None) -> Plot:
    """From each result's `channel_errors`, and bicubic's; without those, the errors are changes from bicubic."""
    if plain is None:
        return gains_plot({name: by_ring(error) for name, error in errors.items()}, "RMS change, in grey levels")
    return gains_plot({name: 20 * np.log10(by_ring(plain) / by_ring(error)) for name, error in errors.items()})


def errors_figure(results: Mapping[str, np.ndarray], bicubic: np.ndarray, truth: np.ndarray | None) -> Figure:
    """Each model's error by channel and by ring; with no truth, how far it departs from bicubic."""
    if truth is None:
        what, title, reference = "change", "What each model adds to bicubic, by frequency", bicubic
        caption = "There is no truth, so this shows how much each model changes, and not which is right."
    else:
        what, title, reference = "error", "Error by frequency: where each model wins", truth
        caption = "Darker is closer to the truth, and (0, 0) is at the top left. The top line wins each ring."
        results = {"bicubic": bicubic, **results}
    errors = {name: channel_errors(result, reference) for name, result in results.items()}
    top = max(1.0, float(f"{max(np.percentile(error, 99.5) for error in errors.values()):.1g}"))
    bar = Bar(LogNorm(top / 100, top), f"grey levels of RMS {what}", SEQUENTIAL)
    gallery = Gallery([Image.of(name, error, bar, grid=CHANNEL_GRID) for name, error in errors.items()], 6, bar)
    return Figure("errors", title, [gallery, rings_plot(errors, None if truth is None else errors["bicubic"])], caption)


def branches_figure(
    planes: Mapping[str, np.ndarray], results: Mapping[str, np.ndarray], bicubic: np.ndarray, truth: np.ndarray | None
) -> Figure:
    """`results` are with both branches and with each alone, by their labels."""
    errors = {name: channel_errors(result, bicubic if truth is None else truth) for name, result in results.items()}
    parts = [
        planes_gallery({BRANCH_NAMES[branch]: plane for branch, plane in planes.items()}),
        rings_plot(errors, None if truth is None else channel_errors(bicubic, truth)),
    ]
    caption = "Each branch alone adds this to the bicubic enlargement: red lightens, and blue darkens."
    return Figure("branches", "What each of FreqNet's branches can do", parts, caption)  # type: ignore[arg-type]
