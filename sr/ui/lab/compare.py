"""The Compare view: any two of the truth, the input, the models, and a result that was made elsewhere."""

from pathlib import PurePath

from sr.analysis.sample import Result, Sample
from sr.analysis.scores import METRICS, USUAL_METRICS
from sr.errors import SettingError
from sr.files import Picture
from sr.inference.description import Box, slug
from sr.inference.progress import Task
from sr.options import Options
from sr.ui.lab.choices import chosen_model, method_in, picture_options, uploaded_results
from sr.ui.lab.column import REGION_KEYS, WHOLE_INPUT_KEYS
from sr.ui.lab.experiment import (
    BICUBIC,
    HAS_TRUTH,
    Method,
    place_uploaded_result,
    read_experiment,
    result_of,
    results_of,
    sample_of,
    scores_of,
    whole_picture,
)
from sr.ui.lab.sliders import file_name, result_side
from sr.ui.layout import Button, Control, Group, Node, Panel, check, fields, fraction, menu, side_by_side
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Comparison, Download, Side, Value
from sr.views.compare import crops_figure, differences_figure
from sr.views.figure import Figure, resampling_note
from sr.words import listed

REPEATED_PIXELS = Options("nearest", device="cpu")  # the input as it is shown
SLOW_METRICS = {name: metric for name, metric in METRICS.items() if metric.package and metric.is_available}
UPLOAD_DATA = {"inputKeys": WHOLE_INPUT_KEYS, "regionKeys": REGION_KEYS}


def layout(site: Site) -> list[Node]:
    hidden: list[Node] = [
        # What the Lab's sliders show. A zoom of 0 fits the picture.
        Control("zoom", 0, span=(0, 32, 0.125), quiet=True),
        fraction("centre_x", link="cx", quiet=True),
        fraction("centre_y", link="cy", quiet=True),
        fraction("divider", link="line", quiet=True),
        Control("uploaded_result", "", private=True),
        Control("uploaded_is_whole", False, private=True, quiet=True),
        # These two are set only for a download.
        Control("visible_box", [], private=True),
        Control("whole_input", False, private=True),
        Panel("paper", "hidden", paper_figure),
        Panel("input", "hidden", input_file),
        Panel("fits", "hidden", check_uploaded_result),
    ]
    truth_buttons = [Button("Show the input", {"left": "input"}), Button("Show the truth", {"left": "truth"})]
    sides = fields(
        menu("left", "Left", "input", picture_options(site)),
        menu("right", "Right", "model", picture_options(site)),
        Group("tools", truth_buttons, HAS_TRUTH),
    )
    slow_metrics = [
        check(name, f"Also score {metric.title}, which takes seconds", when=HAS_TRUTH)
        for name, metric in SLOW_METRICS.items()
    ]
    return [
        *hidden,
        Panel("lead", "lead", headline),
        side_by_side(
            [Panel("compare-slider", "slider", comparison, {"paper": "paper"})],
            [
                sides,
                Panel("scores", "table", score_table),
                *slow_metrics,
                Panel("differences", "figure", differences),
                Panel("other-tool", "otherTool", data=UPLOAD_DATA),
            ],
            "wide-left",
        ),
    ]


def _methods_in_sight(state: State) -> list[Method]:
    """Return the methods on the right and on the left, of those sides that show one."""
    return [method for key in ("right", "left") if (method := method_in(state, key))]


def headline(state: State) -> Task[Value]:
    experiment = read_experiment(state)
    results = yield from results_of(experiment, *reversed(_methods_in_sight(state)))
    degradation = (yield from sample_of(experiment)).description.degradation
    steps = []
    if degradation:
        happened = {
            "blurred": degradation.blurs,
            "shrunk": True,
            "made noisy": degradation.noise,
            "compressed": degradation.jpeg,
        }
        steps = [word for word, did in happened.items() if did]
    text = f"The picture was {listed(steps)}" if steps else "This picture is already small"
    if results:
        verb = "restored" if steps and not all(result.description.is_filter for result in results) else "enlarged"
        text += f", and {listed([_subject(result) for result in results])} {verb} it"
    return {"text": f"{text}. Inferring the lost detail is called super-resolution."}


def _subject(result: Result) -> str:
    if result.seconds is None:
        return f"the tool that made {result.label}"
    return f"the {'filter' if result.description.is_filter else 'network'} {result.label}"


def comparison(state: State) -> Task[Comparison]:
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    sides, sources = [], []
    for key in ("left", "right"):
        if method := method_in(state, key):
            result = yield from result_of(experiment, method)
            sides.append(result_side(sample, result))
            sources.append(result.description)
        else:
            sides.append(_given_side(sample, state[key]))
    caption = f"Drag the line to compare. Double-click or pinch to zoom, then drag to pan. {resampling_note(sources)}"
    return Comparison((sides[0], sides[1]), sample.size, caption.strip())


def _given_side(sample: Sample, name: str) -> Side:
    if name == "truth" and sample.truth is not None:
        return Side("Truth", sample.truth, file_name(sample, "truth"))
    return Side("Input", sample.low, file_name(sample, "input"))


def _scored_results(state: State) -> Task[dict[str, tuple[Method, Result]]]:
    """Return by its label each method in sight, with bicubic and any uploaded result, and the input if it is shown."""
    experiment = read_experiment(state)
    scored: dict[str, tuple[Method, Result]] = {}
    if "input" in (state["left"], state["right"]):
        scored["Input"] = REPEATED_PIXELS, (yield from result_of(experiment, REPEATED_PIXELS))
    for method in (BICUBIC, *reversed(_methods_in_sight(state)), *uploaded_results(state)):
        result = yield from result_of(experiment, method)
        scored[result.label] = method, result
    return scored


def score_table(state: State) -> Task[Value]:
    experiment = read_experiment(state)
    names = (*USUAL_METRICS, *(name for name in SLOW_METRICS if state[name]))
    columns = [(METRICS[name].title, METRICS[name]) for name in names] + [("Luma PSNR", METRICS["psnr"])]
    if experiment.degradation is None:
        columns = []
    scores, times, remarks = {}, {}, []
    for label, (method, result) in (yield from _scored_results(state)).items():
        on_rgb = yield from scores_of(experiment, method, names)
        on_luma = yield from scores_of(experiment, method, ("psnr",), True)
        scores[label] = [*on_rgb.values(), *on_luma.values()]
        times[label] = "" if result.seconds is None or label == "Input" else f"{result.seconds:.2f} s"
        remarks += [f"{label} was {remark}." for remark in result.remarks]

    best = [metric.best(values[index] for values in scores.values()) for index, (_, metric) in enumerate(columns)]
    rows = []
    for label, values in scores.items():
        texts = [metric.text(value) for (_, metric), value in zip(columns, values, strict=True)]
        cells = [{"text": text, "best": text == top} for text, top in zip(texts, best, strict=True)]
        rows.append({"name": label, "cells": [*cells, {"text": times[label], "best": False}]})
    caption = (
        "The best score of each kind is marked." if columns else "Scores need a truth: degrade a picture to see them."
    )
    return {
        "headings": ["Result", *(title for title, _ in columns), "Time"],
        "rows": rows,
        "caption": " ".join([caption, *remarks]),
    }


def differences(state: State) -> Task[Figure | None]:
    """Show what one of the methods in sight did: the one on the right, unless that is bicubic itself."""
    experiment = read_experiment(state)
    bicubic = yield from result_of(experiment, BICUBIC)
    result = bicubic
    for method in _methods_in_sight(state) or [chosen_model(state)]:
        result = yield from result_of(experiment, method)
        if result.label != bicubic.label:
            break
    return differences_figure((yield from sample_of(experiment)), result, bicubic)


def paper_figure(state: State) -> Task[Figure]:
    """Make `sr figure`'s comparison of what is on screen."""
    sample = yield from sample_of(read_experiment(state))
    try:
        box = Box(*map(int, state["visible_box"]))
    except (TypeError, ValueError):
        raise SettingError("the page is out of date; reload it") from None
    width, height = sample.size
    if not (0 <= box.left < box.left + box.width <= width and 0 <= box.top < box.top + box.height <= height):
        raise SettingError("that crop lies outside the picture")
    scored = yield from _scored_results(state)
    return crops_figure(sample, {label: result for label, (_, result) in scored.items()}, [box])


def input_file(state: State) -> Task[Download]:
    """Give the input of the region or of the whole picture, for another tool to enlarge."""
    experiment = read_experiment(state)
    sample = yield from sample_of(experiment)
    if not state["whole_input"]:
        return Download(file_name(sample, "input"), Picture((sample.low,)).to_png())
    pixels = yield from whole_picture(experiment.path)
    if experiment.degradation:
        pixels = experiment.degradation.degrade_part(pixels, experiment.seed)
    return Download(slug(f"{PurePath(experiment.path.name).stem} whole input") + ".png", Picture((pixels,)).to_png())


def check_uploaded_result(state: State) -> Task[Value]:
    """Fail unless the uploaded result is one of this input, and else say whether it is of the whole picture."""
    path = state.visitor.path(state["uploaded_result"])
    _, is_whole = yield from place_uploaded_result(read_experiment(state), path)
    return {"isWhole": is_whole}
