"""A loaded model: one object that says what it is and can do, so that no caller asks which it is."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.errors import ModelError, PictureError, SettingError, check_range, one_line
from sr.imaging.pixels import to_cells
from sr.models.devices import exclusive, is_out_of_memory
from sr.nets import Network


@dataclass(frozen=True)
class Coverage:
    """The degradations that a model was trained on."""

    sigma: float = 0.0  # the widest blur, in pixels of the truth
    noise: float = 0.0  # the strongest, on the 0–255 scale
    jpeg: int | None = None  # the lowest quality; None if it saw no JPEG
    resamplers: tuple[str, ...] = ("bicubic",)  # names in `FILTERS`

    def __post_init__(self) -> None:
        for name, value in (("sigma", self.sigma), ("noise", self.noise), ("jpeg", self.jpeg or 0)):
            check_range(name, value, 0, 255)

    def __str__(self) -> str:
        parts = [
            f"blur up to σ {self.sigma:g}" if self.sigma else "",
            f"noise up to {self.noise:g}" if self.noise else "",
            f"JPEG from quality {self.jpeg}" if self.jpeg else "",
        ]
        return ", ".join(filter(None, parts)) or "clean pictures"


@dataclass(frozen=True, eq=False)
class Model:
    """Shared between callers and threads, and so never changed."""

    title: str
    net: Callable[..., Tensor]  # from RGB (N, 3, H, W) in [0, 1] to the same, `scale` times as large
    scale: int
    device: torch.device
    fingerprint: str  # of the weights
    dtype: torch.dtype = torch.float32
    parameters: int | None = None  # None where it is unknown, as for `trained_on`
    trained_on: Coverage | None = None
    guest: bool = False  # someone else's: its reach is unknown, and its result gets none of our corrections

    context: int = 16  # how many input pixels around a tile it is shown
    align: int = 1  # tiles start on multiples of this; a guest's input is also padded to one
    smallest: int = 1  # a guest's input is padded to sides of at least this
    fixed: tuple[int, int] | None = None  # the one height and width that a guest takes
    resampler: str = "lanczos"  # from its own scale to any other
    copies_pixels: bool = False  # so that it takes any channels as they are

    switches: Mapping[str, frozenset[Hashable]] = field(default_factory=dict)  # these five: see `Network`
    maps: tuple[int, int] | None = None
    branches: tuple[str, ...] = ()
    early_stop: int | None = None
    changes_chroma: bool = False
    can_adapt: bool = False

    @property
    def is_baseline(self) -> bool:
        return self.parameters == 0 and not self.guest

    @contextmanager
    def running(self) -> Iterator[None]:
        """Set this thread up to run the network. A generator must not yield inside, as it may resume in another."""
        # What a guest's function caches in inference mode, its owner could no longer train with.
        precision = torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32)
        with exclusive(self.device), torch.inference_mode(not self.guest), torch.no_grad(), precision:
            yield

    def __call__(self, image: Tensor, **arguments: Any) -> Tensor:
        """Enlarge RGB `image` by the model's scale. The result is in float32, on CUDA or else the CPU."""
        with self.running():
            image = image.to(self.device)
            return self.checked(self._as_guest(image) if self.guest else self.net(image, **arguments))

    def cells(self, image: Tensor, **arguments: Any) -> Tensor:
        """The same result as cells (N, H, W, scale, scale, 3)."""
        if not isinstance(self.net, Network) or self.guest:
            return to_cells(self(image, **arguments), self.scale)
        with self.running():
            return self.checked(self.net.cells(image.to(self.device), **arguments))

    def checked(self, result: Tensor) -> Tensor:
        """A finite result in float32. It leaves MPS, where no work may go on outside `running`."""
        result = result.to("cpu" if result.is_mps else result.device, torch.float32)
        if not result.sum().isfinite():
            advice = "; try --precision fp32" * (self.dtype != torch.float32)
            raise PictureError(f"{self.title} gave a result that is not finite{advice}")
        return result

    def _as_guest(self, image: Tensor) -> Tensor:
        height, width = image.shape[2:]
        sides = self.fixed or [-(-max(side, self.smallest) // self.align) * self.align for side in (height, width)]
        # A copy in the usual layout, which the guest may view and change as it likes.
        padded = F.pad(image, (0, sides[1] - width, 0, sides[0] - height), mode="replicate").contiguous()
        try:
            result = self.net(padded)
        except Exception as error:  # someone else's code
            if is_out_of_memory(error):
                raise
            raise PictureError(f"{self.title} failed on {sides[1]} × {sides[0]} pixels: {one_line(error)}") from error
        expected = len(image), 3, sides[0] * self.scale, sides[1] * self.scale
        if not isinstance(result, Tensor) or result.shape != expected:
            got = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
            raise PictureError(f"{self.title} returned {got} for {tuple(padded.shape)}, and not {expected}")
        return result[..., : height * self.scale, : width * self.scale]

    def switched_off(self, off: str) -> frozenset[Any]:
        """The network's own form of `off`: `all`, or words of `switches` with commas between."""
        words = re.findall(r"[^,\s]+", off)
        if words and not self.switches:
            raise ModelError(f"{self.title} has no parts to switch off")
        parts = {"all": frozenset().union(*self.switches.values()), **self.switches}
        if unknown := [word for word in words if word not in parts]:
            known = ", ".join(parts if len(parts) < 7 else [*list(parts)[:5], f"… {list(parts)[-1]}"])
            raise SettingError(f"cannot switch off {unknown[0]!r}: {self.title} takes {known}")
        return frozenset().union(*(parts[word] for word in words))
