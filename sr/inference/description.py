"""What was really computed. Titles, captions, table rows and file names are made from this, never from controls."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from sr.files import Picture
from sr.words import listed, size_text

if TYPE_CHECKING:
    from sr.inference.degrade import Degradation


class Box(NamedTuple):
    """A rectangle of pixels."""

    left: int
    top: int
    width: int
    height: int

    def __str__(self) -> str:
        return f"{size_text((self.width, self.height))} at ({self.left}, {self.top})"

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its rows and columns, to index an array with."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


@dataclass(frozen=True)
class InputDescription:
    """Where a model's input came from."""

    picture: str = ""
    crop: Box | None = None  # in pixels of that picture; None for all of it
    degradation: Degradation | None = None  # None if the picture was given as it is

    def __str__(self) -> str:
        place = f"{self.picture}, {self.crop}" if self.crop else self.picture
        return f"{place}: {self.degradation or 'taken as it is'}"


@dataclass(frozen=True)
class Description:
    """How one result was made."""

    model: str  # the name of the one that ran, or of the file if the result was made elsewhere
    scale: float
    native_scale: int | None = None  # the network's own; None for a filter, and for a result from elsewhere
    is_filter: bool = False
    modes: tuple[str, ...] = ()  # those that took effect
    off: tuple[str, ...] = ()  # the words of the switches
    warp: float = 1.0
    settings: tuple[str, ...] = ()  # further options in words, such as "denoise 0.5"
    tiled: bool = False
    input: InputDescription | None = None

    @property
    def name(self) -> str:
        """The model with its modes, such as "photo + ensemble"."""
        return " + ".join([self.model, *self.modes])

    @property
    def changes(self) -> str:
        """What was done to the network, such as "without 3.1, at warp 0.5". It is empty for the intact one."""
        changes = []
        if self.off:
            changes.append(f"without {listed(self.off)}" if len(self.off) < 5 else f"without {len(self.off)} maps")
        if self.warp != 1:
            changes.append(f"at warp {self.warp:g}")
        return ", ".join(changes)

    @property
    def label(self) -> str:
        """The name with the changes, such as "schn-nf without 3.1"."""
        return f"{self.name} {self.changes}".strip()

    @property
    def resampling(self) -> str:
        """How the network's result reached the scale, such as "run at ×4 and shrunk to ×2", or else ""."""
        if self.native_scale in (None, self.scale):
            return ""
        verb = "shrunk" if self.native_scale > self.scale else "stretched"
        return f"run at ×{self.native_scale} and {verb} to ×{self.scale:.3g}"

    @property
    def file_stem(self) -> str:
        """The label and the scale, in a form that suits a file's name."""
        return slug(f"{self.label} x{self.scale:.3g}")

    def __str__(self) -> str:
        return ", ".join([f"×{self.scale:.3g} with {self.label}", *self.settings])


class Output(NamedTuple):
    """A picture that a task made, with its description if a model made it."""

    picture: Picture
    description: Description | None = None


def slug(text: str) -> str:
    """Join the words of `text` with hyphens."""
    return re.sub(r"[^\w.]+", "-", text).strip("-.")
