"""How to upscale: the one description that the page, the command line and Python all fill in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from sr.catalogue import DEFAULT_MODEL, QUICK_MODEL
from sr.errors import ModelError, PictureError, SettingError, check_range
from sr.files.pixels import Size
from sr.models import Model, open_model

LARGEST_SCALE = 8


@dataclass(frozen=True)
class Options:
    """See `sr.upscale` for what each one means."""

    model: str | Model = DEFAULT_MODEL
    scale: float | None = None
    width: int | None = None
    off: str = ""
    fast: bool = False
    ensemble: bool = False
    adapt: bool = False
    device: str | torch.device | None = None
    precision: str = "auto"
    tile: int | None = None
    anchor: bool = False
    denoise: float = 1.0
    wrap: bool = False
    quality: int | None = None
    raw: bool = False  # the network as it is, for study and scores: with no limit on its chroma
    revision: str = ""  # of the model's file, where options are the key of a remembered result

    def __post_init__(self) -> None:
        if self.scale is not None and self.width is not None:
            raise SettingError("give a scale or a width, not both")
        check_range("denoise", self.denoise, 0, 1)
        if self.scale is not None:
            check_range("scale", self.scale, 1, LARGEST_SCALE)
        for name, low, high in (("width", 1, 2**30), ("tile", 8, 8192), ("quality", 1, 100)):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), low, high, whole=True)

    @property
    def factor(self) -> float:
        """The scale, where no width is given."""
        return self.scale or 4

    @property
    def tag(self) -> str:
        """What a result's name gains when it lies beside its input."""
        return f"w{self.width}" if self.width else f"x{self.factor:g}"

    @property
    def one_cpu_pass(self) -> bool:
        """Whether a small picture takes one short pass, on the CPU."""
        return not (self.ensemble or self.adapt) and self.open(self.factor)[0].device.type == "cpu"

    def scale_for(self, name: str, size: Size) -> float:
        if self.width is None:
            return self.factor
        if not size[0] <= self.width <= LARGEST_SCALE * size[0]:
            raise PictureError(
                f"{name}: it is {size[0]} pixels wide, so the width must be from that to {LARGEST_SCALE * size[0]}"
            )
        return self.width / size[0]

    def open(self, scale: float) -> tuple[Model, dict[str, Any]]:
        """The model, and what each call asks of it. An option that it cannot honour is refused."""
        wanted = QUICK_MODEL if self.fast and self.model == DEFAULT_MODEL and not self.off else self.model
        model = open_model(wanted, scale, self.device, self.precision)
        arguments: dict[str, Any] = {"off": off} if (off := model.switched_off(self.off)) else {}
        if self.fast and wanted != QUICK_MODEL:
            if model.early_stop is None:
                raise ModelError(f"{model.title} has no fast mode; {QUICK_MODEL} is the fast model")
            arguments["stop"] = model.early_stop
        if self.adapt and not model.can_adapt:
            raise ModelError(f"{model.title} cannot adapt to a picture; only SR Lab's own networks can")
        return model, arguments


def scaled(sizes: Sequence[Size], scale: float) -> list[Size]:
    return [(int(width * scale + 0.5), int(height * scale + 0.5)) for width, height in sizes]
