"""The Frequencies view: DCT channels, errors by channel, FreqNet's branches, and merging."""

from dataclasses import replace

from sr.analysis.merging import merge_frames, parse_rings
from sr.analysis.sample import Result
from sr.analysis.spectra import branch_outputs
from sr.imaging.dct import BLOCK
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.lab.choices import (
    CHOSEN_MODEL,
    UPLOADED,
    chosen_model,
    compared_models,
    compared_models_control,
    freqnet_in_use,
    method_in,
    model_options,
    picture_options,
    uploaded_results,
    without_modes,
)
from sr.ui.lab.column import training_warnings
from sr.ui.lab.compare import UPLOAD_DATA
from sr.ui.lab.experiment import BICUBIC, analyse, read_experiment, result_of, results_of, sample_of
from sr.ui.lab.sliders import before_and_after
from sr.ui.layout import Control, Node, Option, Panel, Text, checks, fields, menu, side_by_side, slider, stack
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Comparison, Value
from sr.views.figure import Figure, resampling_note
from sr.views.frequencies import (
    BRANCH_NAMES,
    FIRST_CHANNEL,
    branches_figure,
    channel_figure,
    errors_figure,
    mosaic_figure,
    strength_figure,
)

ABOUT = (
    "FreqNet cuts the luma into blocks of 32 × 32 pixels, and writes each as a sum of cosine patterns. A DCT channel "
    "is the weight of one pattern in every block."
)
MERGING = (
    "The merged picture takes the coarse DCT channels of its luma from one result, and all else from another. "
    "The paper takes them from FreqNet, to correct a GAN's sharp but unfaithful result: try that with the preset "
    "Clean, and realesrgan or an upload. Taking them from any other model is ours."
)
_RING = r"([0-9]|[12][0-9]|3[01])"
_SPAN = rf"{_RING}( *[-–] *{_RING})?"
RINGS_PATTERN = rf"( *{_SPAN}([, ]+{_SPAN})* *)?"


def layout(site: Site) -> list[Node]:
    channel_controls = fields(
        menu("mosaic_of", "DCT channels of", "model", picture_options(site), link="mosaic"),
        slider("channel_u", "u, down", FIRST_CHANNEL[0], (0, BLOCK - 1, 1), link="u"),
        slider("channel_v", "v, across", FIRST_CHANNEL[1], (0, BLOCK - 1, 1), link="v"),
    )
    branch_options = [Option(branch, name) for branch, name in BRANCH_NAMES.items()]
    merge_controls: list[Node] = [
        Text(MERGING),
        fields(
            menu("merge_from", "Take the DCT channels from", "model", [CHOSEN_MODEL, *model_options(site)]),
            menu("merge_into", "Merge them into", "bicubic", [UPLOADED, *model_options(site)], link="other"),
        ),
        fields(
            slider("keep", "Take the lowest k × k", 8, (0, BLOCK, 1), when={"rings": ""}),
            Control("rings", "", "text", "Or these rings, from 0 to 31", pattern=RINGS_PATTERN, hint="0-3, 6"),
        ),
        Panel("merge-upload", "resultUpload", data=UPLOAD_DATA),
    ]
    return [
        Text(ABOUT),
        side_by_side(
            [Panel("mosaic", "figure", mosaic, {"opens": "channel"})],
            [channel_controls, Panel("channel", "figure", channel)],
        ),
        Panel("strength", "figure", strength),
        stack(compared_models_control(site), summary="Models to compare"),
        Panel("errors", "figure", errors),
        Text("FreqNet's two branches", "h2"),
        Panel("branches-note", "notes", about_branches),
        side_by_side(
            [
                checks("branches", "Switched on", list(BRANCH_NAMES), branch_options),
                Panel("branches-slider", "slider", without_branches),
            ],
            [Panel("each-branch", "figure", each_branch)],
        ),
        Text("Merging two results", "h2"),
        side_by_side([Panel("merge-slider", "slider", merged)], merge_controls, "wide-left"),
    ]


def mosaic(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    if state["mosaic_of"] == "truth" and sample.truth is not None:
        return mosaic_figure(sample, "the truth", sample.truth, [])
    method = method_in(state, "mosaic_of")
    result = yield from result_of(experiment, method or BICUBIC)
    name = result.label if method else "the input, enlarged by bicubic"
    return mosaic_figure(sample, name, result.pixels, [result.description])


def channel(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    bicubic = yield from result_of(experiment, BICUBIC)
    result = yield from result_of(experiment, method_in(state, "mosaic_of") or chosen_model(state))
    return channel_figure((yield from sample_of(experiment)), result, bicubic, state["channel_u"], state["channel_v"])


def strength(state: State) -> Task[Figure | None]:
    experiment = read_experiment(state)
    bicubic = yield from result_of(experiment, BICUBIC)
    result = yield from result_of(experiment, chosen_model(state))
    return strength_figure((yield from sample_of(experiment)), result, bicubic)


def errors(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    results = yield from results_of(experiment, *compared_models(state), *uploaded_results(state))
    return errors_figure((yield from sample_of(experiment)), results, (yield from result_of(experiment, BICUBIC)))


def about_branches(state: State) -> Value:
    shown, chosen = freqnet_in_use(state), without_modes(chosen_model(state))
    if shown == chosen:
        return None
    line = f"{chosen.title} has no such branches, so what follows is {shown.title}'s."
    return widgets.notes(line, warnings=training_warnings(state, shown))


def each_branch(state: State) -> Task[Figure]:
    experiment, options = read_experiment(state), freqnet_in_use(state)
    intact, spatial, frequency, start = yield from results_of(
        experiment, *(replace(options, off=off) for off in ("", "frequency", "spatial", "all"))
    )
    results = {intact.label: intact, "spatial branch alone": spatial, "frequency branch alone": frequency}
    branches = yield from analyse(branch_outputs, experiment, options)
    return branches_figure((yield from sample_of(experiment)), branches, results, start)


def without_branches(state: State) -> Task[Comparison]:
    experiment, options = read_experiment(state), freqnet_in_use(state)
    off = [branch for branch in BRANCH_NAMES if branch not in state["branches"]]
    intact = yield from result_of(experiment, options)
    changed = yield from result_of(experiment, replace(options, off=",".join(off)))
    more = "" if off else "Untick a branch to switch it off."
    if len(off) == len(BRANCH_NAMES):
        more = "Only the enlargement that FreqNet starts from is left. It is a slightly sharper cubic than bicubic."
    return before_and_after((yield from sample_of(experiment)), intact, changed, more)


def merged(state: State) -> Task[Comparison]:
    experiment = read_experiment(state)
    asked = state["rings"].strip() or state["keep"]
    base = yield from result_of(experiment, method_in(state, "merge_into") or BICUBIC)
    donor = yield from result_of(experiment, method_in(state, "merge_from") or BICUBIC)
    what = f"rings {asked}" if isinstance(asked, str) else f"the lowest {asked} × {asked}"
    description = replace(
        base.description, model=f"{base.label} with {what} of {donor.label}", modes=(), native_scale=None
    )
    result = Result(merge_frames(base.pixels, donor.pixels, parse_rings(asked)), description)
    more = f"This is the region alone; the command sr merge does whole pictures. {resampling_note([donor.description])}"
    return before_and_after((yield from sample_of(experiment)), base, result, more.strip())
