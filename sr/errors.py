"""Errors that the user can put right. Each message is one line, fit to show as it is."""

from numbers import Integral, Real

RESEARCH_EXTRA = "the extra `research`: run `pip install '.[research]'` in SR Lab's folder"
LONGEST_QUOTE = 200  # characters of someone else's message


class SRError(ValueError):
    """The base of all errors that come from the input, and not from a bug."""


class PictureError(SRError):
    """A picture cannot be read, made or written."""


class ModelError(SRError):
    """A model cannot be found or loaded, or lacks the part that was asked for."""


class SettingError(SRError):
    """A value is outside its range, or two settings do not go together."""


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse anything but a number from `low` to `high`. NaN is outside every range."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    # Compared as it is, because a huge integer cannot be converted to a float.
    if is_number and low <= value <= high:  # type: ignore[operator]
        return
    kind = "whole number" if whole else "number"
    is_huge = isinstance(value, int) and value.bit_length() > 64
    given = "a number that long" if is_huge else shorten(repr(value), 40)
    raise SettingError(f"{name} must be a {kind} from {low:.10g} to {high:.10g}, not {given}")


def one_line(error: BaseException) -> str:
    """Return the first line of another library's exception, short enough to quote in one of our messages."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return shorten(lines[0], LONGEST_QUOTE) if lines else type(error).__name__


def shorten(text: str, longest: int) -> str:
    """Cut the middle out of a long text. Both ends stay, because a message often ends with its cause."""
    if len(text) <= longest:
        return text
    kept = (longest - 1) // 2
    return f"{text[:kept]}…{text[-kept:]}"
