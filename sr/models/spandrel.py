"""A guest in a file of bare weights, whose architecture spandrel recognises."""

import warnings
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from sr.errors import RESEARCH_EXTRA, ModelError, PictureError, one_line
from sr.models.devices import exclusive
from sr.models.guest import in_colour
from sr.models.model import Model


def has_spandrel() -> bool:
    return find_spec("spandrel") is not None


def open_weights(path: Path, title: str, fingerprint: str, device: torch.device, dtype: torch.dtype) -> Model:
    try:
        with warnings.catch_warnings(action="ignore"):
            state = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # unpickling raises anything at all
        raise ModelError(f"{path}: damaged, or it holds more than weights, and so is not safe to load") from error
    try:
        import spandrel
    except ImportError as error:
        raise ModelError(f"{path}: not an SR Lab checkpoint; other people's weights need {RESEARCH_EXTRA}") from error
    try:
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
            found = spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(state))
    except Exception as error:
        raise ModelError(f"{path}: not an architecture that spandrel knows ({one_line(error)})") from error
    channels = found.input_channels, found.output_channels
    if not isinstance(found, spandrel.ImageModelDescriptor) or channels not in ((1, 1), (3, 3)):
        raise ModelError(f"{path}: {found.architecture.name} does not take and give a picture in RGB or luma")
    # bfloat16 would round the result itself to about 8 bits, as these networks add their skip in it.
    dtype = dtype if dtype == torch.float16 and found.supports_half else torch.float32

    def laid_out(layout: torch.memory_format) -> Model:
        def enlarge(image: Tensor) -> Tensor:
            return found(image.contiguous(memory_format=layout))  # which pads as the architecture needs

        with exclusive(device):
            found.model.eval().to(device, memory_format=layout)
        net, count = (
            in_colour(enlarge) if channels == (1, 1) else enlarge,
            sum(map(torch.numel, found.model.parameters())),
        )
        return Model(title, net, found.scale, device, fingerprint, dtype, count, guest=True)

    # Convolutions are faster with channels last, but some architectures cannot take that.
    with suppress(PictureError, RuntimeError):
        (model := laid_out(torch.channels_last))(torch.full((1, 3, 32, 32), 0.5))
        return model
    return laid_out(torch.contiguous_format)
