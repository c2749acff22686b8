"""The view How it works: the problem and both networks, as diagrams of the experiment in the column."""

from sr.analysis.inspection import inside_task, inspect_task
from sr.analysis.spectra import branch_planes, lowest_channels
from sr.imaging.dct import BLOCK
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.lab.ablation import switched_off
from sr.ui.lab.experiment import BICUBIC, analysed, experiment_of, model_of, result, study
from sr.ui.lab.frequencies import with_branches
from sr.ui.lab.lessons import LESSONS
from sr.ui.lab.maps import picked
from sr.ui.layout import Node, Panel, Text, fields, pair, slider
from sr.ui.site import Choice, Site
from sr.ui.state import State
from sr.ui.widgets import Side, Value
from sr.views import diagrams
from sr.views.figure import Figure

LESSON_CARDS = {key: vars(lesson) for key, lesson in LESSONS.items()}
USUAL_SCHN = "schn-nf"
PROBLEM = (
    "In super-resolution, a small, damaged picture is all there is, and the task is to infer the sharp one behind it. "
    "To study that, we start from a known truth and damage it ourselves. The problem is called blind when the network "
    "is not told which blur or how much noise it faces, as with any real photograph."
)
SCHN = (
    "A camera that takes a burst can merge its shifted frames into a sharper picture. SCHN, the Spatial Context "
    "Hallucination Network, has one frame, so it imagines the others: each module predicts small shifts, makes shifted "
    "copies of its features, and fuses them. It is from [Blind Image Super-Resolution with Spatial Context "
    "Hallucination](https://arxiv.org/abs/2009.12461), by Huo and Yang (2020)."
)
FREQNET = (
    "A smaller picture keeps the coarse waves and loses the fine. So FreqNet predicts waves in place of pixels: it "
    "writes each block as a sum of cosine patterns, by the DCT, and corrects how much of each there is. It is from "
    "[FreqNet: A Frequency-domain Image Super-Resolution Network with Discrete Cosine "
    "Transform](https://arxiv.org/abs/2111.10800), by Cai, Ding and Lu (2021)."
)
LOWEST = "Move k to see what each ring holds. At ×4 the input has the lowest 8 × 8 channels. The rest are inferred."


def layout(site: Site) -> list[Node]:
    return [
        *(Text("The problem", "h2"), Text(PROBLEM), Panel("problem", "figure", problem)),
        *(Text("Try a lesson", "h2"), Panel("lessons", "lessons", data=LESSON_CARDS)),
        *(
            Text("SCHN: a burst from one frame", "h2"),
            Text(SCHN),
            Panel("schn", "figure", schn),
            Panel("module", "figure", module),
        ),
        *(Text("FreqNet: waves in place of pixels", "h2"), Text(FREQNET), Panel("freqnet", "figure", freqnet)),
        Text("What the channels hold", "h2"),
        pair(
            [Panel("lowest", "slider", lowest)],
            [fields(slider("k", "Rebuild from the lowest k × k channels", 8, 1, BLOCK, 1)), Text(LOWEST)],
        ),
    ]


def with_maps(state: State) -> Choice:
    """The chosen model if it is an SCHN, or else ours; without what is switched off."""
    choice = model_of(state).plain
    choice = choice if choice.options.open(state["scale"])[0].maps else state.site.choice(USUAL_SCHN)
    return choice.without(switched_off(state, choice))


def problem(state: State) -> Task[Figure]:
    experiment = experiment_of(state)
    return diagrams.problem_figure((yield from study(experiment)), experiment.degradation, experiment.seed)


def schn(state: State) -> Task[Figure]:
    experiment, choice = experiment_of(state), with_maps(state)
    seen = yield from analysed(inspect_task, experiment, choice, state["warp"])
    return diagrams.schn_figure(choice.name, (yield from study(experiment)), seen, state["warp"])


def module(state: State) -> Task[Figure]:
    experiment, choice = experiment_of(state), with_maps(state)
    index, seen = picked(state, choice)[0], (yield from analysed(inspect_task, experiment, choice, state["warp"]))
    return diagrams.module_figure(
        index, seen, (yield from analysed(inside_task, experiment, choice, index, None, state["warp"]))
    )


def freqnet(state: State) -> Task[Figure]:
    experiment, choice = experiment_of(state), with_branches(state)
    planes, subject = (yield from analysed(branch_planes, experiment, choice)), (yield from study(experiment))
    pictures = (yield from result(experiment, BICUBIC)), (yield from result(experiment, choice))
    return diagrams.freqnet_figure(choice.options.open(experiment.scale)[0], subject, *pictures, planes)


def lowest(state: State) -> Task[Value]:
    experiment, k = experiment_of(state), state["k"]
    subject = yield from study(experiment)
    name, pixels = (
        ("The truth", subject.truth)
        if subject.truth is not None
        else ("The result", (yield from result(experiment, model_of(state))))
    )
    sides = (
        Side(f"{name}'s luma", lowest_channels(pixels, BLOCK)[..., :1]),
        Side(f"Lowest {k} × {k}", lowest_channels(pixels, k)[..., :1]),
    )
    return widgets.slider(*sides, subject.size, f"{k * k:,} of the {BLOCK * BLOCK:,} numbers in each block.")
