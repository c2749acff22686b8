"""Where a result is wrong, what it adds, and crops of several results side by side."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sr.analysis.sample import Result, Sample, luma_difference
from sr.analysis.scores import METRICS, measure, psnr
from sr.inference.description import Box
from sr.views.figure import ColourBar, Figure, Gallery, Image, symmetric_norm

CROP_METRICS = {name: METRICS[name] for name in ("psnr", "ssim")}
MOST_COLUMNS = 5


def planes_gallery(planes: Mapping[str, np.ndarray]) -> Gallery:
    """Show signed planes of luma side by side, under one scale."""
    bar = ColourBar(symmetric_norm(*planes.values()), "grey levels of luma")
    return Gallery([Image.painted(label, plane, bar) for label, plane in planes.items()], 2, bar)


def differences_figure(sample: Sample, result: Result, bicubic: Result) -> Figure | None:
    """Show what a result adds to bicubic, and its error. Bicubic itself, with no truth, has neither."""
    planes = {}
    if result.label != bicubic.label:
        planes["Detail added to bicubic"] = luma_difference(result.pixels, bicubic.pixels)
    if sample.truth is not None:
        planes["Error that is left"] = luma_difference(result.pixels, sample.truth)
    if not planes:
        return None
    caption = "Red is lighter, and blue is darker."
    if sample.truth is None:
        caption += " With no truth, there is no error to show."
    elif len(planes) == 2:
        caption += " A good model adds much and leaves little."
    return Figure("differences", f"What {result.label} did", [planes_gallery(planes)], caption, [result.description])


def scored_images(pictures: Mapping[str, np.ndarray], reference: np.ndarray) -> list[Image]:
    """Label each picture with its PSNR against the reference, unless it is the reference."""
    images = []
    for label, pixels in pictures.items():
        if pixels is not reference:
            label = f"{label}: {psnr_text(pixels, reference)}"
        images.append(Image(label, pixels))
    return images


def psnr_text(result: np.ndarray, reference: np.ndarray) -> str:
    return f"{METRICS['psnr'].text(psnr(result, reference))} dB"


def change_caption(sample: Sample, before: np.ndarray, after: np.ndarray) -> str:
    """Say in a sentence what a change to a result cost or gained; or with no truth, how large it is."""
    if np.array_equal(before, after):
        return "The two are the same."
    if sample.truth is None:
        size = np.sqrt(np.square(before.astype(np.float32) - after).mean())
        return f"They differ by {size:.1f} grey levels (RMS). With no truth, neither can be called better."
    gain = min(psnr(after, sample.truth), 99) - min(psnr(before, sample.truth), 99)
    return f"The change {'gains' if gain > 0 else 'costs'} {abs(gain):.2f} dB of PSNR, on RGB against the truth."


def crops_figure(sample: Sample, results: Mapping[str, Result], crops: Sequence[Box], caption: str = "") -> Figure:
    """Make the comparison that papers show: the picture with its boxes, and each crop of each result."""
    truth = sample.truth
    rows = []
    for number, crop in enumerate(crops, 1):
        images = []
        if truth is not None:
            prefix = f"{number}. " if len(crops) > 1 else ""
            images.append(Image(f"{prefix}Truth\nPSNR / SSIM", truth[crop.slices]))
        for label, result in results.items():
            pixels = result.pixels[crop.slices]
            if truth is not None:
                scores = measure(pixels, truth[crop.slices], CROP_METRICS)
                label += "\n" + " / ".join(METRICS[name].text(value) for name, value in scores.items())
            images.append(Image(label, pixels))
        row_count = math.ceil(len(images) / MOST_COLUMNS)
        rows.append(Gallery(images, math.ceil(len(images) / row_count)))

    is_whole = list(crops) == [Box(0, 0, *sample.size)]
    aside = None
    if not is_whole:
        picture = list(results.values())[-1].pixels if truth is None else truth
        aside = Image(f"The picture\nand its {'crops' if len(crops) > 1 else 'crop'}", picture, boxes=crops)
    if truth is None:
        scoring = "There is no truth to score against."
    else:
        scoring = "Scores are on RGB." if is_whole else "Scores are of each crop, on RGB."
    sources = [result.description for result in results.values()]
    return Figure("comparison", "", rows, f"{scoring} {caption}".strip(), sources, sample.description, aside=aside)
