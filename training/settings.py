"""Treat a recipe as one flat list of settings, which is how `--set` and a saved run name them."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from difflib import get_close_matches
from typing import Any, get_args, get_type_hints

from sr.errors import SettingError


def flatten(settings: Any) -> dict[str, Any]:
    """Return the fields of a dataclass and of the dataclasses inside it. No two may share a name."""
    flat: dict[str, Any] = {}
    for name, value in vars(settings).items():
        if is_dataclass(value):
            flat |= flatten(value)
        else:
            flat[name] = value
    return flat


def default_values(settings: Any) -> dict[str, Any]:
    """Return the default of every setting, which is how training behaved before that setting existed."""
    flat: dict[str, Any] = {}
    for field in fields(settings):
        value = getattr(settings, field.name)
        if is_dataclass(value):
            flat |= default_values(value)
        else:
            flat[field.name] = field.default
    return flat


def override[T](settings: T, assignments: Iterable[str]) -> T:
    """Apply each `key=value` to a copy of `settings`. All apply at once, so that only their combination is checked."""
    known = flatten(settings)
    texts = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise SettingError(f"--set takes key=value, not {assignment!r}")
        if key not in known:
            close = get_close_matches(key, known, n=1)
            hint = f"did you mean {close[0]}?" if close else f"it has {', '.join(known)}"
            raise SettingError(f"this recipe has no setting {key!r}; {hint}")
        texts[key] = text
    return _replace_fields(settings, texts)


def _replace_fields(settings: Any, texts: dict[str, str]) -> Any:
    types = get_type_hints(type(settings))
    changes = {}
    for name, value in vars(settings).items():
        if is_dataclass(value):
            changes[name] = _replace_fields(value, texts)
        elif name in texts:
            changes[name] = _parse_value(name, texts[name], types[name])
    return replace(settings, **changes)


def _parse_value(name: str, text: str, value_type: Any) -> Any:
    """Parse the text of a setting whose type is bool, a Literal of words, int, float or str."""
    choices = {"true": True, "false": False} if value_type is bool else {word: word for word in get_args(value_type)}
    if choices:
        if text.lower() not in choices:
            raise SettingError(f"{name} must be one of {', '.join(choices)}, not {text!r}")
        return choices[text.lower()]
    try:
        return value_type(text)
    except ValueError:
        expected = "a whole number" if value_type is int else "a number"
        raise SettingError(f"{name} must be {expected}, not {text!r}") from None
