"""The options of an upscale, each declared once.

The command's flags, the API's inputs, the page's controls, a result's label and its fingerprint are all made from the
fields of `Options`. This module does not import torch, so that `sr --help` is quick.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal

from sr.catalogue import DEFAULT_MODEL, MODEL_HELP
from sr.errors import PictureError, SettingError, check_range
from sr.words import size_text

if TYPE_CHECKING:
    import torch

    from sr.models import Model

DEFAULT_SCALE = 4
LARGEST_SCALE = 8
LONGEST_SIDE = 2**30
LARGEST_TILE = 8192
STRONGEST_WARP = 2


@dataclass(frozen=True)
class OptionInfo:
    """How one option is checked and offered."""

    kind: type  # bool, int, float or str
    help: str  # for --help and the API
    limits: tuple[float, float] | None = None
    changes_pixels: bool = True  # if so, it is part of a result's fingerprint
    in_command: bool = True
    # Where the page shows it. The page's options are also the API's; a mode is one of the API's `effort` words.
    section: Literal["size", "main", "more", "mode"] | None = None
    label: str = ""  # beside its control on the page
    step: float | None = None  # of its slider; without one, a number is typed
    phrase: str = ""  # how a result's label names it, with {} for the value


def option(default: Any, kind: type, help: str, **info: Any) -> Any:
    """Declare a field of `Options`. The arguments after the default are those of `OptionInfo`."""
    return field(default=default, metadata={"info": OptionInfo(kind, help, **info)})


@dataclass(frozen=True)
class Options:
    """How to upscale. New fields go last among the page's, since the API takes its values in this order."""

    # The weights' own fingerprint stands for the model, and each picture's real scale for the sizes.
    model: str | Model = option(DEFAULT_MODEL, str, MODEL_HELP, changes_pixels=False)
    scale: float | None = option(
        None,
        float,
        f"How many times larger the result is, from 1 to {LARGEST_SCALE}. The default is {DEFAULT_SCALE}.",
        limits=(1, LARGEST_SCALE),
        changes_pixels=False,
        section="size",
        label="Scale",
        step=0.25,
    )
    denoise: float = option(
        1.0,
        float,
        "How much noise to remove, from 0 to 1. Lower values give film grain and faint stars back. "
        "0 also keeps a picture's own focus.",
        limits=(0, 1),
        section="main",
        label="Remove noise",
        step=0.05,
        phrase="denoise {:g}",
    )
    wrap: bool = option(
        False,
        bool,
        "Continue each edge with the opposite one, so that a texture still tiles.",
        section="more",
        label="It is a texture that must still tile",
        phrase="wrapped edges",
    )
    quality: int | None = option(
        None,
        int,
        "The quality of a JPEG, WebP, AVIF or JPEG XL result, from 1 to 100.",
        limits=(1, 100),
        section="more",
        label="File quality, 1 to 100",
        phrase="quality {}",
    )
    width: int | None = option(
        None,
        int,
        "The result's width in pixels, in place of a scale.",
        limits=(1, LONGEST_SIDE),
        changes_pixels=False,
        section="size",
        label="Or width, px",
    )
    deblur: float = option(
        1.0,
        float,
        "For a picture that is out of focus or was enlarged before, from 1 to 4. The picture is first shrunk by this "
        "much, and then enlarged that much more.",
        limits=(1, 4),
        section="main",
        label="Deblur",
        step=0.25,
        phrase="deblur {:g}",
    )
    height: int | None = option(
        None,
        int,
        "The result's height in pixels, in place of a scale. With a width too, the result fits inside that box.",
        limits=(1, LONGEST_SIDE),
        changes_pixels=False,
        section="size",
        label="Or height, px",
    )
    fast: bool = option(
        False,
        bool,
        "Use quick in place of the default model. With schn-nf or schn-an, run five of the eight modules.",
        section="mode",
    )
    ensemble: bool = option(
        False,
        bool,
        "Average the results of eight flips and turns. This is slightly better, and takes eight times as long.",
        section="mode",
        label="Slightly better, in 8 times as long (ensemble)",
    )
    adapt: bool = option(
        False,
        bool,
        "First fine-tune a copy of the model on each picture, if the picture is clean enough to learn from.",
        section="mode",
        label="Learn from each clean picture first (adapt)",
    )
    anchor: bool = option(
        False,
        bool,
        "Take the coarse shapes and colours from quick. This keeps a model that invents detail closer to the truth.",
        section="mode",
        label="Stay closer to the original (anchor)",
    )
    off: str = option(
        "",
        str,
        "Parts of the network to switch off. SCHN takes 1, 2, all, or maps such as 3.1,5.2. "
        "FreqNet takes spatial or frequency.",
    )
    device: str | torch.device | None = option(
        None, str, "Where to run: cpu, mps, cuda or cuda:N. The default is the fastest there is.", changes_pixels=False
    )
    precision: str = option("auto", str, "auto uses the fastest number format that the device has. fp32 uses float32.")
    tile: int | None = option(
        None,
        int,
        "The side of a tile, in input pixels.",
        limits=(8, LARGEST_TILE),
        changes_pixels=False,
        in_command=False,
    )

    # The rest are set by the library, and not by users.
    raw: bool = option(False, bool, "Leave the network's result uncorrected, as scores need it.", in_command=False)
    warp: float = option(1.0, float, "The strength of SCHN's warp.", limits=(0, STRONGEST_WARP), in_command=False)
    title: str = option("", str, "The name to show for the model.", changes_pixels=False, in_command=False)
    revision: str = option(
        "", str, "A fingerprint of the model's file, for keys of caches.", changes_pixels=False, in_command=False
    )

    def __post_init__(self) -> None:
        if self.scale is not None and self.has_target_size:
            raise SettingError("give either a scale or a size in pixels, not both")
        for name, default, info in declared_options():
            value = getattr(self, name)
            is_unset = value is None and default is None
            if info.limits and not is_unset:
                check_range(name, value, *info.limits, whole=info.kind is int)

    @property
    def has_target_size(self) -> bool:
        return self.width is not None or self.height is not None

    @property
    def nominal_scale(self) -> float:
        """The scale that was asked for, or the default one if a size in pixels was."""
        return self.scale or DEFAULT_SCALE

    @property
    def name_ending(self) -> str:
        """What a result's name gains when it lies beside its input."""
        if self.width and self.height:
            return f"{self.width}x{self.height}"
        if self.width:
            return f"w{self.width}"
        if self.height:
            return f"h{self.height}"
        return f"x{self.nominal_scale:g}"

    @property
    def modes(self) -> tuple[str, ...]:
        """The names of the modes that are on."""
        return tuple(name for name in MODES if getattr(self, name))

    def wanted_scale(self, size: Sequence[int]) -> float:
        """Return the scale that the options come to for a picture of this width and height."""
        scales = [wanted / side for wanted, side in zip((self.width, self.height), size, strict=True) if wanted]
        return min(scales, default=self.nominal_scale)

    def at_scale(self, scale: float, **changes: Any) -> Options:
        """Return the options with this scale in place of any size."""
        sizes: dict[str, Any] = {name: None for name, _, info in declared_options() if info.section == "size"}
        sizes["scale"] = scale
        return replace(self, **(sizes | changes))

    def scale_for(self, name: str, size: Sequence[int]) -> float:
        """Return the scale for the picture `name` of this width and height, or refuse a size that is out of reach."""
        scale = self.wanted_scale(size)
        if not 1 <= scale <= LARGEST_SCALE:
            largest = [LARGEST_SCALE * side for side in size]
            raise PictureError(
                f"{name}: it is {size_text(size)} pixels, so its result must be from that size to {size_text(largest)}"
            )
        return scale

    def changed(self) -> Iterator[tuple[str, Any, OptionInfo]]:
        """Yield the name, value and declaration of each option that is not at its default."""
        for name, default, info in declared_options():
            value = getattr(self, name)
            if value != default:
                yield name, value, info

    def pixel_settings(self) -> dict[str, Any]:
        """Return what a fingerprint holds. Defaults are left out, so a new option changes no earlier fingerprint."""
        return {name: info.kind(value) for name, value, info in self.changed() if info.changes_pixels}

    def phrases(self) -> tuple[str, ...]:
        """Name the settings that a result's label mentions, such as "denoise 0.5"."""
        return tuple(info.phrase.format(value) for _, value, info in self.changed() if info.phrase)


def declared_options() -> list[tuple[str, Any, OptionInfo]]:
    """Return the name, default and declaration of each option, in order."""
    return [(each.name, each.default, each.metadata["info"]) for each in fields(Options)]


MODES = tuple(name for name, _, info in declared_options() if info.section == "mode")


def scaled_sizes(sizes: Sequence[tuple[int, int]], scale: float) -> list[tuple[int, int]]:
    """Multiply each width and height by `scale`, and round halves up."""
    return [(int(width * scale + 0.5), int(height * scale + 0.5)) for width, height in sizes]
