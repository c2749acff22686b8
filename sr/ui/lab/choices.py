"""The Lab's menus of models, and reading what they are set to."""

from dataclasses import replace
from functools import cache

from sr.inference.setup import load_model
from sr.nets import FreqNet
from sr.options import MODES, Options
from sr.ui.lab.experiment import HAS_TRUTH, HAS_UPLOADED_RESULT, Method, UploadedResult
from sr.ui.layout import Control, Option, checks
from sr.ui.site import Site
from sr.ui.state import State

USUAL_SCHN, USUAL_FREQNET = "schn-nf", "freqnet"
CHOSEN_MODEL = Option("model", "The chosen model")
UPLOADED = Option("uploaded", "Your uploaded result", when=HAS_UPLOADED_RESULT)


def model_options(site: Site) -> list[Option]:
    """List every model for a menu, and then each with its modes."""
    plain, with_modes = [], []
    for name, served in site.models.items():
        download = f" (downloads {served.download_size} once)" if served.download_size else ""
        plain.append(Option(name, f"{name}: {served.purpose}{download}", "Models"))
        with_modes += [Option(f"{name} + {mode}", f"{name} + {mode}", "With a mode") for mode in served.modes]
    return [*plain, *with_modes]


def picture_options(site: Site) -> list[Option]:
    """List for a menu anything that can be looked at."""
    return [
        CHOSEN_MODEL,
        Option("truth", "Truth", when=HAS_TRUTH),
        Option("input", "Input"),
        UPLOADED,
        *model_options(site),
    ]


@cache
def compared_models_control(site: Site) -> Control:
    """Make the one control that several views share, of the models to show beside the chosen one."""
    labels = []
    for name, served in site.models.items():
        labels += [name, f"{name} + anchor"] if served.external else [name]
    options = [Option(label, label) for label in labels]
    return checks("compared_models", "Beside the chosen model, show", ["photo", "freqnet"], options, link="rivals")


def chosen_model(state: State) -> Options:
    return state.site.options_for(state["model"])


def without_modes(options: Options) -> Options:
    return replace(options, **dict.fromkeys(MODES, False))  # type: ignore[arg-type]


def compared_models(state: State) -> list[Options]:
    """Return the chosen model, and then those beside it."""
    return list(dict.fromkeys([chosen_model(state), *map(state.site.options_for, state["compared_models"])]))


def uploaded_results(state: State) -> list[UploadedResult]:
    return [UploadedResult(state.visitor.path(state["uploaded_result"]))] if state["uploaded_result"] else []


def method_in(state: State, key: str) -> Method | None:
    """Return the method that a menu is set to, or None if that is the truth or the input."""
    value = state[key]
    if value in ("truth", "input"):
        return None
    if value == UPLOADED.value:
        return UploadedResult(state.visitor.path(state["uploaded_result"]))
    return chosen_model(state) if value == CHOSEN_MODEL.value else state.site.options_for(value)


def schn_in_use(state: State) -> Options:
    """Return the chosen network if it has hallucination maps, and else our usual SCHN."""
    options = without_modes(chosen_model(state))
    return options if load_model(options, state["scale"]).has_maps else state.site.options_for(USUAL_SCHN)


def freqnet_in_use(state: State) -> Options:
    """Return the chosen network if it is a FreqNet, and else ours."""
    options = without_modes(chosen_model(state))
    return options if load_model(options, state["scale"]).is_a(FreqNet) else state.site.options_for(USUAL_FREQNET)


def with_switches(state: State, options: Options) -> Options:
    """Switch off those of the maps that are off which this SCHN has."""
    switches = load_model(options, state["scale"]).switches
    off = [name for name in switches if "." in name and name in state["off"].split(",")]
    return replace(options, off=",".join(off))
