"""A guest from Python: any module or function."""

import copy
from collections.abc import Callable
from uuid import uuid4

import torch
from torch import Tensor, nn

from sr.errors import ModelError, one_line
from sr.models.devices import CPU, exclusive, pick_device
from sr.models.guest import measured
from sr.models.model import Model


def open_callable(net: Callable[[Tensor], Tensor], title: str | None, device: str | torch.device | None) -> Model:
    """A module is copied as it is now, and the copy is run. A function gets tensors on the CPU, or the named device."""
    title, parameters = title or getattr(net, "__name__", type(net).__name__), None
    where = pick_device(device) if device or isinstance(net, nn.Module) else CPU
    if isinstance(net, nn.Module):
        parameters = sum(weight.numel() for weight in net.parameters())
        # `deepcopy` refuses the computed weights that `weight_norm` leaves in a module.
        held = (value for part in net.modules() for value in vars(part).values() if isinstance(value, Tensor))
        try:
            with exclusive(where):
                net = copy.deepcopy(net, {id(t): t.detach().clone() for t in held}).eval().to(where, torch.float32)
        except Exception as error:  # someone else's code
            raise ModelError(f"{title} cannot be copied ({one_line(error)}); give a function that calls it") from error
    # What a function computes cannot be known, so no two count as the same.
    return measured(Model(title, net, 1, where, uuid4().hex, parameters=parameters, guest=True))
