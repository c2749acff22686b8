"""The Upscale tab: whole files, at full size."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sr.analysis.region import Region
from sr.catalogue import DEFAULT_MODEL, QUICK_MODEL
from sr.errors import PictureError
from sr.files import FORMATS, Header, Picture
from sr.files.limits import pixels_in
from sr.inference.options import LARGEST_SCALE, Options
from sr.inference.progress import Task
from sr.inference.upscale import upscale_task
from sr.ui import widgets
from sr.ui.lab.column import picker_value
from sr.ui.layout import Control, Group, Node, Option, Panel, check, fields, menu, slider
from sr.ui.memo import first_frame, remembered, thumbnail
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.upscale.settings import SAME_FORMAT, SCALE_STEP, in_words, wish_of
from sr.ui.widgets import Side, Value
from sr.views.previews import reduced

PREVIEW_SIDE, CARD_SIDE = 640, 160  # in pixels of the result
LONGEST_SHOWN = 1600  # of a larger result, the marked region is shown
SUGGEST_QUICK_AFTER = 30  # seconds, from which the quick model is suggested
HAS_FILE = {"file": {"not": ""}}


def layout(site: Site) -> Group:
    formats = [Option(SAME_FORMAT, "As the input"), *(Option(name, format.label) for name, format in FORMATS.items())]
    size = slider("up_scale", "Scale", 4, 1, LARGEST_SCALE, SCALE_STEP, when={"up_width": None})
    width = Control("up_width", None, "number", "Or width, px", (1, 10**6, 1), hint="by scale")
    more: list[Node] = [
        fields(
            slider("denoise", "Remove noise and grain", 1, 0, 1, 0.05),
            Control("quality", None, "number", "Quality, 1 to 100", (1, 100, 1), hint="usual"),
        ),
        check("wrap", "A texture that must still tile"),
        check("ensemble", "Slightly better, in 8 times as long (ensemble)", when={"@ensemble": True}),
        check("adapt", "Learn from each clean picture first (adapt)", when={"@adapt": True}),
    ]
    cards = [
        Panel(f"card:{name}", "card", partial(card, name), {"name": name, "use": offer.description})
        for name, offer in site.offers.items()
    ]
    settings: list[Node] = [
        Control("up_model", DEFAULT_MODEL, options=[Option(name, name) for name in site.offers]),
        Group("cards", cards),
        Group("stack", [check("anchor", "Stay closer to the truth (anchor)")], {"@anchor": True}),
        fields(size, width, menu("up_format", "Format", SAME_FORMAT, formats)),
        Group("stack", more, summary="More settings"),
    ]
    picks: list[Node] = [
        *(Control(key, default, private=True) for key, default in (("file", ""), ("files", []), ("result", ""))),
        *(Control(key, 0.5, span=(0, 1, 0.0001), private=True) for key in ("ux", "uy")),
        Panel("thumbnail", "asked", small_picture),
    ]
    look = [
        Panel("preview", "slider", comparison, {"own": True}),
        Panel("upscale-picker", "picker", picker, {"keys": ["ux", "uy"]}),
    ]
    action: list[Node] = [Panel("actions", "actions"), Group("stack", [Panel("forecast", "notes", forecast)], HAS_FILE)]
    main = Group("main stack", [Group("bar", action), Group("look", look, HAS_FILE)])
    children: list[Node] = [
        *picks,
        Panel("strip", "strip"),
        main,
        Group("side stack", [Panel("upscale-status", "status"), *settings]),
    ]
    return Group("upscale", children, {"tab": "upscale"})


def chosen(state: State) -> tuple[Path, Options]:
    """The file in sight, and the options for a part of it."""
    upload, options = state.visitor.upload(state["file"]), wish_of(state).choice.options
    return state.visitor.path(state["file"]), for_a_part(options, upload.header)


def for_a_part(options: Options, header: Header | None) -> Options:
    scale = min(LARGEST_SCALE, max(1, options.width / header.size[0])) if options.width and header else options.factor
    return replace(options, scale=scale, width=None, ensemble=False, adapt=False, wrap=False, quality=None)


def region_of(state: State, side: float) -> Region:
    return Region(state["ux"], state["uy"], min(320, round(side)))


@remembered
def enlarged(path: Path, region: Region, options: Options) -> Task[tuple[Picture, Picture]]:
    part = region.of((yield from first_frame(path)))
    return part, (yield from upscale_task(part, options))


def headers_of(state: State) -> dict[str, Header]:
    uploads = {id: state.visitor.uploads.get(id) for id in state["files"]}
    return {id: upload.header for id, upload in uploads.items() if upload and upload.header}


def small_picture(state: State) -> Task[str]:
    """This is the first time that the file is decoded, so one that only its header made look sound is found here."""
    upload = state.visitor.upload(state["file"])
    try:
        return (yield from thumbnail(state.visitor.path(state["file"]), 96))[0]
    except PictureError as error:
        upload.header, upload.failure = None, str(error)
        raise


def picker(state: State) -> Task[Value]:
    path, options = chosen(state)
    return picker_value(path, region_of(state, PREVIEW_SIDE / options.factor).side)


def card(name: str, state: State) -> Task[Value]:
    """The marked place through one model, and that model's time for all the files."""
    if not state["file"] or (state.site.offers[name].loaded is None and state["up_model"] != name):
        return {}
    wish, path = wish_of(state, name), state.visitor.path(state["file"])
    options = for_a_part(wish.choice.options, state.visitor.upload(state["file"]).header)
    _, result = yield from enlarged(path, region_of(state, CARD_SIDE / options.factor), options)
    return {"src": widgets.png_address(result), "time": in_words(wish.seconds(list(headers_of(state).values())))}


def forecast(state: State) -> Value:
    wish, fitting, sizes, failures = wish_of(state), [], [], []
    for id, header in headers_of(state).items():
        try:
            sizes.append(wish.sizes(state.visitor.uploads[id].path.name, header, state.site.limits))
            fitting.append(header)
        except PictureError as error:
            failures.append(f"{error}.")
    if not fitting:
        return widgets.notes(failures=failures)
    megapixels, seconds = sum(map(pixels_in, sizes)) / 1e6, wish.seconds(fitting)
    what = f"{len(fitting)} pictures" if fitting[1:] else "{} × {} → {} × {}".format(*fitting[0].size, *sizes[0][0])
    line = f"{what}: {megapixels:,.{1 if megapixels > 1 else 2}f} megapixels, which take about {in_words(seconds)}."
    if seconds > SUGGEST_QUICK_AFTER and wish.choice.name == DEFAULT_MODEL:
        line += f" The model {QUICK_MODEL} would take about {in_words(wish_of(state, QUICK_MODEL).seconds(fitting))}."
    return widgets.notes(line, failures=failures)


def comparison(state: State) -> Task[Value]:
    """The file's result if it has one with these settings, and until then a preview."""
    (path, options), upload = chosen(state), state.visitor.upload(state["file"])
    if not (state["result"] and (result := upload.result) and result.id == state["result"]):
        part, preview = yield from enlarged(path, region_of(state, PREVIEW_SIDE / options.factor), options)
        whole = wish_of(state).choice.options
        caption = "A preview of the marked region" + ", without the slower settings" * (whole.ensemble or whole.adapt)
        return widgets.slider(Side("Input", part), Side("Preview", preview), preview.size, f"{caption}.")
    source, made = (yield from first_frame(path)), (yield from first_frame(state.site.store.use(result.path)))
    caption = "{}, {} × {}".format(result.path.name, *made.size)
    if max(made.size) > LONGEST_SHOWN:
        region = region_of(state, PREVIEW_SIDE / options.factor)
        source, made = region.of(source), region.of(made, made.size[0] / source.size[0])
        caption += ": the marked region, at full size"
    return widgets.slider(Side("Input", reduced(source, LONGEST_SHOWN)), Side("Result", made), made.size, f"{caption}.")
