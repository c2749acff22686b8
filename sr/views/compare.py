"""Where a result is wrong, and what it adds."""

import numpy as np

from sr.analysis.study import luma_difference
from sr.views.sheet import BAR, HALF, Figure, Sheet, cells, coloured, symmetric


def planes_figure(sheet: Sheet, planes: dict[str, np.ndarray], caption: str, *, shared: bool) -> Figure:
    """Signed planes of luma side by side, under one scale or each with its own."""
    boxes = cells(sheet.body, max(2, len(planes)), 1, next(iter(planes.values())).shape)
    common = symmetric(*planes.values())
    for box, (label, plane) in zip(boxes, planes.items(), strict=False):
        norm = common if shared else symmetric(plane)
        sheet.picture(box, coloured(plane, norm), label)
        if not shared:
            sheet.bar(box._replace(y=box.bottom), norm, "grey levels of luma")
    if shared:
        sheet.bar(sheet.body._replace(y=boxes[0].bottom), common, "grey levels of luma")
    return sheet.finish(boxes[0].bottom + BAR, caption)


def differences_figure(name: str, result: np.ndarray, bicubic: np.ndarray, truth: np.ndarray | None) -> Figure:
    planes = {"Detail added over bicubic": luma_difference(result, bicubic)}
    caption = "Red is lighter and blue darker than bicubic. With no truth, there is no error to show."
    if truth is not None:
        planes["Error left, against the truth"] = luma_difference(result, truth)
        caption = "Red is lighter, blue darker. A good model adds much on the left and leaves little on the right."
    return planes_figure(Sheet("differences", f"What {name} did", HALF), planes, caption, shared=True)
