"""The Lab tab: one experiment, which the column sets, and six views of it."""

from sr.ui.lab import ablation, column, compare, frequencies, how, maps, robustness
from sr.ui.lab.lessons import LESSONS
from sr.ui.layout import Control, Group, Node, Option, Panel
from sr.ui.site import Site

VIEWS = {
    "compare": ("Compare", compare),
    "how": ("How it works", how),
    "maps": ("Hallucination maps", maps),
    "ablation": ("Ablation", ablation),
    "frequencies": ("Frequencies", frequencies),
    "robustness": ("Robustness", robustness),
}


def layout(site: Site) -> Group:
    tabs = Control("view", "compare", "tabs", "Views", options=[Option(key, view[0]) for key, view in VIEWS.items()])
    lesson = Control("lesson", "", options=[Option(key, key) for key in ("", *LESSONS)])
    top: list[Node] = [tabs, Panel("lab-status", "status"), lesson, Panel("lesson", "lesson", data=how.LESSON_CARDS)]
    views = [Group("view stack", module.layout(site), {"view": key}) for key, (_, module) in VIEWS.items()]
    main = Group("main stack", [*top, Panel("advice", "notes", column.advice), *views])
    return Group("lab", [column.layout(site), main], {"tab": "lab"})
