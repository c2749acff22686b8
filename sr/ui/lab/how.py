"""The view How it works: a lesson for a student who has read neither paper, on the experiment in the column."""

from dataclasses import replace

import numpy as np

from sr.analysis.inspection import maps_task, warped_channel_task
from sr.analysis.layers import layer_activations
from sr.analysis.sample import Sample
from sr.analysis.spectra import branch_outputs, from_lowest_channels
from sr.imaging.dct import BLOCK
from sr.inference.description import Box
from sr.inference.progress import Task
from sr.inference.setup import load_model
from sr.ui.cache import cached_task
from sr.ui.lab.choices import chosen_model, freqnet_in_use, schn_in_use, with_switches
from sr.ui.lab.experiment import Experiment, analyse, read_experiment, result_of, results_of, sample_of
from sr.ui.lab.lessons import lessons_data
from sr.ui.lab.maps import picked_map
from sr.ui.lab.sliders import file_name
from sr.ui.layout import Node, Panel, Text, fields, side_by_side, slider
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Comparison, Side
from sr.views import diagrams
from sr.views.figure import Figure

PROBLEM = (
    "Super-resolution is the task of inferring a large, sharp picture from a small, damaged one. To study it, we start "
    "from a sharp picture, the truth, and damage it ourselves. What is left is the input. A network enlarges the input "
    "into a result, which we score against the truth by its PSNR: the higher, the closer."
)
BLIND = "The task is called blind when the network is not told which blur or how much noise it faces."
FEATURES = (
    "A network does not work on red, green and blue for long. Its first layers turn the input into dozens of pictures "
    "of numbers, each of which responds to something else, such as an edge in one direction. Each such picture is "
    "called a feature."
)
BURST = (
    "When a phone takes a burst of photographs, the hand moves a little between them. Each frame then samples the "
    "scene at slightly other places, and together they hold more detail than any one does. SCHN has only one frame, "
    "so it imagines, or hallucinates, the others."
)
MAP = (
    "A hallucination map gives every pixel a shift: so far to the right, and so far down. To warp a feature is to let "
    "each pixel fetch the value that lies at its shift. The warped copy is the imagined frame. The network predicts "
    "the map from the picture, and nobody tells it what the shifts should be."
)
MODULES = (
    "A module predicts two maps, warps all its features by each, and fuses the originals with both copies. SCHN, the "
    "Spatial Context Hallucination Network, is a row of such modules. It is from [Blind Image Super-Resolution with "
    "Spatial Context Hallucination](https://arxiv.org/abs/2009.12461), by Huo and Yang (2020)."
)
SCHN_OURS = (
    "Ours, and not the paper's: shifts are limited to 4 pixels, the network adds its detail to a smooth enlargement, "
    "and single maps can be switched off."
)
PATTERNS = (
    f"FreqNet sees a picture in another way. It takes the brightness, or luma, and cuts it into blocks of {BLOCK} × "
    f"{BLOCK} pixels. Any such block is a sum of {BLOCK**2:,} fixed cosine patterns, each with a weight. Two numbers "
    "name a pattern: u says how fast it changes downward, and v how fast across. Finding the weights is the discrete "
    "cosine transform, or DCT, which JPEG uses too."
)
CHANNELS = (
    "Take the weight of one pattern from every block, and you have a tiny picture with one pixel for each block. That "
    "is a DCT channel. The DCT channels whose larger number, u or v, is the same are about equally fine, and we call "
    "them a ring."
)
LOWEST = (
    "Move the slider to rebuild the picture from its coarse DCT channels alone. An input a quarter the size holds only "
    "the lowest 8 × 8, which are rings 0 to 7. A network must infer the rest."
)
FREQNET = (
    "So FreqNet predicts weights in place of pixels. It enlarges the input smoothly, and two small networks, its "
    "branches, correct the DCT channels of that. It is from [FreqNet: A Frequency-domain Image Super-Resolution "
    "Network with Discrete Cosine Transform](https://arxiv.org/abs/2111.10800), by Cai, Ding and Lu (2021)."
)
LESSONS = "Each question sets the Lab up to answer it. Closing it gives your own settings back."


def layout(site: Site) -> list[Node]:
    count = slider("lowest_count", "Use the lowest k × k DCT channels", 8, (1, BLOCK, 1), link="k")
    sections: dict[str, list[Node]] = {
        "The problem": [Text(PROBLEM), Panel("problem", "figure", problem), Text(BLIND)],
        "Features": [Text(FEATURES), Panel("features", "figure", features)],
        "A hallucination map": [Text(BURST), Text(MAP), Panel("map-at-work", "figure", map_at_work)],
        "SCHN": [Text(MODULES), Panel("schn", "figure", schn, {"opens": "map-at-work"}), Text(SCHN_OURS)],
        "Cosine patterns": [
            Text(PATTERNS),
            side_by_side([Panel("patterns", "figure", patterns)], [Panel("block", "figure", block)], "wide-right"),
        ],
        "DCT channels": [
            side_by_side([Text(CHANNELS), Text(LOWEST), fields(count)], [Panel("lowest", "slider", lowest)])
        ],
        "FreqNet": [Text(FREQNET), Panel("freqnet", "figure", freqnet)],
        "Lessons": [Text(LESSONS), Panel("lessons", "lessons", data=lessons_data())],
    }
    nodes: list[Node] = [Panel("contents", "contents")]
    for number, (title, section) in enumerate(sections.items(), 1):
        nodes += [Text(f"{number}. {title}", "h2"), *section]
    return nodes


@cached_task
def _close_up(experiment: Experiment) -> Task[tuple[Sample, Box]]:
    sample = yield from sample_of(experiment)
    return sample, diagrams.close_up(sample)


def problem(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    sample, box = yield from _close_up(experiment)
    degradation = experiment.degradation
    if degradation is None:
        return diagrams.problem_figure(sample, box, None, None)
    noisy = yield from sample_of(replace(experiment, degradation=replace(degradation, jpeg=None)))
    shrunk = yield from sample_of(replace(experiment, degradation=replace(degradation, jpeg=None, noise=0), seed=0))
    return diagrams.problem_figure(sample, box, shrunk.low, noisy.low)


def features(state: State) -> Task[Figure]:
    sample, box = yield from _close_up(read_experiment(state))
    return diagrams.features_figure(
        sample, box, layer_activations(sample.cropped(box), schn_in_use(state), "stem", None)
    )


def map_at_work(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    options = with_switches(state, schn_in_use(state))
    module, index = picked_map(state, options)
    sample, box = yield from _close_up(experiment)
    maps = yield from analyse(maps_task, experiment, options)
    warped = yield from analyse(warped_channel_task, experiment, options, module, None)
    return diagrams.warp_figure(sample, box, maps, warped, index)


def schn(state: State) -> Task[Figure]:
    experiment = read_experiment(state)
    options = with_switches(state, schn_in_use(state))
    sample, box = yield from _close_up(experiment)
    maps = yield from analyse(maps_task, experiment, options)
    return diagrams.schn_figure(sample, box, maps, load_model(options, experiment.scale).parse_off(options.off))


def patterns(state: State) -> Figure:
    return diagrams.patterns_figure()


def _sharpest(state: State) -> Task[tuple[str, np.ndarray]]:
    """Return the truth, or with none the chosen model's result, and what to call it."""
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    if sample.truth is not None:
        return "the truth", sample.truth
    result = yield from result_of(experiment, chosen_model(state))
    return f"the result of {result.label}", result.pixels


def block(state: State) -> Task[Figure]:
    sample, box = yield from _close_up(read_experiment(state))
    return diagrams.block_figure(sample, box, *(yield from _sharpest(state)))


def lowest(state: State) -> Task[Comparison]:
    sample = yield from sample_of(read_experiment(state))
    name, pixels = yield from _sharpest(state)
    count = state["lowest_count"]
    whole = Side(f"The luma of {name}", from_lowest_channels(pixels, BLOCK), file_name(sample, f"{name} luma"))
    coarse = Side(
        f"Its lowest {count} × {count}",
        from_lowest_channels(pixels, count),
        file_name(sample, f"{name} lowest {count}x{count}"),
    )
    return Comparison((whole, coarse), sample.size, f"That is {count**2:,} of the {BLOCK**2:,} weights of each block.")


def freqnet(state: State) -> Task[Figure]:
    experiment, options = read_experiment(state), freqnet_in_use(state)
    sample, box = yield from _close_up(experiment)
    branches = yield from analyse(branch_outputs, experiment, options)
    start, result = yield from results_of(experiment, replace(options, off="all"), options)
    return diagrams.freqnet_figure(sample, box, branches, start, result)
