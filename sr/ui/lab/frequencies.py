"""The Frequencies view: DCT channels, errors by channel, FreqNet's branches, and merging."""

import numpy as np

from sr.analysis.merging import chosen_rings, merge_frames
from sr.analysis.spectra import branch_planes
from sr.catalogue import MERGING_MODEL
from sr.imaging.dct import BLOCK
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.lab.column import untrained
from sr.ui.lab.experiment import (
    BICUBIC,
    HAS_RIVAL,
    Contender,
    analysed,
    experiment_of,
    model_of,
    model_options,
    result,
    results,
    rivals_of,
    scored_slider,
    shown,
    shown_options,
    side_of,
    study,
)
from sr.ui.layout import Control, Node, Option, Panel, Text, fields, menu, pair, slider
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.figure import Figure
from sr.views.frequencies import BRANCH_NAMES, branches_figure, channel_figure, errors_figure, mosaic_figure
from sr.views.report import FIRST_CHANNEL

CHANNELS = "FreqNet cuts luma into 32 × 32 blocks, and treats each DCT coefficient as a channel. Click one to open it."
MERGING = (
    "The merged picture takes the chosen luma channels from FreqNet, and all else from the other result. "
    "Compare takes an upload of any tool's result."
)


def layout(site: Site) -> list[Node]:
    others = [Option("rival", "Your uploaded result", when=HAS_RIVAL), *model_options(site)]
    merging: list[Node] = [
        Text(MERGING),
        fields(slider("keep", "Take FreqNet's lowest k × k channels", 8, 0, BLOCK, 1, when={"rings": ""})),
        fields(
            Control("rings", "", "text", "Or these rings instead", hint="0-3, 6"),
            menu("other", "Merged into", "photo", others),
        ),
    ]
    branches = menu("branches", "Switched on", list(BRANCH_NAMES), [Option(*item) for item in BRANCH_NAMES.items()])
    return [
        *(Control(key, first, span=(0, BLOCK - 1, 1)) for key, first in zip("uv", FIRST_CHANNEL, strict=True)),
        Text(CHANNELS),
        pair(
            [Panel("mosaic", "figure", mosaic)],
            [fields(menu("mosaic", "Channels of", "model", shown_options(site))), Panel("channel", "figure", channel)],
        ),
        rivals_menu(site),
        Panel("errors", "figure", errors),
        Text("FreqNet's two branches", "h2"),
        Panel("branches-note", "notes", about_branches),
        pair(
            [Panel("branches-slider", "slider", without_branches), branches], [Panel("branches", "figure", each_branch)]
        ),
        Text("Merging FreqNet's channels into another result", "h2"),
        pair([Panel("merge-slider", "slider", merged)], merging),
    ]


def rivals_menu(site: Site) -> Control:
    names = [label for name, offer in site.offers.items() for label in (name, *[f"{name} + anchor"] * offer.guest)]
    return menu("rivals", "Beside the chosen model, show", ["photo", "freqnet"], [Option(name, name) for name in names])


def compared(state: State) -> list[Choice]:
    return list(dict.fromkeys([model_of(state), *map(state.site.choice, state["rivals"])]))


def with_branches(state: State) -> Choice:
    """The chosen model if it is a FreqNet, or else ours."""
    choice = model_of(state).plain
    return choice if choice.options.open(state["scale"])[0].branches else state.site.choice(MERGING_MODEL)


def mosaic(state: State) -> Task[Figure]:
    experiment = experiment_of(state)
    side = yield from side_of(experiment, shown(state, "mosaic"))
    if side.label == "Input":
        return mosaic_figure("the input, enlarged by bicubic", (yield from result(experiment, BICUBIC)))
    return mosaic_figure("the truth" if side.label == "Truth" else side.label, np.asarray(side.picture))


def channel(state: State) -> Task[Figure]:
    experiment, subject = experiment_of(state), shown(state, "mosaic")
    contender = model_of(state) if isinstance(subject, str) else subject
    bicubic, pixels = (yield from result(experiment, BICUBIC)), (yield from result(experiment, contender))
    return channel_figure(
        state["u"], state["v"], contender.label, bicubic, pixels, (yield from study(experiment)).truth
    )


def errors(state: State) -> Task[Figure]:
    experiment = experiment_of(state)
    made = yield from results(experiment, *compared(state), *rivals_of(state))
    return errors_figure(made, (yield from result(experiment, BICUBIC)), (yield from study(experiment)).truth)


def about_branches(state: State) -> Value:
    choice, own = with_branches(state), model_of(state).plain
    lines = [] if choice == own else [f"{own.name} has no such branches, so what follows is {choice.name}'s."]
    return widgets.notes(*lines, warnings=untrained(state, choice) if lines else [])


def each_branch(state: State) -> Task[Figure]:
    experiment, choice = experiment_of(state), with_branches(state)
    made = {choice.name: (yield from result(experiment, choice))}
    for alone, off in zip(BRANCH_NAMES, reversed(BRANCH_NAMES), strict=True):
        made[f"{alone} branch alone"] = yield from result(experiment, choice.without(off))
    planes, bicubic = (yield from analysed(branch_planes, experiment, choice)), (yield from result(experiment, BICUBIC))
    return branches_figure(planes, made, bicubic, (yield from study(experiment)).truth)


def without_branches(state: State) -> Task[Value]:
    experiment, choice = experiment_of(state), with_branches(state)
    off = [branch for branch in BRANCH_NAMES if branch not in state["branches"]]
    intact, ablated = (
        (yield from result(experiment, choice)),
        (yield from result(experiment, choice.without(",".join(off)))),
    )
    label = f"Without {' or '.join(off)}" if off else "Nothing switched off"
    return scored_slider((yield from study(experiment)), (f"{choice.name}, intact", intact), (label, ablated))


def merged(state: State) -> Task[Value]:
    experiment, rings = experiment_of(state), chosen_rings(state["rings"].strip() or state["keep"])
    other: Contender = rivals_of(state)[0] if state["other"] == "rival" else state.site.choice(state["other"])
    base, donor = (yield from result(experiment, other)), (yield from result(experiment, with_branches(state)))
    return scored_slider(
        (yield from study(experiment)), (other.label, base), ("Merged", merge_frames(base, donor, rings))
    )
