"""The Upscale tab: whole files, at full size, for people who know no model's name."""

from functools import partial
from typing import Any, NamedTuple

from sr.catalogue import DEFAULT_MODEL, MODEL_NAMES, QUICK_MODEL
from sr.files import FORMATS
from sr.options import DEFAULT_SCALE, OptionInfo, declared_options
from sr.ui.layout import Button, Control, Group, Node, Option, Panel, Text, check, fields, fraction, menu, stack
from sr.ui.site import Site
from sr.ui.upscale import previews
from sr.ui.upscale.request import SAME_FORMAT, state_key


class Goal(NamedTuple):
    title: str
    words: str


# What people want, by the model that gives it.
GOALS = {
    DEFAULT_MODEL: Goal("Faithful", "Cleans, and adds no texture. Safest for text, scans and faces."),
    QUICK_MODEL: Goal("Fast", "Like Faithful, much faster and a little softer."),
    "realesrgan": Goal("Sharp", "Crisp lines and more contrast. It invents detail, and can change small letters."),
    "realesrgan-anime": Goal("Drawings", "Made for cartoons and line art. It redraws the lines."),
    "nearest": Goal("Pixel art", "Keeps every pixel a sharp square."),
}
LINK_NAMES = {"scale": "up_scale", "width": "up_width"}  # in the page's address; the others have their own names
HAS_FILE = {"file": {"not": ""}}


def layout(site: Site) -> Group:
    hidden: list[Node] = [
        Control("upscale_model", DEFAULT_MODEL, options=[Option(name, name) for name in site.models], link="up_model"),
        Control("file", "", private=True),  # the id of the one in sight
        Control("files", [], private=True),  # the ids of all that can be read
        Control("result", "", private=True),  # the id of the file's result, if that has the present settings
        Control("all_done", False, private=True),
        Control("show_whole", False, private=True),
        fraction("preview_x", private=True),
        fraction("preview_y", private=True),
        Panel("thumbnail", "hidden", previews.card_thumbnail),
    ]
    extent = fields(
        Button("Marked area", {"show_whole": False}),
        Button("Whole result", {"show_whole": True}),
        when={"result": {"not": ""}},
    )
    beside_picture = stack(Panel("upscale-picker", "picker", previews.picker, ["preview_x", "preview_y"]), extent)
    look = Group("look", [Panel("preview", "slider", previews.comparison, {"own": True}), beside_picture], HAS_FILE)
    forecast = stack(Panel("forecast", "notes", previews.forecast), when=HAS_FILE | {"all_done": False})
    main = Group(
        "main stack", [Panel("strip", "strip"), Panel("upscale-status", "status", data={"cancel": False}), look]
    )
    side = Group("side stack", [Group("next-step", [Panel("actions", "actions"), forecast]), *_choices(site)])
    return Group("upscale", [*hidden, main, side], {"tab": "upscale"})


def _choices(site: Site) -> list[Node]:
    def cards(names: list[str]) -> Group:
        return Group("cards", [_model_card(name, site) for name in names])

    added = [name for name in site.models if name not in MODEL_NAMES]
    others = [name for name in MODEL_NAMES if name not in GOALS]
    formats = [Option(SAME_FORMAT, "As the input"), *(Option(name, format.label) for name, format in FORMATS.items())]
    format = menu("upscale_format", "Format", SAME_FORMAT, formats, link="up_format")
    return [
        Text("What do you want?", "h2"),
        cards([*GOALS, *added]),
        fields(*_controls("size")),
        fields(*_controls("main")),
        fields(format),
        stack(*_controls("more"), *_controls("mode"), summary="More settings"),
        stack(cards(others), summary="Other models"),
    ]


def _model_card(name: str, site: Site) -> Panel:
    purpose = site.models[name].purpose
    title, words = GOALS.get(name, (name, f"{purpose[0].upper()}{purpose[1:]}."))
    return Panel(
        f"card:{name}", "card", partial(previews.model_card, name), {"name": name, "title": title, "words": words}
    )


def _controls(section: str) -> list[Control]:
    """Make the controls of the declared options in one section."""
    return [_control(*option) for option in declared_options() if option[2].section == section and option[2].label]


def _control(name: str, default: Any, info: OptionInfo) -> Control:
    key, link = state_key(name), LINK_NAMES.get(name, name)
    if info.kind is bool:
        return check(key, info.label, link=link, when={f"@{name}": True} if info.section == "mode" else {})
    assert info.limits is not None
    if info.step is None:
        hint = "by scale" if info.section == "size" else "usual"
        return Control(key, default, "number", info.label, (*info.limits, 1), hint=hint, link=link)
    when = {}
    if name == "scale":  # which a size in pixels overrides
        default = DEFAULT_SCALE
        when = {
            state_key(other): None for other, _, each in declared_options() if each.section == "size" and other != name
        }
    return Control(key, default, "slider", info.label, (*info.limits, info.step), when=when, link=link)
