"""An external model whose architecture spandrel recognises. spandrel comes with the extra `research`."""

import inspect
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sr.errors import RESEARCH_EXTRA, ModelError
from sr.models.devices import using
from sr.models.model import Model, count_parameters
from sr.models.trial import fit_by_trial

OTHER_WAYS = "give the network's code as --model FILE.py:NAME, or export it to ONNX"
WIDE_CONTEXT = 32  # for architectures that see far, and whose makers discourage tiles


class Described(nn.Module):
    """Calls a network through its spandrel descriptor, which pads as the architecture needs."""

    def __init__(self, descriptor: Any, layout: torch.memory_format) -> None:
        super().__init__()
        self.descriptor = descriptor
        self.model = descriptor.model
        self.layout = layout

    def forward(self, image: Tensor) -> Tensor:
        # The descriptor's own decorator turns gradients off, and attribution needs them.
        call = inspect.unwrap(type(self.descriptor).__call__)
        return call(self.descriptor, image.contiguous(memory_format=self.layout))


def open_with_spandrel(
    weights: dict[str, Tensor], path: Path, title: str, fingerprint: str, device: torch.device, dtype: torch.dtype
) -> Model:
    descriptor = _recognise(weights, path)
    # bfloat16 would round the result itself to about 8 bits, because these networks add their skip in it.
    if not (dtype == torch.float16 and descriptor.supports_half):
        dtype = torch.float32
    model = Model(
        title=title,
        net=descriptor,
        module=descriptor.model,
        scale=descriptor.scale,
        device=device,
        fingerprint=fingerprint,
        dtype=dtype,
        parameters=count_parameters(descriptor.model),
        external=True,
    )
    if descriptor.tiling.name != "SUPPORTED":
        model = replace(model, context=WIDE_CONTEXT)

    def open_in(layout: torch.memory_format) -> Model:
        with using(device):
            descriptor.model.eval().requires_grad_(False).to(device, memory_format=layout)
        return fit_by_trial(replace(model, net=Described(descriptor, layout)), descriptor.input_channels)

    # Convolutions are faster with channels last, but some architectures cannot take that.
    with suppress(ModelError, RuntimeError):
        return open_in(torch.channels_last)
    return open_in(torch.contiguous_format)


def _recognise(weights: dict[str, Tensor], path: Path) -> Any:
    """Return spandrel's descriptor of the weights, or say why they cannot be used."""
    try:
        import spandrel
    except ImportError as error:
        raise ModelError(
            f"{path}: not an SR Lab checkpoint or a Real-ESRGAN network. Other architectures need {RESEARCH_EXTRA}. "
            f"Or {OTHER_WAYS}"
        ) from error
    try:
        with torch.random.fork_rng(devices=[]):
            descriptor = spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(weights))
    except Exception as error:  # each architecture's loader fails in its own way
        raise ModelError(f"{path}: not an architecture that spandrel knows; {OTHER_WAYS}") from error
    name = descriptor.architecture.name
    channels = descriptor.input_channels, descriptor.output_channels
    if not isinstance(descriptor, spandrel.ImageModelDescriptor) or channels not in ((1, 1), (3, 3)):
        raise ModelError(f"{path}: {name} does not take and give a picture in RGB or luma")
    if descriptor.purpose == "FaceSR":
        raise ModelError(f"{path}: {name} restores faces that are cut out and aligned, and SR Lab does not find faces")
    return descriptor
