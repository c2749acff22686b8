"""The base class of our networks, and the record of what one was trained on."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from sr.errors import check_range
from sr.imaging.pixels import to_subpixels


@dataclass(frozen=True)
class TrainingRange:
    """The degradations that a network was trained on."""

    sigma: float = 0.0  # the widest blur, in pixels of the truth
    noise: float = 0.0  # the strongest, on the 0–255 scale
    jpeg: int | None = None  # the lowest quality; None if it saw no JPEG
    resamplers: tuple[str, ...] = ("bicubic",)  # names in `FILTERS`; none if it was trained on real pairs

    def __post_init__(self) -> None:
        check_range("sigma", self.sigma, 0, 255)
        check_range("noise", self.noise, 0, 255)
        check_range("jpeg", self.jpeg or 0, 0, 255)

    def __str__(self) -> str:
        if not self.resamplers:
            return "real pairs"
        parts = []
        if self.sigma:
            parts.append(f"blur up to σ {self.sigma:g}")
        if self.noise:
            parts.append(f"noise up to {self.noise:g}")
        if self.jpeg:
            parts.append(f"JPEG from quality {self.jpeg}")
        return ", ".join(parts) or "clean pictures"


class Network(nn.Module):
    """Enlarges RGB (N, 3, H, W) in [0, 1] by `scale`. The defaults suit a plain convolutional network."""

    align = 1  # a tile must start on a multiple of this
    context = 16  # how many input pixels around a tile change its result
    early_stop: int | None = None  # the `stop` argument that makes a call faster and a little softer
    changes_chroma = True
    trained_on: TrainingRange | None = None  # known once it is loaded from a checkpoint

    def __init__(self, settings: Any) -> None:
        """`settings` is a frozen dataclass with a `scale`. A checkpoint stores it."""
        super().__init__()
        self.settings = settings
        self.scale: int = settings.scale

    @property
    def switches(self) -> dict[str, frozenset[Hashable]]:
        """Map each word that `--off` takes to the parts that it disables, as the `off` argument of a call has them."""
        return {}

    def forward_subpixels(self, image: Tensor, **arguments: Any) -> Tensor:
        """Return the result in the sub-pixel layout (N, H, W, scale, scale, 3). Override this where that is faster."""
        return to_subpixels(self(image, **arguments), self.scale)
