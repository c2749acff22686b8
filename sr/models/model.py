"""A loaded model: one object that runs a network, and knows its scale, precision and needs."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from sr.errors import ModelError, PictureError, SettingError, one_line
from sr.imaging.pixels import to_subpixels
from sr.models.devices import is_out_of_memory, using
from sr.nets import SCHN, Network
from sr.nets.network import TrainingRange
from sr.words import size_text


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A model is shared between callers and threads, and so it is never changed."""

    title: str
    net: Callable[..., Any]  # from RGB (N, 3, H, W) in [0, 1] to the same, `scale` times as large
    scale: int
    device: torch.device
    fingerprint: str  # of the weights
    dtype: torch.dtype = torch.float32
    parameters: int | None = None  # None where it is unknown
    external: bool = False  # we apply no corrections to external models, and blend their tiles
    findings: str = ""  # what a trial showed an external model to need, in one line
    runs_in_torch: bool = True  # if not, we can reach neither its gradients nor its arithmetic
    module: nn.Module | None = None  # the part of `net` that has layers; None for ONNX and for a bare function

    context: int = 16  # how many input pixels around a tile it is shown
    align: int = 1  # tiles start on multiples of this
    tile_side: int | None = None  # the largest that fits the bound on memory, if that is under the usual one
    longest_input: int | None = None  # the longest side that a network of one fixed size can take
    resampler: str = "lanczos"  # from its own scale to any other

    @property
    def is_ours(self) -> bool:
        return isinstance(self.net, Network)

    @property
    def is_filter(self) -> bool:
        """Whether this is plain interpolation, such as bicubic."""
        return not (self.is_ours or self.external)

    @property
    def trained_on(self) -> TrainingRange | None:
        return self.net.trained_on if isinstance(self.net, Network) else None

    @property
    def early_stop(self) -> int | None:
        return self.net.early_stop if isinstance(self.net, Network) else None

    @property
    def switches(self) -> Mapping[str, frozenset[Hashable]]:
        return self.net.switches if isinstance(self.net, Network) else {}

    @property
    def changes_chroma(self) -> bool:
        return isinstance(self.net, Network) and self.net.changes_chroma

    @property
    def has_maps(self) -> bool:
        """Whether this is an SCHN with hallucination maps."""
        return isinstance(self.net, SCHN) and bool(self.net.all_maps)

    def is_a(self, architecture: type[Network]) -> bool:
        return isinstance(self.net, architecture)

    def network[N: Network](self, architecture: type[N]) -> N:
        """Return the network, which must be of this class."""
        if not isinstance(self.net, architecture):
            raise ModelError(f"{self.title} is not a network of the kind {architecture.__name__}")
        return self.net

    @contextmanager
    def running(self) -> Iterator[None]:
        """Set this thread up to run the network. A generator must not yield inside, as it may resume in another."""
        # An external function may cache tensors, and its owner could not train with those of inference mode.
        gradients_off = torch.no_grad() if self.external else torch.inference_mode()
        autocast = torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32)
        with using(self.device), gradients_off, autocast:
            yield

    def __call__(self, image: Tensor, **arguments: Any) -> Tensor:
        """Enlarge RGB `image` by the model's scale. The result is in float32, on CUDA or else on the CPU."""
        with self.running():
            try:
                result = self.net(image.to(self.device), **arguments)
            except Exception as error:
                if not self.external or is_out_of_memory(error):
                    raise
                size = size_text((image.shape[3], image.shape[2]))
                raise PictureError(f"{self.title} failed on {size} pixels: {one_line(error)}") from error
            return self.check_result(result)

    def subpixels(self, image: Tensor, **arguments: Any) -> Tensor:
        """Return the same result in the sub-pixel layout (N, H, W, scale, scale, 3)."""
        if not isinstance(self.net, Network):
            return to_subpixels(self(image, **arguments), self.scale)
        with self.running():
            return self.check_result(self.net.forward_subpixels(image.to(self.device), **arguments))

    def check_result(self, result: Tensor) -> Tensor:
        """Refuse a result that is not finite, and return it in float32.

        A result on MPS moves to the CPU, because no work may go on there outside `running`.
        """
        result = result.to("cpu" if result.is_mps else result.device, torch.float32)
        if not result.sum().isfinite():
            advice = "" if self.dtype == torch.float32 else "; try --precision fp32"
            raise PictureError(f"{self.title} gave a result that is not finite{advice}")
        return result

    def parse_off(self, off: str) -> frozenset[Any]:
        """Parse `off` into the parts to disable. It is `all`, or words of `switches` with commas between them."""
        words = re.findall(r"[^,\s]+", off)
        if not words:
            return frozenset()
        if not self.switches:
            raise ModelError(f"{self.title} has no parts to switch off")
        parts = {"all": frozenset().union(*self.switches.values()), **self.switches}
        for word in words:
            if word not in parts:
                known = list(parts)
                if len(known) > 6:
                    known = [*known[:5], f"… {known[-1]}"]
                raise SettingError(f"cannot switch off {word!r}: {self.title} takes {', '.join(known)}")
        return frozenset().union(*(parts[word] for word in words))


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())
