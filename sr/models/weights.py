"""An external model in a file of bare weights. We build Real-ESRGAN's two networks, and spandrel builds the rest."""

import pickle
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.serialization import MAGIC_NUMBER

from sr.errors import ModelError
from sr.models.devices import using
from sr.models.model import Model, count_parameters
from sr.models.spandrel import open_with_spandrel
from sr.models.trial import fit_by_trial
from sr.nets import realesrgan

# Where training code puts the weights in its files, best first. `params_ema` is their moving average.
CONTAINERS = "params_ema", "params", "state_dict", "model_state_dict", "model", "net", "generator"
WRAPPER_PREFIX = re.compile(r"^(?:(?:_orig_mod|module)\.)+|(?<=\.)_orig_mod\.")  # of torch.compile and DataParallel
RRDB_TILE_SIDE = 304


def read_weights(path: Path, is_known: bool = False) -> dict[str, Tensor]:
    """Read a state dict, and run no code from the file. One that `is_known` by its SHA-256 may be in any format."""
    content: Any
    try:
        if path.suffix == ".safetensors":
            content = load_file(path)
        else:
            content = torch.load(path, "cpu", weights_only=not is_known)
    except Exception as error:  # unpickling raises anything at all
        if _has_old_format(path):
            raise ModelError(
                f"{path}: it is in the format of PyTorch before 1.6, which can run code as it is loaded. If you trust "
                "it, convert it in Python: torch.save(torch.load(OLD, 'cpu', weights_only=False), NEW)"
            ) from error
        raise ModelError(f"{path}: damaged, or it holds more than weights, and so is not safe to load") from error
    if not isinstance(content, Mapping):
        raise ModelError(f"{path}: it holds a {type(content).__name__}, and not a network's weights by name")
    weights: Any = next((content[key] for key in CONTAINERS if isinstance(content.get(key), Mapping)), content)
    return {WRAPPER_PREFIX.sub("", str(name)): value for name, value in weights.items() if isinstance(value, Tensor)}


def _has_old_format(path: Path) -> bool:
    with path.open("rb") as file:
        return pickle.dumps(MAGIC_NUMBER, protocol=2) in file.read(32)


def open_weights(
    path: Path, title: str, fingerprint: str, device: torch.device, dtype: torch.dtype, is_known: bool = False
) -> Model:
    """Recognise the architecture by its weights. Those that are `is_known` to work on [0, 1] need no trial."""
    weights = read_weights(path, is_known)
    net = realesrgan.from_weights(weights)
    if net is None or net.channels not in (1, 3):
        return open_with_spandrel(weights, path, title, fingerprint, device, dtype)
    with using(device):
        net.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    model = Model(
        title=title,
        net=net,
        module=net,
        scale=net.scale,
        device=device,
        fingerprint=fingerprint,
        dtype=dtype,
        parameters=count_parameters(net),
        external=True,
    )
    if not is_known:
        model = fit_by_trial(model, net.channels)
    if isinstance(net, realesrgan.RRDBNet):
        model = replace(model, tile_side=RRDB_TILE_SIDE, align=net.unshuffle)
    return model
