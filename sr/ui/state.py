"""The browser's state as one panel sees it. What the panel reads of it is all that can make the panel out of date."""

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
    read: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        self.read[key] = self.values.get(key, self.controls[key].default)
        return self.controls[key].checked(self.read[key])
