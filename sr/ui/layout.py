"""The page as a description: controls that set its one state, panels that are made from that, and groups of both."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sr.errors import SettingError, check_range, shorten

Condition = Mapping[str, Any]
"""Holds when each key of the state has that value, or any value but v for `{"not": v}`.

A key such as `@anchor` asks whether the Upscale tab's model has that mode.
"""
LONGEST_VALUE = 10**5  # characters


@dataclass(frozen=True)
class Option:
    value: Any
    label: str
    group: str = ""
    when: Condition = field(default_factory=dict)  # otherwise it cannot be chosen


@dataclass(frozen=True)
class Rule:
    """When its control changes, and `when` then holds, these other keys are set too."""

    sets: Mapping[str, Any]
    when: Condition
    on_open: bool = False  # whether it also applies when the page is opened from a link


@dataclass(frozen=True)
class Control:
    """One key of the state. Without a `kind` it has no element of its own, and widgets set it."""

    key: str
    default: Any
    kind: Literal["", "slider", "number", "menu", "check", "checks", "text", "tabs"] = ""
    label: str = ""
    span: tuple[float, float, float] | None = None  # the least, the most and the step; an int step takes only ints
    options: Sequence[Option] = ()
    pattern: str = ""  # a regular expression that a text must match, in the syntax that JavaScript shares
    when: Condition = field(default_factory=dict)  # otherwise it is disabled
    hint: str = ""  # shown in a box that is empty
    rules: Sequence[Rule] = ()
    link: str = ""  # its name in the page's address, if that is not its key
    cyclic: bool = False  # a number past its span wraps around, as an angle does
    private: bool = False  # it means nothing to another visitor, so it stays out of the address
    quiet: bool = False  # it changes no panel, and is no step for Back

    def check(self, value: Any) -> Any:
        """Refuse a value that this control could not have. A list comes back as a tuple, which can be hashed."""
        if value is None and self.default is None:
            return None
        if self.span:
            check_range(self.key, value, self.span[0], self.span[1], whole=isinstance(self.span[2], int))
            return value
        if type(value) is not type(self.default) or len(str(value)) > LONGEST_VALUE:
            raise SettingError(f"{self.key} has a value of the wrong kind")
        if self.pattern and not re.fullmatch(self.pattern, value):
            raise SettingError(f"{self.key} must be written like {self.hint}")
        allowed = [option.value for option in self.options]
        items = value if isinstance(value, list) else [value]
        if allowed and not all(item in allowed for item in items):
            raise SettingError(f"{self.key} must be one of its choices, not {shorten(repr(value), 60)}")
        return tuple(map(str, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Panel:
    id: str
    widget: str  # its name in `widgets/app.js`; "hidden" is never shown, but widgets can ask for its value
    make: Callable[[Any], Any] | None = None  # from a `State` to its value, or to a task that returns that
    data: Any = None  # what the widget needs whatever the state


@dataclass(frozen=True)
class Group:
    style: str  # its CSS classes
    children: Sequence["Node"]
    when: Condition = field(default_factory=dict)  # otherwise it is hidden
    summary: str = ""  # if given, the group is folded away under these words


@dataclass(frozen=True)
class Text:
    text: str  # it may hold links to arXiv, as [words](address)
    tag: str = "p"


@dataclass(frozen=True)
class Button:
    """Sets some keys, and looks pressed while they have those values."""

    label: str
    sets: Mapping[str, Any]
    when: Condition = field(default_factory=dict)  # otherwise it is hidden


Node = Control | Panel | Group | Text | Button


def slider(key: str, label: str, default: float, span: tuple[float, float, float], **more: Any) -> Control:
    return Control(key, default, "slider", label, span, **more)


def menu(key: str, label: str, default: Any, options: Sequence[Option], **more: Any) -> Control:
    return Control(key, default, "menu", label, options=options, **more)


def checks(key: str, label: str, default: list[str], options: Sequence[Option], **more: Any) -> Control:
    return Control(key, default, "checks", label, options=options, **more)


def check(key: str, label: str, default: bool = False, **more: Any) -> Control:
    return Control(key, default, "check", label, **more)


def fraction(key: str, default: float | None = 0.5, **more: Any) -> Control:
    """Declare a place in a picture, from 0 to 1 along one axis."""
    return Control(key, default, span=(0, 1, 0.0001), **more)


def fields(*nodes: Node, **more: Any) -> Group:
    """Put controls in a row that wraps."""
    return Group("fields", nodes, **more)


def stack(*nodes: Node, **more: Any) -> Group:
    return Group("stack", nodes, **more)


def side_by_side(left: Sequence[Node], right: Sequence[Node], style: str = "") -> Group:
    """Put two stacks side by side where there is room. The style "wide-left" or "wide-right" favours one."""
    return Group(f"pair {style}", [stack(*left), stack(*right)])


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all that lie inside it."""
    yield node
    if isinstance(node, Group):
        for child in node.children:
            yield from walk(child)


def to_json(node: Node | Option | Rule) -> dict[str, Any]:
    """Describe a node for the browser."""
    description = {"type": type(node).__name__, **vars(node)}
    for name in ("children", "options", "rules"):
        if name in description:
            description[name] = [to_json(item) for item in description[name]]
    if isinstance(node, Panel):
        description["served"] = description.pop("make") is not None
    if isinstance(node, Control):
        description["link"] = node.link or node.key
        description["whole"] = node.span is not None and isinstance(node.span[2], int)
    return description
