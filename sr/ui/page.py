"""The whole page: its layout, and the making of its panels."""

import time
import traceback
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from sr.errors import SettingError, SRError
from sr.inference.progress import Progress, TaskLoop
from sr.models.devices import device_name, pick_device
from sr.models.downloads import DownloadError
from sr.ui import lab, upscale, widgets
from sr.ui.cache import as_task
from sr.ui.glossary import GLOSSARY
from sr.ui.layout import Control, Group, Option, Panel, to_json, walk
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.visitors import Visitor

TABS = Option("lab", "Lab"), Option("upscale", "Upscale")
OUT_OF_DATE = "the page is out of date; reload it"
SERVER_BUG = "something went wrong on the server"
PARTIAL_SECONDS = 0.25  # between two versions of a panel that is still filling
LONGEST_BETWEEN_CALLS = 60  # seconds; an open tab calls this often, so that its files are kept


class Page:
    def __init__(self, site: Site) -> None:
        self.site = site
        tabs = Control("tab", "lab", "tabs", "Tabs", options=TABS)
        masthead = Group("masthead", [Panel("brand", "brand"), tabs, Panel("share", "share")])
        self.layout = Group("page", [masthead, Panel("messages", "messages"), lab.layout(site), upscale.layout(site)])
        controls = [node for node in walk(self.layout) if isinstance(node, Control)]
        panels = [node for node in walk(self.layout) if isinstance(node, Panel)]
        # Views may show the very same control, but no two different ones may share a key.
        controls = list({id(control): control for control in controls}.values())
        _check_unique("key", [control.key for control in controls])
        _check_unique("name in links", [control.link or control.key for control in controls])
        _check_unique("panel", [panel.id for panel in panels])
        self.controls = {control.key: control for control in controls}
        self.panels = {panel.id: panel for panel in panels if panel.make}

    def describe(self) -> dict[str, Any]:
        """Describe the page for the browser, which builds it."""
        return {
            "layout": to_json(self.layout),
            "modes": {name: served.modes for name, served in self.site.models.items()},
            "glossary": GLOSSARY,
            "uploadBytes": self.site.limits.files.upload_bytes,
            "device": device_name(pick_device(self.site.device)),
            "keepAliveSeconds": min(LONGEST_BETWEEN_CALLS, self.site.store.lifetime / 4),
        }

    def state(self, visitor: Visitor, values: Any) -> State:
        if not isinstance(values, Mapping):
            raise SettingError(OUT_OF_DATE)
        return State(self.site, visitor, self.controls, values)

    def panel_task(self, id: str, state: State) -> Generator[Any, None, Any]:
        """Make a panel's value. On the way, yield its progress, and versions of it that are right but not yet whole."""
        panel = self.panels.get(str(id))
        if panel is None or panel.make is None:
            raise SettingError(OUT_OF_DATE)
        return (yield from as_task(panel.make(state)))

    def draw(self, visitor: Visitor, values: Any, ids: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Yield the lines of an answer. The work goes on only for as long as someone takes them."""
        for id in ids:
            state = self.state(visitor, values)
            try:
                yield from self._draw_panel(id, state)
            except SRError as error:
                message = self.site.without_paths(str(error))
                yield {"panel": id, "from": state.read, "error": message, "retry": isinstance(error, DownloadError)}
            except Exception:  # a bug, which must not leave the visitor waiting
                traceback.print_exc()
                yield {"panel": id, "from": state.read, "error": SERVER_BUG, "retry": True}

    def _draw_panel(self, id: str, state: State) -> Iterator[dict[str, Any]]:
        next_partial = 0.0
        loop = TaskLoop(self.panel_task(id, state))
        for event in loop:
            if isinstance(event, Progress):
                yield {"done": event.done, "stage": event.stage}
            elif time.monotonic() > next_partial:
                yield {"panel": id, "from": state.read, "value": widgets.for_browser(event), "partial": True}
                next_partial = time.monotonic() + PARTIAL_SECONDS
        yield {"panel": id, "from": state.read, "value": widgets.for_browser(loop.result)}


def _check_unique(what: str, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise ValueError(f"the page declares the {what} {name!r} twice")
