"""A recipe as one flat list of settings, which is how `--set` and a saved run name them."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from difflib import get_close_matches
from typing import Any, TypeVar, get_args, get_type_hints

from sr.errors import SettingError

T = TypeVar("T")
WORDS = {"true": True, "false": False}


def flattened(settings: Any) -> dict[str, Any]:
    """Every setting of a dataclass and of those inside it. No two share a name."""
    flat: dict[str, Any] = {}
    for name, value in vars(settings).items():
        flat |= flattened(value) if is_dataclass(value) else {name: value}
    return flat


def defaults(settings: Any) -> dict[str, Any]:
    """What every setting is when no recipe gives it, which is how things were before it existed."""
    flat: dict[str, Any] = {}
    for field in fields(settings):
        flat |= defaults(value) if is_dataclass(value := getattr(settings, field.name)) else {field.name: field.default}
    return flat


def overridden(settings: T, assignments: Iterable[str]) -> T:
    """`settings` after each `key=value`. All change at once, so that two which depend on each other can."""
    known, texts = flattened(settings), {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise SettingError(f"--set takes key=value, not {assignment!r}")
        if key not in known:
            close = get_close_matches(key, known, n=1)
            hint = f"did you mean {close[0]}?" if close else f"it has {', '.join(known)}"
            raise SettingError(f"this recipe has no setting {key!r}; {hint}")
        texts[key] = text
    return _replaced(settings, texts)


def _replaced(settings: Any, texts: dict[str, str]) -> Any:
    kinds, changes = get_type_hints(type(settings)), {}
    for name, value in vars(settings).items():
        if is_dataclass(value):
            changes[name] = _replaced(value, texts)
        elif name in texts:
            changes[name] = _parsed(name, texts[name], kinds[name])
    return replace(settings, **changes)


def _parsed(name: str, text: str, kind: Any) -> Any:
    if choices := WORDS if kind is bool else {word: word for word in get_args(kind)}:
        if text.lower() not in choices:
            raise SettingError(f"{name} must be one of {', '.join(choices)}, not {text!r}")
        return choices[text.lower()]
    try:
        return kind(text)
    except ValueError:
        raise SettingError(f"{name} must be a {'whole ' * (kind is int)}number, not {text!r}") from None
