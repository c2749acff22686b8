"""The page as a description: controls that set its one state, panels that are made from it, and groups of both."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sr.errors import SettingError, check_range

Condition = Mapping[str, Any]
"""Holds when each key of the state has that value, or any but `{"not": value}`. `@maps` is the chosen model's."""


@dataclass(frozen=True)
class Option:
    value: Any
    label: str
    group: str = ""
    when: Condition = field(default_factory=dict)  # otherwise it cannot be chosen


@dataclass(frozen=True)
class Control:
    """One key of the state. Without a `kind`, it is set by clicking on pictures."""

    key: str
    default: Any
    kind: str = ""  # slider, number, menu, check, checks or text
    label: str = ""
    span: tuple[float, float, float] | None = None  # the least, the most and the step
    options: Sequence[Option] = ()
    when: Condition = field(default_factory=dict)  # otherwise it is disabled
    hint: str = ""  # shown in a box that is empty
    also: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by its new value as JSON, what else changes
    cyclic: bool = False
    private: bool = False  # means nothing to another visitor, so it stays out of the address
    quiet: bool = False  # changes no panel, and is no step for Back

    def checked(self, value: Any) -> Any:
        """Values come from outside. A list comes back as a tuple, which can be remembered."""
        allowed = [option.value for option in self.options]
        if self.span and not (value is None and self.default is None):
            check_range(self.key, value, *self.span[:2], whole=isinstance(self.span[2], int))
        elif type(value) is not type(self.default) or len(str(value)) > 10**5:
            raise SettingError(f"{self.key} has a value of the wrong kind")
        elif allowed and not all(item in allowed for item in (value if isinstance(value, list) else [value])):
            raise SettingError(f"{self.key} must be one of its choices, not {value!r}")
        return tuple(map(str, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Panel:
    id: str
    widget: str  # its name in `widgets/app.js`
    make: Callable[[Any], Any] | None = None  # from a `State` to its value, or to a task that gives that
    data: Any = None  # what the widget needs whatever the state


@dataclass(frozen=True)
class Group:
    style: str  # its CSS classes
    children: Sequence["Node"]
    when: Condition = field(default_factory=dict)  # otherwise it is hidden
    summary: str = ""  # with this, it is folded away under it


@dataclass(frozen=True)
class Text:
    text: str  # may hold links, as [words](address)
    tag: str = "p"


Node = Control | Panel | Group | Text


def slider(key: str, label: str, default: float, *span: Any, **more: Any) -> Control:
    return Control(key, default, "slider", label, (span[0], span[1], span[2]), **more)


def menu(key: str, label: str, default: Any, options: Sequence[Option], **more: Any) -> Control:
    return Control(key, default, "checks" if isinstance(default, list) else "menu", label, options=options, **more)


def check(key: str, label: str, default: bool = False, **more: Any) -> Control:
    return Control(key, default, "check", label, **more)


def fields(*controls: Node, **more: Any) -> Group:
    return Group("fields", controls, **more)


def pair(left: Sequence[Node], right: Sequence[Node]) -> Group:
    """Side by side where there is room."""
    return Group("pair", [Group("stack", left), Group("stack", right)])


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children if isinstance(node, Group) else ():
        yield from walk(child)


def described(node: Node | Option) -> dict[str, Any]:
    """For the browser."""
    own = {name: value for name, value in vars(node).items() if name != "make"}
    own["type"] = type(node).__name__
    own |= {name: list(map(described, own[name])) for name in ("children", "options") if name in own}
    return own | ({"served": node.make is not None} if isinstance(node, Panel) else {})
