"""SCHN's hallucination maps and what they do (the paper's Figures 2 and 5)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from matplotlib.colors import Normalize

from sr.analysis.inspection import Inspection, Warp, interior, typical_lengths, without_median
from sr.analysis.study import Study, psnr
from sr.errors import check_range
from sr.views.flow import flow_colours, wheel
from sr.views.sheet import BAR, FAINT, GAP, LABEL, Box, Figure, Sheet, cells, coloured, symmetric

KEY = 112  # the width of the wheel and its labels
ARROWS = 26  # along the longer side


@dataclass(frozen=True)
class Colouring:
    gain: float = 1.0
    centred: bool = True  # each map less its median
    shared: bool = True  # one scale for all maps

    def __post_init__(self) -> None:
        check_range("gain", self.gain, 0.25, 8)

    def apply(self, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The offsets to show, and the length that reaches full colour in each map."""
        shown = without_median(offsets) if self.centred else offsets
        return shown, typical_lengths(shown, self.shared) / self.gain

    @property
    def remark(self) -> str:
        return " Each map's median shift is taken off." if self.centred else ""


def maps_figure(offsets: np.ndarray, colouring: Colouring) -> Figure:
    modules, maps = offsets.shape[:2]
    shown, radii = colouring.apply(offsets)
    sheet = Sheet("maps", "Hallucination maps: where each pixel fetches its features from")
    area = sheet.body._replace(width=(sheet.body.width - KEY) * min(1, modules / 8))
    boxes = cells(area, modules, maps, offsets.shape[-2:])
    for box, (output, module) in zip(boxes, product(range(maps), range(modules)), strict=True):
        sheet.picture(box, flow_colours(shown[module, output], radii[module, output]), f"{module + 1}.{output + 1}")
        if not colouring.shared:
            sheet.text(
                box.right, box.y - LABEL / 2, f"{radii[module, output]:.2f} px", ha="right", size=10, color=FAINT
            )
    key_bottom = _key(sheet, f"{radii[0, 0]:.2f} px" if colouring.shared else "as labelled")
    caption = "Modules run from left to right. Hue is the direction of the shift, and colour deepens with its length."
    grid = Box(area.x - GAP / 2, area.y - GAP / 2, area.width + GAP, boxes[-1].bottom - area.y + GAP)
    return sheet.finish(max(boxes[-1].bottom, key_bottom), caption + colouring.remark, grid)


def _key(sheet: Sheet, radius: str) -> float:
    box = Box(sheet.body.right - KEY + 20, sheet.body.y + LABEL, KEY - 20, KEY - 20)
    sheet.picture(box, wheel(184), "Shift")
    for index, line in enumerate(("rim:", radius, "(input pixels)", "darker: beyond")):
        style = {"weight": "bold"} if line is radius else {"color": FAINT}
        sheet.text(box.x + box.width / 2, box.bottom + 12 + 15 * index, line, ha="center", size=11, **style)
    return box.bottom + 66


def map_figure(low: np.ndarray, offsets: np.ndarray, module: int, output: int, colouring: Colouring) -> Figure:
    """One map large, beside the picture with its arrows."""
    shown, radii = colouring.apply(offsets)
    field, radius = shown[module, output], radii[module, output]
    sheet = Sheet(f"map-{module + 1}.{output + 1}", f"Module {module + 1}, map {output + 1}")
    left, right = cells(sheet.body._replace(width=sheet.body.width - KEY), 2, 1, low.shape)
    dx, dy = np.median(interior(offsets[module, output]), axis=(1, 2))
    sheet.picture(left, flow_colours(field, radius), f"As colours; the median shift is ({dx:+.2f}, {dy:+.2f}) px")

    height, width = low.shape[:2]
    spacing = max(1, round(max(height, width) / ARROWS))
    stretch = float(f"{spacing * colouring.gain / typical_lengths(shown, shared=False)[module, output]:.2g}")
    axes = sheet.axes(sheet.picture(right, (low * 0.6).astype(np.uint8), f"As arrows, {stretch:g} times their length"))
    ys, xs = np.meshgrid(*(np.arange(min(spacing // 2, n - 1), n, spacing) for n in (height, width)), indexing="ij")
    axes.quiver(
        xs, ys, *field[:, ys, xs] * stretch, angles="xy", scale_units="xy", scale=1, color="#ffe14d", width=0.004
    )
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    axes.set_axis_off()
    caption = "An arrow runs from a pixel toward the place whose features it takes. Look along and across the edges."
    return sheet.finish(max(left.bottom, _key(sheet, f"{radius:.2f} px")), caption + colouring.remark)


def warp_figure(warp: Warp, module: int, output: int) -> Figure:
    sheet = Sheet("warp", f"Feature channel {warp.channel + 1}, as map {module + 1}.{output + 1} warps it")
    before, after, change = cells(sheet.body, 3, 1, warp.before.shape)
    low, high = np.percentile(interior(warp.before), (0.5, 99.5))
    norm, difference = Normalize(low, max(high, low + 1e-3)), warp.after - warp.before
    sheet.picture(before, coloured(warp.before, norm, "gray"), "Before")
    sheet.picture(after, coloured(warp.after, norm, "gray"), "After")
    sheet.bar(before._replace(y=before.bottom), norm, "activation (no unit)", "gray")
    signed = symmetric(interior(difference))
    sheet.picture(change, coloured(difference, signed), "After less before")
    sheet.bar(change._replace(y=change.bottom), signed, "change in activation")
    caption = (
        "One map moves all channels alike. The module then fuses the original with its copies, like frames of a burst."
    )
    return sheet.finish(before.bottom + BAR, caption)


def heads_figure(study: Study, inspection: Inspection) -> Figure:
    results = [result.frames[0] for result in inspection.results]
    reference = results[-1] if study.truth is None else study.truth
    labelled = {
        f"Module {index}" + ("" if result is reference else f": {psnr(result, reference):.2f} dB"): result
        for index, result in enumerate(results, 1)
    }
    against = "the last module's result, as there is no truth" if study.truth is None else "the truth"
    caption = f"Every module has a head of its own. PSNR is on RGB, against {against}; higher is closer."
    return gallery(Sheet("heads", "The result after each module"), labelled, caption)


def gallery(sheet: Sheet, pictures: dict[str, np.ndarray], caption: str) -> Figure:
    """Labelled results of one size, four or five to a row."""
    columns = 5 if len(pictures) == 5 else 4
    boxes = cells(sheet.body, columns, -(-len(pictures) // columns), next(iter(pictures.values())).shape)
    for box, (label, pixels) in zip(boxes, pictures.items(), strict=False):
        sheet.picture(box, pixels, label)
    return sheet.finish(boxes[-1].bottom, caption)
