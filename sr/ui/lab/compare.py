"""The Compare view: any two of truth, input, baselines, models and a result that was made elsewhere."""

from sr.analysis.region import Region
from sr.analysis.scores import METRICS, USUAL, has_lpips
from sr.errors import SettingError
from sr.files import Picture
from sr.inference.progress import Task
from sr.ui import widgets
from sr.ui.lab.column import INPUT_KEYS
from sr.ui.lab.experiment import (
    BICUBIC,
    HAS_TRUTH,
    PIXELS,
    Contender,
    degradation_of,
    experiment_of,
    model_of,
    restored,
    result,
    results,
    rivals_of,
    scores,
    shown,
    shown_options,
    side_of,
    study,
)
from sr.ui.layout import Control, Node, Panel, check, fields, menu, pair
from sr.ui.memo import first_frame
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.widgets import Value
from sr.views.compare import crops_figure, differences_figure
from sr.views.figure import Figure


def layout(site: Site) -> list[Node]:
    sides = fields(
        menu("left", "Left", "input", shown_options(site)), menu("right", "Right", "model", shown_options(site))
    )
    view = [Control("zoom", 0, span=(0, 32, 0.125), quiet=True)]
    view += [Control(key, 0.5, span=(0, 1, 0.0001), quiet=True) for key in ("cx", "cy", "line")]
    asked = [Panel("paper", "asked", paper), Panel("input", "asked", small_picture), Panel("fits", "asked", fits)]
    return [
        *view,
        *asked,
        Control("rival", "", private=True),
        Control("box", [], private=True),  # what is on screen, for a download
        Control("whole", False, private=True),
        Panel("lead", "lead", lead),
        pair(
            [Panel("compare-slider", "slider", slider, {"paper": "paper"}), sides],
            [
                Panel("scores", "table", score_table),
                *([check("lpips", "Also score LPIPS, which takes seconds", when=HAS_TRUTH)] if has_lpips() else []),
                Panel("differences", "figure", differences),
                Panel("rival", "rival", data=INPUT_KEYS),
            ],
        ),
    ]


def lead(state: State) -> Value:
    degradation, choice = degradation_of(state), model_of(state)
    model = choice.options.open(state["scale"])[0]
    who = f"the filter {choice.name}" if model.is_baseline else f"the network {choice.name}"
    if degradation is None:
        return {"text": f"This is super-resolution: {who} enlarged this small picture {state['scale']} times."}
    steps = {"blurred": degradation.sigma_x or degradation.sigma_y, "shrunk": True, "made noisy": degradation.noise}
    *first, last = [word for word, done in (steps | {"compressed": degradation.jpeg}).items() if done]
    damage = f"{', '.join(first)} and {last}" if first else last
    did = "enlarged" if model.is_baseline else "restored"
    return {"text": f"This is super-resolution: the picture was {damage}, and {who} {did} it."}


def slider(state: State) -> Task[Value]:
    experiment = experiment_of(state)
    left, right = (
        (yield from side_of(experiment, shown(state, "left"))),
        (yield from side_of(experiment, shown(state, "right"))),
    )
    caption = "Drag the line to compare. Double-click to zoom, then drag to pan."
    return widgets.slider(left, right, (yield from study(experiment)).size, caption)


def in_sight(state: State) -> dict[Contender, str]:
    """With their labels. The input is scored as it is shown, with its pixels repeated."""
    sides = [shown(state, "left"), shown(state, "right")]
    others = [BICUBIC, *(side for side in sides if not isinstance(side, str)), model_of(state), *rivals_of(state)]
    return ({PIXELS: "Input"} if "input" in sides else {}) | {
        contender: contender.label for contender in {c.label: c for c in others}.values()
    }


def score_table(state: State) -> Task[Value]:
    experiment, rows, remarks = experiment_of(state), [], []
    names = (*USUAL, "lpips") if has_lpips() and state["lpips"] else USUAL
    for contender, label in in_sight(state).items():
        outcome = yield from restored(experiment, contender)
        rgb, luma = (
            (yield from scores(experiment, contender, names)),
            (yield from scores(experiment, contender, ("psnr",), True)),
        )
        cells = [METRICS[name].text(value) for name, value in (*rgb.items(), *luma.items())]
        rows.append([label, *cells, "" if outcome.seconds is None or label == "Input" else f"{outcome.seconds:.2f} s"])
        remarks += [f"{label} was {remark}." for remark in outcome.remarks]
    headings = [*(METRICS[name].title for name in names), "Luma PSNR"] if experiment.degradation else []
    caption = "Higher is closer to the truth" + (", but for LPIPS." if "lpips" in names else ".")
    caption = caption if headings else "Scores need a truth: degrade a picture to see them."
    return {"headings": ["Result", *headings, "Time"], "rows": rows, "caption": " ".join([caption, *remarks])}


def differences(state: State) -> Task[Figure]:
    experiment, sides = experiment_of(state), [shown(state, "right"), shown(state, "left"), model_of(state)]
    contender = next(side for side in sides if not isinstance(side, str))
    pixels, bicubic = (yield from result(experiment, contender)), (yield from result(experiment, BICUBIC))
    return differences_figure(contender.label, pixels, bicubic, (yield from study(experiment)).truth)


def paper(state: State) -> Task[Figure]:
    """`sr figure` of what is on screen."""
    experiment, labels = experiment_of(state), in_sight(state)
    subject, made = (yield from study(experiment)), (yield from results(experiment, *labels))
    try:
        x, y, width, height = (int(edge) for edge in state["box"])
    except ValueError:
        raise SettingError("the page is out of date; reload it") from None
    if not (0 <= x < x + width <= subject.size[0] and 0 <= y < y + height <= subject.size[1]):
        raise SettingError("that crop lies outside the picture")
    return crops_figure({label: made[c.label] for c, label in labels.items()}, subject.truth, [(x, y, width, height)])


def small_picture(state: State) -> Task[Picture]:
    """The input, of the region or the whole picture, for another tool to enlarge."""
    experiment = experiment_of(state)
    if not state["whole"]:
        return Picture(((yield from study(experiment)).low,))
    whole = Region(0, 0, 2**31).of((yield from first_frame(experiment.path))).rgb()
    return experiment.degradation(whole, experiment.seed) if experiment.degradation else Picture((whole,))


def fits(state: State) -> Task[Value]:
    """Fails unless the uploaded result is one of this input."""
    yield from results(experiment_of(state), *rivals_of(state))
    return None
