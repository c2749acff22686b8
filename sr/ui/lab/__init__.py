"""The Lab tab: one experiment, which the column sets, and seven views of it."""

from sr.ui.lab import ablation, attribution, column, compare, frequencies, how, maps, robustness
from sr.ui.lab.lessons import LESSONS, lessons_data
from sr.ui.layout import Control, Group, Node, Option, Panel, Rule
from sr.ui.site import Site

VIEWS = {
    "compare": ("Compare", compare),
    "how": ("How it works", how),
    "maps": ("Hallucination maps", maps),
    "ablation": ("Ablation", ablation),
    "frequencies": ("Frequencies", frequencies),
    "attribution": ("Attribution", attribution),
    "robustness": ("Robustness", robustness),
}
OPEN_ON_A_CHANGE = Rule({"warp": 0}, when={"view": "ablation", "off": "", "warp": 1}, on_open=True)


def layout(site: Site) -> Group:
    options = [Option(key, title) for key, (title, _) in VIEWS.items()]
    top: list[Node] = [
        Control("view", "compare", "tabs", "Views", options=options, rules=[OPEN_ON_A_CHANGE]),
        Panel("lab-status", "status"),
        Control("lesson", "", options=[Option(key, key) for key in ("", *LESSONS)]),
        Control("before_lesson", "", private=True, quiet=True),  # the Lab's state as JSON, to give back
        Panel("lesson", "lesson", data=lessons_data()),
        Panel("advice", "notes", column.advice),
    ]
    views = [Group(f"view stack {key}", module.layout(site), {"view": key}) for key, (_, module) in VIEWS.items()]
    return Group("lab", [column.layout(site), Group("main stack", [*top, *views])], {"tab": "lab"})
