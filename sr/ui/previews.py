"""The Upscale tab's sliders: a region beforehand, and the result afterwards."""

from dataclasses import replace
from pathlib import Path

from sr.analysis.region import Region
from sr.files import Picture
from sr.inference.options import Options
from sr.inference.progress import finish
from sr.inference.upscale import upscale_task
from sr.ui import widgets
from sr.ui.experiment import first_frame
from sr.ui.gpu import on_gpu
from sr.ui.widgets import Side, Value
from sr.views.previews import reduced

LONGEST_SHOWN = 1600  # pixels a side; a larger result is shown reduced


def preview_slider(path: Path, options: Options, region: Region) -> Value:
    part, quick = region.of(finish(first_frame(path))), replace(options, ensemble=False, adapt=False)
    result = finish(on_gpu(region.side**2, upscaling, part, quick))
    caption = "A preview of the marked region" + ("." if quick == options else ", without the ensemble or adapting.")
    return widgets.slider(Side("Input", part), Side("Preview", result), result.size, caption, downloads=False)


def finished_sliders(path: Path, result: Picture, region: Region) -> tuple[Value, Value]:
    """The whole result; and if that must be reduced for the browser, its region at full size."""
    source, shown = finish(first_frame(path)), reduced(result, LONGEST_SHOWN)
    caption = "{}, {} × {}".format(path.name, *result.size)
    caption += "." if shown.size == result.size else ", shown reduced. The download is whole."
    before = Side("Input", reduced(source, LONGEST_SHOWN))
    whole = widgets.slider(before, Side("Result", shown), result.size, caption, downloads=False)
    if shown.size == result.size:
        return whole, None
    part = region.of(result, result.size[0] / source.size[0])
    sides = Side("Input", region.of(source)), Side("Result", part)
    return widgets.slider(*sides, part.size, "The marked region of the result, at full size.", downloads=False), whole
