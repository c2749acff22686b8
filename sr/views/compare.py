"""Where a result is wrong, what it adds, and crops of several results side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from sr.analysis.scores import METRICS, measure, psnr
from sr.analysis.study import luma_difference
from sr.views.figure import Bar, Figure, Gallery, Image, symmetric

Crop = tuple[int, int, int, int]  # left, top, width and height


def planes_gallery(planes: Mapping[str, np.ndarray]) -> Gallery:
    """Signed planes of luma side by side, under one scale."""
    bar = Bar(symmetric(*planes.values()), "grey levels of luma")
    return Gallery([Image.of(label, plane, bar) for label, plane in planes.items()], 2, bar)


def differences_figure(name: str, result: np.ndarray, bicubic: np.ndarray, truth: np.ndarray | None) -> Figure:
    planes = {"Detail added to bicubic": luma_difference(result, bicubic)}
    caption = "Red is lighter and blue darker than bicubic. With no truth, there is no error to show."
    if truth is not None:
        planes["Error that is left"] = luma_difference(result, truth)
        caption = "Red is lighter, and blue darker. A good model adds much and leaves little."
    return Figure("differences", f"What {name} did", [planes_gallery(planes)], caption)


def scored(results: Mapping[str, np.ndarray], reference: np.ndarray) -> list[Image]:
    """Each labelled with its PSNR, but for the reference itself."""
    return [
        Image(label + ("" if pixels is reference else f": {psnr(pixels, reference):.2f} dB"), pixels)
        for label, pixels in results.items()
    ]


def crops_figure(results: Mapping[str, np.ndarray], truth: np.ndarray | None, crops: Sequence[Crop]) -> Figure:
    """The comparison that papers show: the picture with its boxes, and each crop of each result."""
    rows = []
    for number, (left, top, width, height) in enumerate(crops, 1):
        window, prefix = np.s_[top : top + height, left : left + width], f"{number}. " * (len(crops) > 1)
        images = [] if truth is None else [Image(f"{prefix}Truth\nPSNR / SSIM", truth[window])]
        for name, pixels in results.items():
            scores = {} if truth is None else measure(pixels[window], truth[window], ("psnr", "ssim"))
            images.append(Image(f"{name}\n{' / '.join(METRICS[m].text(v) for m, v in scores.items())}", pixels[window]))
        rows.append(Gallery(images, -(-len(images) // -(-len(images) // 5))))
    picture = list(results.values())[-1] if truth is None else truth
    whole = Image(f"The picture\nand its crop{'s' * (len(crops) > 1)}", picture, boxes=crops)
    caption = "There is no truth to score against." if truth is None else "Scores are of each crop, on RGB."
    if list(crops) == [(0, 0, *picture.shape[1::-1])]:  # the picture would only be shown once more
        return Figure("comparison", "", rows, caption.replace(" of each crop,", ""))
    return Figure("comparison", "", rows, caption, whole)
