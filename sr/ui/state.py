"""The browser's state as one panel sees it. Only the keys that the panel reads can make it out of date."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sr.ui.layout import Control
from sr.ui.site import Site
from sr.ui.visitors import Visitor


@dataclass(frozen=True)
class State:
    site: Site
    visitor: Visitor
    controls: Mapping[str, Control]
    values: Mapping[str, Any]
    read: dict[str, Any] = field(default_factory=dict)  # the keys that were asked for, with their values

    def __getitem__(self, key: str) -> Any:
        control = self.controls[key]
        self.read[key] = self.values.get(key, control.default)
        return control.check(self.read[key])
