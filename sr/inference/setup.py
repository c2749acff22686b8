"""From options to the model that runs, and to the arguments of each call of it."""

from dataclasses import replace
from typing import Any

from sr.catalogue import DEFAULT_MODEL, QUICK_MODEL
from sr.errors import ModelError
from sr.models import Model, open_model
from sr.nets import SCHN
from sr.options import Options


def load_model(options: Options, scale: float | None = None) -> Model:
    """Open the model that the options ask for, with the weights that suit `scale`. Refuse an option that it lacks."""
    scale = (scale or options.nominal_scale) * options.deblur
    if _fast_means_quick(options):
        return open_model(QUICK_MODEL, scale, options.device, options.precision)
    model = open_model(options.model, scale, options.device, options.precision)
    if options.title and options.title != model.title:
        model = replace(model, title=options.title)
    call_arguments(options, model)
    if options.adapt and not model.is_ours:
        raise ModelError(f"{model.title} cannot adapt to a picture; only SR Lab's own networks can")
    return model


def call_arguments(options: Options, model: Model) -> dict[str, Any]:
    """Return the keyword arguments with which the network does what the options ask."""
    arguments: dict[str, Any] = {}
    if off := model.parse_off(options.off):
        arguments["off"] = off
    if options.fast and not _fast_means_quick(options):
        if model.early_stop is None:
            raise ModelError(f"{model.title} has no fast mode; {QUICK_MODEL} is the fast model")
        arguments["stop"] = model.early_stop
    if options.warp != 1:
        if not model.has_maps:
            raise ModelError(f"{model.title} has no hallucination maps, and so no warp to change")
        arguments["strengths"] = dict.fromkeys(model.network(SCHN).all_maps, options.warp)
    return arguments


def _fast_means_quick(options: Options) -> bool:
    if not options.fast or options.off or options.warp != 1:
        return False
    return options.model in (DEFAULT_MODEL, QUICK_MODEL)


def runs_once_on_cpu(options: Options) -> bool:
    """Tell whether a small picture takes one short pass on the CPU, so that several can be done side by side."""
    return not (options.ensemble or options.adapt) and load_model(options).device.type == "cpu"
