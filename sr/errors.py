"""What can go wrong that the user can put right. Each message is one line, fit to show as it is."""

from numbers import Integral, Real

RESEARCH_EXTRA = "the extra `research`: run `pip install '.[research]'` in SR Lab's folder"


class SRError(ValueError):
    """The base of all errors that are the input's fault and not the program's."""


class PictureError(SRError):
    """A picture cannot be read, made or written."""


class ModelError(SRError):
    """A model cannot be found or loaded, or lacks the part that was asked for."""


class SettingError(SRError):
    """A value is outside its range, or two settings do not go together."""


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse anything but a number from `low` to `high`; NaN is outside every range."""
    kind = Integral if whole else Real
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= float(value) <= high:
        number = "whole number" if whole else "number"
        raise SettingError(f"{name} must be a {number} from {low:.10g} to {high:.10g}, not {value!r}")


def one_line(error: BaseException) -> str:
    """What someone else's exception says, cut to fit one of our messages."""
    return next(filter(None, map(str.strip, str(error).splitlines())), type(error).__name__)[:200]
