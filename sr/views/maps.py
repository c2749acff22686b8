"""SCHN's hallucination maps and what they do (the paper's Figures 2 and 5)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.colors import Normalize

from sr.analysis.inspection import MapSet, WarpedChannel, interior, median_shifts, typical_lengths
from sr.analysis.sample import Sample
from sr.analysis.scores import psnr
from sr.errors import check_range
from sr.imaging.pixels import luma, to_tensor
from sr.views.figure import (
    SEQUENTIAL,
    ColourBar,
    Figure,
    Gallery,
    Image,
    Line,
    Plot,
    Wheel,
    model_colour,
    rounded,
    symmetric_norm,
)
from sr.views.wheel import shift_colours

HIGHEST_PSNR = 99.0  # stands for an exact result in a plot
ARROWS_PER_SIDE = 24
EVERYWHERE = np.s_[:, :]


@dataclass(frozen=True)
class Colouring:
    gain: float = 1.0
    centred: bool = True  # whether each map's median shift is taken off
    shared: bool = True  # whether all maps have one scale

    def __post_init__(self) -> None:
        check_range("gain", self.gain, 0.25, 8)


class MapPainter:
    """Draws a model's maps. The colours, arrows, wheel and readout all come from the one field in `fields`."""

    def __init__(self, maps: MapSet, colouring: Colouring) -> None:
        self.colouring = colouring
        self.medians = median_shifts(maps.offsets)
        self.fields = maps.offsets - self.medians[..., None, None] if colouring.centred else maps.offsets
        self.radii = typical_lengths(self.fields, colouring.shared) / colouring.gain  # the lengths of full colour
        self.unit = "px from the median" if colouring.centred else "px"

    def median_text(self, module: int, index: int) -> str:
        dx, dy = self.medians[module, index]
        return f"({dx:+z.1f}, {dy:+z.1f})".replace("-", "−")

    def colours(self, module: int, index: int, label: str, window: Any = EVERYWHERE, **more: Any) -> Image:
        """Show one map, or a window of it, by the colours of the wheel."""
        field = self.fields[module, index][:, *window]
        pixels = shift_colours(field, self.radii[module, index])
        return Image(label, pixels, np.moveaxis(field, 0, -1), self.unit, **more)

    def arrows(self, module: int, index: int, low: np.ndarray, window: Any = EVERYWHERE) -> Image:
        """Show one map, or a window of it, as arrows over the input."""
        field = self.fields[module, index][:, *window]
        height, width = field.shape[1:]
        spacing = max(1, round(max(height, width) / ARROWS_PER_SIDE))
        longest = max(float(np.percentile(np.hypot(*interior(field)), 98)), 0.01)
        stretch = rounded(1.2 * spacing / longest, 2)
        rows = np.arange(min(spacing // 2, height - 1), height, spacing)
        columns = np.arange(min(spacing // 2, width - 1), width, spacing)
        ys, xs = np.meshgrid(rows, columns, indexing="ij")
        arrows = np.stack([xs, ys, *field[:, ys, xs] * stretch], -1).reshape(-1, 4)
        dimmed = (low[window] * 0.6).astype(np.uint8)
        label = f"drawn {stretch:g} times as long"
        return Image(label, dimmed, np.moveaxis(field, 0, -1), self.unit, arrows=arrows)

    def wheel(self, radius: float | None) -> Wheel:
        rim = "as each map's label says" if radius is None else f"{radius:.2f} input pixels"
        text = f"Hue is the direction of the shift. White is no shift, the rim is {rim}, and darker is beyond."
        if self.colouring.centred:
            text += " Each map's median shift is taken off."
        return Wheel(text)


def map_name(module: int, index: int) -> str:
    return f"{module + 1}.{index + 1}"


def maps_figure(maps: MapSet, colouring: Colouring) -> Figure:
    painter = MapPainter(maps, colouring)
    modules, count = maps.offsets.shape[:2]
    images = []
    for index, module in np.ndindex(count, modules):
        label = f"{map_name(module, index)} {painter.median_text(module, index)}"
        if not colouring.shared:
            label += f", rim {painter.radii[module, index]:.2f}"
        images.append(painter.colours(module, index, label, pick={"module": module, "map": index}))
    return Figure(
        "maps",
        f"All {modules * count} hallucination maps of {maps.description.label}",
        [Gallery(images, modules, painter.wheel(painter.radii[0, 0] if colouring.shared else None))],
        "Map 3.1 is the first of module 3. In brackets is its median shift, to the right and down, in input pixels.",
        [maps.description],
        hint="Click a map to open it.",
    )


def map_figure(sample: Sample, maps: MapSet, module: int, index: int, colouring: Colouring) -> Figure:
    """Show one map large, as colours and as arrows."""
    painter = MapPainter(maps, colouring)
    arrows = painter.arrows(module, index, sample.low)
    images = [painter.colours(module, index, "As colours"), replace(arrows, label=f"As arrows, {arrows.label}")]
    median = f"The median shift is {painter.median_text(module, index)} input pixels, to the right and down."
    if colouring.centred:
        caption = f"{median} The colours and the arrows both show what is left when it is taken off."
    else:
        caption = f"{median} The colours and the arrows both show the whole shift."
    return Figure(
        f"map-{map_name(module, index)}",
        f"Hallucination map {map_name(module, index)} of {maps.description.label}",
        [Gallery(images, 2, painter.wheel(painter.radii[module, index]))],
        f"{caption} An arrow points from a pixel toward the place whose features it takes.",
        [maps.description],
    )


def edges_figure(sample: Sample, maps: MapSet) -> Figure:
    """Show where the maps stray furthest from their medians, beside the input's edges."""
    strays = np.linalg.norm(MapPainter(maps, Colouring()).fields, axis=2).mean((0, 1))
    plane = np.pad(255 * luma(to_tensor(sample.low))[0, 0].numpy(), 1, "edge")
    edges = np.hypot(plane[1:-1, 2:] - plane[1:-1, :-2], plane[2:, 1:-1] - plane[:-2, 1:-1]) / 2
    images = []
    for label, values, unit in (
        ("The input's edges", edges, "grey levels a pixel"),
        ("All maps' mean shift", strays, "px"),
    ):
        top = rounded(max(float(np.percentile(interior(values), 99)), 0.01), 2)
        bar = ColourBar(Normalize(0, top), unit, SEQUENTIAL)
        images.append(Image.painted(label, values, bar, key=bar))

    caption = "The shift is measured from each map's median."
    flat, steep = np.percentile(interior(edges), (25, 75))
    if flat < steep:
        at_edges = interior(strays)[interior(edges) >= steep].mean()
        when_flat = interior(strays)[interior(edges) <= flat].mean()
        caption += (
            f" It is {at_edges:.2f} px in the steepest quarter of the picture, and {when_flat:.2f} px in the flattest."
        )
    return Figure(
        "edges", f"Where the maps of {maps.description.label} move", [Gallery(images, 2)], caption, [maps.description]
    )


def feature_bar(feature: np.ndarray) -> ColourBar:
    """Make a grey scale that suits one feature."""
    low, high = np.percentile(interior(feature), (0.5, 99.5))
    return ColourBar(Normalize(low, max(high, low + 1e-3)), "activation", "gray")


def warp_figure(warped: WarpedChannel, index: int) -> Figure:
    before, after = warped.entering, warped.copies[index]
    grey = feature_bar(before)
    signed = ColourBar(symmetric_norm(interior(after - before)), "change in activation")
    images = [
        Image.painted("Before", before, grey, key=grey),
        Image.painted("After", after, grey, key=grey),
        Image.painted("After minus before", after - before, signed, key=signed),
    ]
    return Figure(
        "warp",
        f"Feature {warped.channel + 1} of {warped.description.label}, as map {map_name(warped.module, index)} warps it",
        [Gallery(images, 3)],
        "One map moves all features alike. The module then fuses the original with its copies, like a camera's burst.",
        [warped.description],
    )


def heads_figure(sample: Sample, maps: MapSet) -> Figure | None:
    """Plot how the result improves from module to module. The pictures themselves look almost alike."""
    if sample.truth is None:
        results, reference, against = maps.results[:-1], maps.results[-1], "the last module's result"
    else:
        results, reference, against = maps.results, sample.truth, "the truth"
    if not results:
        return None
    numbers = list(range(1, len(results) + 1))
    scores = [min(psnr(pixels, reference), HIGHEST_PSNR) for pixels in results]
    line = Line(maps.description.label, numbers, scores, model_colour(maps.description.model))
    return Figure(
        "heads",
        f"The result after each module of {maps.description.label}",
        [Plot("Module", "PSNR, in dB", [line], (1, len(maps.results)), x_name="Module", y_unit="dB")],
        f"Every module can draw a result of its own. PSNR is on RGB, against {against}; higher is closer.",
        [maps.description],
    )
