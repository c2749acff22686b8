"""The Upscale tab's panels: each model's crop, the large preview or result, and the forecast."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sr.analysis.region import Region, crop_picture
from sr.catalogue import DEFAULT_MODEL, QUICK_MODEL
from sr.errors import PictureError
from sr.files import Format, Header, Picture, read
from sr.files.limits import pixels_in
from sr.inference.description import Box, Output
from sr.inference.progress import Progress, Task
from sr.inference.setup import load_model
from sr.inference.upscale import upscale_task
from sr.options import Options
from sr.ui import uploads, widgets
from sr.ui.cache import cached_task
from sr.ui.pictures import THUMBNAIL_SIDE, first_frame, picker_value, thumbnail
from sr.ui.state import State
from sr.ui.upscale.request import UpscaleRequest, duration_text
from sr.ui.visitors import FileResult
from sr.ui.widgets import Comparison, Side, Value
from sr.views.previews import shrink_to_fit
from sr.words import size_text

# In pixels of the result.
PREVIEW_SIDE = 640
CARD_SIDE = 128
LONGEST_SHOWN = 1600
LARGEST_CROP = 320  # in pixels of the input
SUGGEST_QUICK_AFTER = 30  # seconds


def _crop_options(request: UpscaleRequest, header: Header) -> Options:
    """Make the options for a part of a file, without those that are slow or that need the whole of it."""
    return request.options.at_scale(request.nearest_scale(header), ensemble=False, adapt=False, wrap=False)


def _marked_box(state: State, header: Header, side: float) -> Box:
    return Region(state["preview_x"], state["preview_y"], min(LARGEST_CROP, round(side))).box(header.size)


@cached_task
def _enlarged_crop(path: Path, box: Box, options: Options, format: Format | None) -> Task[tuple[Picture, Output]]:
    """Return a crop of a file, and its enlargement as it would look once saved in `format`."""
    crop = crop_picture((yield from first_frame(path)), box)
    output = yield from upscale_task(crop, options, format=format, stretch=False)
    if format and options.quality:
        with TemporaryDirectory() as folder:
            saved = Path(folder, f"preview{format.suffix}")
            output.picture.write(saved)
            output = output._replace(picture=read(saved))
    return crop, output


def _fetch_model(state: State, name: str) -> Task[None]:
    """Download the model if it has still to be, and say so as that begins."""
    if size := state.site.models[name].download_size:
        yield Progress(0, f"Downloading {name} ({size}, BSD 3-Clause licence) from its makers on GitHub")
        load_model(state.site.options_for(name))


def _headers(state: State) -> dict[str, Header]:
    found = {id: state.visitor.uploads.get(id) for id in state["files"]}
    return {id: upload.header for id, upload in found.items() if upload and upload.header}


def card_thumbnail(state: State) -> Task[str]:
    """This is the first time that the file is decoded, so one that only its header made look sound is found here."""
    upload = state.visitor.upload(state["file"])
    try:
        address, _ = yield from thumbnail(state.visitor.path(state["file"]), THUMBNAIL_SIDE)
    except PictureError as error:
        if not isinstance(error.__cause__, MemoryError):  # that may pass, and says nothing against the file
            uploads.discard(upload, upload.failure or str(error))
        raise
    return address


def picker(state: State) -> Task[Value]:
    header = state.visitor.header(state["file"])
    side = PREVIEW_SIDE / UpscaleRequest.from_state(state).nearest_scale(header)
    return picker_value(state.visitor.path(state["file"]), min(LARGEST_CROP, round(side)))


def model_card(name: str, state: State) -> Task[Value]:
    """Show the marked place through one model, and that model's time for all the files.

    A model that is not loaded yet waits until it is chosen.
    """
    served = state.site.models[name]
    is_waiting = bool(served.download_size) or (served.loaded is None and served.source != name)
    if is_waiting and state["upscale_model"] != name:
        return {"note": f"↓ {served.download_size}" if served.download_size else ""}
    yield from _fetch_model(state, name)
    if not state["file"]:
        return {"note": ""}
    request = UpscaleRequest.from_state(state, name)
    header = state.visitor.header(state["file"])
    options = replace(_crop_options(request, header), quality=None)
    box = _marked_box(state, header, max(CARD_SIDE / options.nominal_scale, 12 * options.deblur))
    _, output = yield from _enlarged_crop(state.visitor.path(state["file"]), box, options, None)
    seconds = request.seconds(list(_headers(state).values()))
    return {"src": widgets.png_address(output.picture), "note": duration_text(seconds)}


def forecast(state: State) -> Task[Value]:
    """Say what a press of Upscale would make, and how long that would take."""
    yield from _fetch_model(state, state["upscale_model"])
    request = UpscaleRequest.from_state(state)
    fitting, sizes, failures = [], [], []
    for id, header in _headers(state).items():
        try:
            sizes.append(request.result_sizes(state.visitor.upload(id).name, header, state.site.limits.files))
            fitting.append(header)
        except PictureError as error:
            failures.append(f"{error}.")
    if not fitting:
        return widgets.notes(failures=failures)

    if len(fitting) == 1:
        what = f"{size_text(fitting[0].size)} → {size_text(sizes[0][0])}"
    else:
        what = f"{len(fitting)} pictures, {sum(map(pixels_in, sizes)) / 1e6:,.1f} megapixels when enlarged"
    seconds = request.seconds(fitting)
    line = f"{what}, in about {duration_text(seconds)}."
    if seconds > SUGGEST_QUICK_AFTER and state["upscale_model"] == DEFAULT_MODEL:
        line += (
            f" Fast would take about {duration_text(UpscaleRequest.from_state(state, QUICK_MODEL).seconds(fitting))}."
        )
    return widgets.notes(line, failures=failures)


def comparison(state: State) -> Task[Comparison]:
    """Show the file's result if it has one with these settings, and until then a preview."""
    result = state.visitor.upload(state["file"]).result
    if state["result"] and result and result.id == state["result"]:
        return (yield from _show_result(state, result))

    yield from _fetch_model(state, state["upscale_model"])
    request = UpscaleRequest.from_state(state)
    header = state.visitor.header(state["file"])
    options = _crop_options(request, header)
    box = _marked_box(state, header, PREVIEW_SIDE / options.nominal_scale)
    path = state.visitor.path(state["file"])
    crop, (preview, description) = yield from _enlarged_crop(path, box, options, request.format_for(header))
    area = "the whole picture" if crop.size == header.size else "the marked area"
    caption = f"A preview of {area}, {description}"
    if request.options.ensemble or request.options.adapt:
        caption += ", without the slower settings"
    return Comparison((Side("Input", crop), Side("Preview", preview)), preview.size, f"{caption}.")


def _show_result(state: State, result: FileResult) -> Task[Comparison]:
    source = yield from first_frame(state.visitor.path(state["file"]))
    made = yield from first_frame(state.site.store.use(result.path))
    caption = f"{result.path.name}, {size_text(made.size)}"
    if state["show_whole"]:
        if max(made.size) > LONGEST_SHOWN:
            caption += ": all of it, shrunk to fit"
        source, made = shrink_to_fit(source, LONGEST_SHOWN), shrink_to_fit(made, LONGEST_SHOWN)
    else:
        scale = made.size[0] / source.size[0]
        box = _marked_box(state, state.visitor.header(state["file"]), PREVIEW_SIDE / scale)
        if box[2:] != source.size:
            caption += ": the marked area"
        source, made = crop_picture(source, box), crop_picture(made, Box(*(round(edge * scale) for edge in box)))
    return Comparison((Side("Input", source), Side("Result", made)), made.size, f"{caption}.")
