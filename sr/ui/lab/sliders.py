"""The Lab's comparisons under a dividing line. Their labels and file names come from the results."""

from pathlib import PurePath

from sr.analysis.sample import Result, Sample
from sr.inference.description import slug
from sr.ui.widgets import Comparison, Side
from sr.views.compare import change_caption, psnr_text
from sr.views.figure import resampling_note


def file_name(sample: Sample, what: str) -> str:
    """Name a download after the picture, the region and what it shows."""
    picture, crop = PurePath(sample.description.picture).stem, sample.description.crop
    region = f"{crop.width}x{crop.height} at {crop.left} {crop.top}" if crop else ""
    return slug(f"{picture} {region} {what}") + ".png"


def result_side(sample: Sample, result: Result, label: str = "", scored: bool = False) -> Side:
    label = label or result.label
    if scored and sample.truth is not None:
        label += f": {psnr_text(result.pixels, sample.truth)}"
    return Side(label, result.pixels, file_name(sample, result.description.file_stem))


def before_and_after(sample: Sample, before: Result, after: Result, more: str = "") -> Comparison:
    """Show a result beside a changed one, each with its PSNR."""
    sentences = [
        change_caption(sample, before.pixels, after.pixels),
        more,
        resampling_note([before.description, after.description]),
    ]
    sides = result_side(sample, before, scored=True), result_side(sample, after, scored=True)
    return Comparison(sides, sample.size, " ".join(filter(None, sentences)))
