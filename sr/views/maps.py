"""SCHN's hallucination maps and what they do (the paper's Figures 2 and 5)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import Normalize

from sr.analysis.inspection import Inside, Inspection, interior, typical_lengths, without_median
from sr.analysis.study import Study
from sr.errors import check_range
from sr.views.compare import scored
from sr.views.figure import Bar, Figure, Gallery, Image, Wheel, symmetric
from sr.views.flow import flow_colours

ARROWS = 22  # along the longer side


@dataclass(frozen=True)
class Colouring:
    gain: float = 1.0
    centred: bool = True  # each map minus its median
    shared: bool = True  # one scale for all maps

    def __post_init__(self) -> None:
        check_range("gain", self.gain, 0.25, 8)


class Maps:
    """All of a model's maps (modules, maps, 2, H, W), ready to show."""

    def __init__(self, offsets: np.ndarray, colouring: Colouring) -> None:
        self.offsets, self.colouring = offsets, colouring
        self.shown = without_median(offsets) if colouring.centred else offsets
        self.radii = typical_lengths(self.shown, colouring.shared) / colouring.gain  # the length of full colour

    def image(self, module: int, output: int, label: str = "", **more: Any) -> Image:
        field, radius = self.shown[module, output], self.radii[module, output]
        label = label or f"{module + 1}.{output + 1}" + ("" if self.colouring.shared else f", {radius:.2f} px")
        unit = "px from the median" if self.colouring.centred else "px"
        return Image(label, flow_colours(field, radius), np.moveaxis(field, 0, -1), unit, **more)

    def key(self, radius: float | None) -> Wheel:
        rim = "as labelled" if radius is None else f"{radius:.2f} input pixels"
        remark = " Each map's median shift is taken off." * self.colouring.centred
        return Wheel(
            f"Hue is the direction of the shift. White is none, the rim is {rim}, and darker is beyond.{remark}"
        )


def maps_figure(offsets: np.ndarray, colouring: Colouring) -> Figure:
    maps, (modules, outputs) = Maps(offsets, colouring), offsets.shape[:2]
    images = [maps.image(m, k, pick={"module": m, "map": k}) for k in range(outputs) for m in range(modules)]
    gallery = Gallery(images, modules, maps.key(maps.radii[0, 0] if colouring.shared else None))
    title = "Hallucination maps: where each pixel fetches its features from"
    return Figure("maps", title, [gallery], "Map 3.1 is the first of module 3.")


def map_figure(low: np.ndarray, offsets: np.ndarray, module: int, output: int, colouring: Colouring) -> Figure:
    """One map large, beside the picture with its arrows. These are always the whole shifts, whatever the colouring."""
    maps, field = Maps(offsets, colouring), offsets[module, output]
    spacing = max(1, round(max(low.shape[:2]) / ARROWS))
    stretch = float(f"{0.9 * spacing / typical_lengths(offsets, shared=False)[module, output]:.2g}")
    ys, xs = np.meshgrid(*(np.arange(min(spacing // 2, n - 1), n, spacing) for n in low.shape[:2]), indexing="ij")
    arrows = np.stack([xs, ys, *field[:, ys, xs] * stretch], -1).reshape(-1, 4)
    label, dimmed = f"As arrows, {stretch:g} times their length", (low * 0.6).astype(np.uint8)
    images = [
        maps.image(module, output, "As colours", key=maps.key(maps.radii[module, output])),
        Image(label, dimmed, np.moveaxis(field, 0, -1), "px", arrows=arrows),
    ]
    caption = "An arrow is the whole shift, from a pixel toward the place whose features it takes."
    return Figure(
        f"map-{module + 1}.{output + 1}", f"Module {module + 1}, map {output + 1}", [Gallery(images, 2)], caption
    )


def feature_bar(features: np.ndarray) -> Bar:
    low, high = np.percentile(interior(features), (0.5, 99.5))
    return Bar(Normalize(low, max(high, low + 1e-3)), "activation", "gray")


def warp_figure(inside: Inside, module: int, output: int) -> Figure:
    before, after = inside.entering, inside.copies[output]
    grey, signed = feature_bar(before), Bar(symmetric(interior(after - before)), "change in activation")
    images = [
        Image.of("Before", before, grey, key=grey),
        Image.of("After", after, grey, key=grey),
        Image.of("After minus before", after - before, signed, key=signed),
    ]
    title = f"Feature channel {inside.channel + 1}, as map {module + 1}.{output + 1} warps it"
    caption = "One map moves all channels alike. The module then fuses the original with its copies, like a burst."
    return Figure("warp", title, [Gallery(images, 3)], caption)


def heads_figure(study: Study, inspection: Inspection) -> Figure:
    results = {f"Module {number}": result.frames[0] for number, result in enumerate(inspection.results, 1)}
    images = scored(results, inspection.results[-1].frames[0] if study.truth is None else study.truth)
    against = "the last module's result, as there is no truth" if study.truth is None else "the truth"
    caption = f"Every module has a head of its own. PSNR is on RGB, against {against}; higher is closer."
    return Figure("heads", "The result after each module", [Gallery(images, 4)], caption)
