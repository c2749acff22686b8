"""How to upscale: the one description that the page, the command line and Python all fill in."""

from collections.abc import Sequence
from dataclasses import dataclass

from sr.catalogue import DEFAULT_MODEL
from sr.errors import PictureError, SettingError, check_range
from sr.files.limits import Size

LARGEST_SCALE = 8


@dataclass(frozen=True)
class Options:
    """See `sr.upscale` for what each one means."""

    model: str = DEFAULT_MODEL
    scale: float | None = None
    width: int | None = None
    off: str = ""
    fast: bool = False
    ensemble: bool = False
    adapt: bool = False
    device: str | None = None
    precision: str = "auto"
    tile: int | None = None

    def __post_init__(self) -> None:
        if self.scale is not None and self.width is not None:
            raise SettingError("give a scale or a width, not both")
        if self.scale is not None:
            check_range("scale", self.scale, 1, LARGEST_SCALE)
        if self.width is not None:
            check_range("width", self.width, 1, 2**30, whole=True)
        if self.tile is not None:
            check_range("tile", self.tile, 8, 8192, whole=True)

    @property
    def factor(self) -> float:
        """The scale, where no width is given."""
        return self.scale or 4

    @property
    def tag(self) -> str:
        """What a result's name gains when it lies beside its input."""
        return f"w{self.width}" if self.width else f"x{self.factor:g}"

    def scale_for(self, name: str, size: Size) -> float:
        if self.width is None:
            return self.factor
        if not size[0] <= self.width <= LARGEST_SCALE * size[0]:
            raise PictureError(
                f"{name}: it is {size[0]} pixels wide, so the width must be from that to {LARGEST_SCALE * size[0]}"
            )
        return self.width / size[0]


def scaled(sizes: Sequence[Size], scale: float) -> list[Size]:
    return [(int(width * scale + 0.5), int(height * scale + 0.5)) for width, height in sizes]
