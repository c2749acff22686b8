"""The whole page: its layout, and the making of its panels."""

import time
import traceback
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from sr.errors import SettingError, SRError
from sr.inference.progress import Progress, TaskLoop
from sr.models.devices import device_in_words, pick_device
from sr.ui import lab, upscale, widgets
from sr.ui.glossary import GLOSSARY
from sr.ui.layout import Control, Group, Option, Panel, described, walk
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.visitors import Visitor

TABS = Option("lab", "Lab"), Option("upscale", "Upscale")
PARTIAL_SECONDS = 0.25  # between two versions of a panel that is still filling


class Page:
    def __init__(self, site: Site) -> None:
        self.site = site
        tabs = Control("tab", "lab", "tabs", "Tabs", options=TABS)
        self.layout = Group(
            "page",
            [
                Group("masthead", [Panel("brand", "brand"), tabs, Panel("share", "share")]),
                lab.layout(site),
                upscale.layout(site),
                Panel("messages", "messages"),
            ],
        )
        self.controls = {node.key: node for node in walk(self.layout) if isinstance(node, Control)}
        self.panels = {node.id: node for node in walk(self.layout) if isinstance(node, Panel) and node.make}

    def described(self) -> dict[str, Any]:
        abilities = {
            name: {"maps": bool(offer.loaded and offer.loaded.maps), "guest": offer.guest, "efforts": offer.efforts}
            for name, offer in self.site.offers.items()
        }
        return {
            "layout": described(self.layout),
            "models": abilities,
            "glossary": GLOSSARY,
            "uploadBytes": self.site.limits.upload_bytes,
            "device": device_in_words(pick_device(self.site.device)),
        }

    def state(self, visitor: Visitor, values: Any) -> State:
        if not isinstance(values, Mapping):
            raise SettingError("the page is out of date; reload it")
        return State(self.site, visitor, self.controls, values)

    def made(self, id: str, state: State) -> Generator[Any, None, Any]:
        """A panel's value. On the way come its progress, and versions of it that are right but not yet whole."""
        if not (panel := self.panels.get(str(id))) or not panel.make:
            raise SettingError("the page is out of date; reload it")
        value = panel.make(state)
        return (yield from value) if isinstance(value, Generator) else value

    def whole(self, id: str, state: State) -> Any:
        deque(loop := TaskLoop(self.made(id, state)), maxlen=0)
        return loop.result

    def draw(self, visitor: Visitor, values: Any, ids: Sequence[str]) -> Iterator[dict[str, Any]]:
        """The lines of an answer. The work goes on only for as long as someone takes them."""
        for id in ids:
            state, due = self.state(visitor, values), 0.0
            try:
                for event in (loop := TaskLoop(self.made(id, state))):
                    if isinstance(event, Progress):
                        yield {"done": event.done, "stage": event.stage}
                    elif time.monotonic() > due:
                        yield {"panel": id, "from": state.read, "value": widgets.for_browser(event), "partial": True}
                        due = time.monotonic() + PARTIAL_SECONDS
                yield {"panel": id, "from": state.read, "value": widgets.for_browser(loop.result)}
            except SRError as error:
                yield {"panel": id, "from": state.read, "error": str(error)}
            except Exception:  # a bug, which must not leave the visitor waiting
                traceback.print_exc()
                yield {"panel": id, "from": state.read, "error": "something went wrong on the server"}
