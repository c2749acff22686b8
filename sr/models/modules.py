"""A model from Python: any torch module or function, or one that a file of code defines."""

import copy
import runpy
import sys
from collections.abc import Callable
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
from torch import Tensor, nn

from sr.errors import ModelError, one_line
from sr.fingerprints import file_fingerprint, fingerprint
from sr.models.baseline import Interpolation, open_baseline
from sr.models.checkpoint import open_network
from sr.models.devices import CPU, dtype_for, pick_device, using
from sr.models.model import Model, count_parameters
from sr.models.trial import fit_by_trial
from sr.nets import Network, architecture, is_ours

Device = str | torch.device | None

_neighbours: list[str] = []  # the modules that the last file of code imported from its own folder


def open_callable(net: Callable[[Tensor], Any], title: str | None, device: Device, precision: str = "auto") -> Model:
    """Make a module or function a model.

    A module is copied as it is now, and the copy is run. A function gets its tensors on the CPU, or on a named device.
    """
    if isinstance(net, Interpolation):
        return replace(open_baseline(net.kernel, net.scale, pick_device(device)), title=title or net.kernel)
    if isinstance(net, Network) and is_ours(net):
        title = title or architecture(net.settings)
        where = pick_device(device)
        return open_network(_copy(net, title), title, weights_fingerprint(net), where, dtype_for(where, precision))

    title = title or getattr(net, "__name__", type(net).__name__)
    # What such code computes cannot be known, so no two count as the same.
    model = Model(title=title, net=net, scale=1, device=CPU, fingerprint=uuid4().hex, external=True)
    if isinstance(net, nn.Module):
        where = pick_device(device)
        with using(where):
            module = _copy(net, title).eval().to(where, torch.float32)
        model = replace(model, net=module, module=module, device=where, parameters=count_parameters(module))
    elif device:
        model = replace(model, device=pick_device(device))
    return fit_by_trial(model)


def copy_model(model: Model) -> Model:
    """Copy a model that has a `module`, so that hooks on the copy's layers disturb nobody."""
    with using(model.device), torch.inference_mode(False):
        copies = _copy(nn.ModuleList([model.net, model.module]), model.title)  # type: ignore[list-item]
    return replace(model, net=copies[0], module=copies[1])


def _copy(module: Any, title: str) -> Any:
    # `deepcopy` refuses the computed weights that `weight_norm` leaves in a module, so they are copied beforehand.
    loose = [value for part in module.modules() for value in vars(part).values() if isinstance(value, Tensor)]
    try:
        return copy.deepcopy(module, {id(tensor): tensor.detach().clone() for tensor in loose})
    except Exception as error:  # someone else's code
        raise ModelError(f"{title} cannot be copied ({one_line(error)}); give a function that calls it") from error


def weights_fingerprint(module: nn.Module) -> str:
    """Hash a module's layers and weights."""
    tensors = [value for value in module.state_dict().values() if isinstance(value, Tensor)]
    return fingerprint(repr(module), *(tensor.detach().cpu().double().numpy().tobytes() for tensor in tensors))


def open_code(path: Path, name: str, code_fingerprint: str, device: Device, precision: str) -> Model:
    """Run a Python file, and make a model of what it calls `name`: a module, or a function that builds one."""
    # Two files may each have a neighbour of the same name, and Python would give the first one to both.
    while _neighbours:
        sys.modules.pop(_neighbours.pop(), None)
    folder = path.resolve().parent
    earlier_modules = set(sys.modules)
    sys.path.insert(0, str(folder))  # as for a script, so that it can import its neighbours
    try:
        found = _find_in_file(path, name)
    finally:
        sys.path.remove(str(folder))
        _neighbours.extend(_modules_from(folder, set(sys.modules) - earlier_modules))
    model = open_callable(found, name, device, precision)
    if model.module is None:
        return model
    files = [getattr(sys.modules[neighbour], "__file__", None) for neighbour in _neighbours]
    texts = [code_fingerprint, *(file_fingerprint(Path(file)) for file in files if file)]
    # The code may load its weights from anywhere, so they count as well as its text.
    return replace(model, fingerprint=fingerprint(*texts, name, weights_fingerprint(model.module)))


def _modules_from(folder: Path, names: set[str]) -> list[str]:
    """Of these imported modules, list those that lie directly in `folder`, with their submodules."""
    found = set()
    for name in names:
        spec = None if "." in name else getattr(sys.modules[name], "__spec__", None)
        places = (spec.submodule_search_locations or [spec.origin]) if spec else []
        if any(place and Path(place).parent == folder for place in places):
            found.add(name)
    return sorted(name for name in names if name.partition(".")[0] in found)


def _find_in_file(path: Path, name: str) -> Any:
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:  # someone else's code
        raise ModelError(f"{path} failed as it ran: {type(error).__name__}: {one_line(error)}") from error
    if name not in names:
        raise ModelError(f"{path} defines nothing called {name}")
    found = names[name]
    if callable(found) and not isinstance(found, nn.Module) and (isinstance(found, type) or _takes_nothing(found)):
        try:
            found = found()
        except Exception as error:  # someone else's code
            raise ModelError(f"{path}: {name}() failed: {type(error).__name__}: {one_line(error)}") from error
    if not callable(found):
        kind = type(found).__name__
        raise ModelError(f"{path}: {name} must be a torch module, or a function that builds one, but it gave {kind}")
    return found


def _takes_nothing(function: Callable[..., Any]) -> bool:
    """Tell a function that builds a network from one that enlarges a picture, which may take it as `*args`."""
    return all(
        parameter.default is not parameter.empty or parameter.kind is parameter.VAR_KEYWORD
        for parameter in signature(function).parameters.values()
    )
