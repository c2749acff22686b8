"""From a model to a paper's table, curves and comparison figure: `sr.evaluate` and `sr.figure`."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sr.analysis.cost import cost_task
from sr.analysis.evaluation import Evaluation, Setup, evaluate_task, evaluate_without_truths_task
from sr.analysis.matching import find_mismatch
from sr.analysis.protocols import Sweep, protocol_named
from sr.analysis.region import box_around
from sr.analysis.rows import OTHER_KEYS, Row, exact_pictures, join_notes, mean_rows, picture_rows
from sr.analysis.sample import Result, Sample, crop_to_size, in_one_pass, restore_task, visible_rgb
from sr.analysis.scores import USUAL_METRICS, Metric, custom_metric, metric_named
from sr.atomic import whole_file
from sr.catalogue import DEFAULT_MODEL
from sr.errors import PictureError, SettingError, check_range
from sr.files import PictureLike, as_picture, origin_of, pictures_in
from sr.files.naming import check_not_input
from sr.inference.degrade import Degradation
from sr.inference.description import Box, Description, InputDescription
from sr.inference.origins import source_and_header, source_name
from sr.inference.progress import Task, finish, subtask
from sr.inference.setup import load_model
from sr.models import ModelLike
from sr.models.loading import name_or_model
from sr.models.names import short_name
from sr.options import Options
from sr.views.compare import crops_figure
from sr.views.drawing import draw, figure_format, is_figure
from sr.views.figure import Figure, Plot
from sr.views.frequencies import rings_plot
from sr.views.robustness import curves_plot
from sr.views.tables import WRITERS, Scores
from sr.words import unique

PathLike = str | os.PathLike[str]
Models = Mapping[str, ModelLike] | Sequence[ModelLike] | ModelLike
MetricLike = str | Callable[..., Any]
Metrics = MetricLike | Sequence[MetricLike] | Mapping[str, Callable[..., Any]]
Driver = Callable[[Task[Any]], Any]  # takes a task to its end, as `finish` does
COST = "cost"


class Rows(list[Row]):
    """The rows of an evaluation, as a plain list that also knows its metrics, for tables."""

    scores: Scores


def evaluate(
    folders: PathLike | Sequence[PathLike],
    models: Models = (),
    *,
    results: PathLike | Sequence[PathLike] = (),
    inputs: PathLike | None = None,
    protocol: str = "bicubic",
    scale: int = 4,
    sweep: str | None = None,
    metric: Metrics = (),
    frm: bool = True,
    anchor: bool = False,
    per_picture: bool = False,
    out: PathLike | Sequence[PathLike] = (),
    plot: PathLike | None = None,
    overwrite: bool = False,
    device: str | torch.device | None = None,
    precision: str = "auto",
    drive: Driver = finish,
) -> Rows:
    """Score models, or other tools' results, on folders of true pictures. Return a dict for each row.

    For example, `sr.evaluate(["Set5", "Set14"], ["bicubic", "photo"], out="table.tex")`.

    Args:
        folders: folders of true pictures. With none, `inputs` are scored by metrics that need no truth.
        models: whatever `upscale` takes as a model: one, a list, or a dict by the names to show.
        results: folders of other tools' results, named as the truths.
        inputs: a folder of small pictures to enlarge, in place of the protocol's degradation.
        protocol: "bicubic", "table1", "table2" or "gaussian8".
        sweep: one damage to vary, such as "sigma=0:4:9", "noise=0:50:6" or "jpeg=20:100:5".
        metric: what to add to PSNR, SSIM and FRM: "lpips"; "cost", for multiply-adds and time; or your own functions,
            in a dict by name. Each gets a result and its truth, or a result alone, as RGB (1, 3, H, W) in [0, 1].
        frm: whether to score FRM.
        anchor: also score each external model with `anchor`.
        per_picture: give a row for each picture, in place of the means.
        out: files to write the rows to, as .csv, .json, .md or .tex.
        plot: a .pdf or .png for a sweep's curves, and the mean gain by DCT ring.
        overwrite: let `out` and `plot` replace files. Without it, only an earlier figure is replaced.
    """
    truth_folders, result_folders, table_paths = _as_paths(folders), _as_paths(results), _as_paths(out)
    if not truth_folders and (inputs is None or result_folders or sweep or plot):
        raise SettingError("give a folder of true pictures; without one, only a folder of inputs can be scored")
    rules = protocol_named(protocol, scale)
    if sweep:
        rules = rules.with_sweep(sweep)
    metrics, wants_cost = _choose_metrics(metric, frm, has_truths=bool(truth_folders))
    for path in table_paths:
        if path.suffix.lower() not in WRITERS:
            raise SettingError(f"{path.name}: the name of a table must end in one of {', '.join(WRITERS)}")
        _check_replaceable(path, [], overwrite)
    if not _as_list(models) and not result_folders:
        models = rules.usual_models
    methods = _name_methods(models, scale, anchor, device, precision)
    if plot:
        figure_format(Path(plot))
        read_from = [*truth_folders, *result_folders, *_as_paths(inputs or ())]
        _check_replaceable(Path(plot), (path for folder in read_from for path in pictures_in(folder)), overwrite)
        if not methods:
            raise SettingError("a plot is of models, so name at least one")

    setup = Setup(rules, methods, result_folders, Path(inputs) if inputs else None, metrics, rings=bool(plot))
    evaluations: list[Evaluation] = []
    for task in [evaluate_task(folder, setup) for folder in truth_folders] or [evaluate_without_truths_task(setup)]:
        evaluation = drive(task)
        evaluation.name = unique(evaluation.name, [earlier.name for earlier in evaluations])
        evaluations.append(evaluation)
    make_rows = picture_rows if per_picture else mean_rows
    rows = Rows(row for evaluation in evaluations for row in make_rows(evaluation))
    if wants_cost:
        costs = {method: drive(cost_task(options, scale)) for method, options in methods.items()}
        for row in rows:
            cost = costs.get(row["method"])
            row |= {"macs": cost and cost.macs, "milliseconds": cost and cost.milliseconds}
            if cost and cost.tiled:
                row["notes"] = join_notes([row["notes"], "its cost was measured in tiles"])

    scoring = rules.scoring if truth_folders else f"×{scale}, with no truths"
    rows.scores = Scores(list(rows), metrics, scoring)
    for path in table_paths:
        _write(path, WRITERS[path.suffix.lower()](rows.scores).encode(errors="replace"))
    if plot:
        _write(Path(plot), draw(_plots_figure(evaluations), figure_format(Path(plot))))
    return rows


def _choose_metrics(given: Metrics, frm: bool, has_truths: bool) -> tuple[dict[str, Metric], bool]:
    """Return the metrics to score, and whether the cost is wanted too."""
    metrics = {name: metric for name, metric in USUAL_METRICS.items() if has_truths and (frm or name != "frm")}
    wants_cost = False
    for name, item in _with_names(given):
        if isinstance(item, str) and item.lower() == COST:
            wants_cost = True
        elif isinstance(item, str):
            if not has_truths:
                raise SettingError(f"{item} needs a folder of true pictures")
            metrics[item.lower()] = metric_named(item.lower())
        else:
            name = unique(str(name or getattr(item, "__name__", type(item).__name__)), {*metrics, *OTHER_KEYS})
            metrics[name] = custom_metric(name, item, has_truths)
    if not metrics:
        raise SettingError("with no true pictures, give a metric that needs none, as metric={'name': function}")
    return metrics, wants_cost


def _plots_figure(evaluations: Sequence[Evaluation]) -> Figure:
    """Plot each set's curves, if there is a sweep, and its gains by DCT ring."""
    protocol = evaluations[0].setup.protocol
    plots = []
    notes = []
    for evaluation in evaluations:
        own = _curves(evaluation, protocol.sweep) if protocol.sweep else []
        gains = defaultdict[str, list[np.ndarray]](list)
        for key, series in evaluation.series.items():
            if key.method in evaluation.setup.models:
                gains[key.method] += series.ring_gains
        label = "Mean gain over bicubic, in dB"
        if len(protocol.degradations) > 1:
            label += ", over all the degradations"
        own.append(rings_plot({method: np.mean(each, 0) for method, each in gains.items()}, label, "dB"))
        plots += [replace(plot, y_label=f"{evaluation.name}: {plot.y_label}") for plot in own]
        notes += [f"{row['method']}: {row['notes']}." for row in mean_rows(evaluation) if row["notes"]]
    caption = " ".join(dict.fromkeys(notes))
    return Figure("evaluation", "", plots, caption, input=f"Protocol {protocol.name}, at {protocol.scoring}")


def _curves(evaluation: Evaluation, sweep: Sweep) -> list[Plot]:
    setup = evaluation.setup
    trained_on = {name: load_model(options, setup.protocol.scale).trained_on for name, options in setup.models.items()}
    xs = {degradation: sweep.value_in(degradation) or 0 for degradation in setup.protocol.degradations}
    plots = []
    for name, metric in setup.metrics.items():
        if name in USUAL_METRICS and name != "psnr":  # SSIM and FRM follow PSNR closely
            continue
        curves = defaultdict[str, dict[float, float]](dict)
        for (method, degradation), series in evaluation.series.items():
            if method in setup.models and degradation:
                exact = exact_pictures(evaluation, degradation)
                scores = [each[name] for picture, each in series.scores.items() if picture not in exact]
                curves[method][xs[degradation]] = float(np.mean(scores))
        plots.append(curves_plot(sweep, metric, curves, trained_on, (min(xs.values()), max(xs.values()))))
    return plots


def figure(
    truth: PictureLike,
    out: PathLike,
    models: Models = (),
    *,
    results: PathLike | Sequence[PathLike] = (),
    crops: Iterable[tuple[int, int, int, int]] = (),
    degradation: Degradation | None = None,
    seed: int = 0,
    anchor: bool = False,
    overwrite: bool = False,
    device: str | torch.device | None = None,
    drive: Driver = finish,
) -> None:
    """Write a paper's comparison to `out`, a .pdf or .png: the picture with its boxes, and each crop from each model.

    For example, `sr.figure("truth.png", "figure.pdf", ["bicubic", "photo"], crops=[(40, 30, 64, 64)])`.

    `crops` are (x, y, width, height) in the truth; by default there is one, in the middle. The default `degradation` is
    that of `evaluate`: antialiased bicubic shrinking by 4. The other arguments are as in `evaluate`.
    """
    degradation = degradation or protocol_named("bicubic", 4).degradations[0]
    result_paths = _as_paths(results)
    source, _ = source_and_header(truth)
    format = figure_format(Path(out))
    _check_replaceable(Path(out), [*result_paths, *([source] if isinstance(source, Path) else [])], overwrite)
    pixels = degradation.crop(visible_rgb(as_picture(source)))
    described = InputDescription(source_name(source), degradation=degradation)
    sample = Sample(degradation.degrade_part(pixels, seed), degradation.scale, pixels, described)
    boxes = _check_crops(list(crops), sample.size)
    given = {path: _read_result(path, sample) for path in result_paths}
    methods = _name_methods(_as_list(models) or ["bicubic", DEFAULT_MODEL], sample.scale, anchor, device, "auto")

    def restore_all() -> Task[dict[str, Result]]:
        restored = {}
        for index, (method, options) in enumerate(methods.items()):
            task = restore_task(sample, in_one_pass(sample, options))
            restored[method] = yield from subtask(task, index / len(methods), (index + 1) / len(methods), method)
        return restored

    shown = drive(restore_all())
    notes = [f"{method} was run in tiles." for method, result in shown.items() if result.description.tiled]
    for path, result in given.items():
        label = unique(path.stem, shown)
        shown[label] = result
        told = Degradation.from_origin(origin_of(path))
        if told is None:
            notes.append(f"The input of {label} was not checked.")
        elif not told.same_as(degradation):
            notes.append(f"The input of {label} had {told}.")
    _write(Path(out), draw(crops_figure(sample, shown, boxes, " ".join(notes)), format))


def _check_crops(crops: Sequence[tuple[int, int, int, int]], size: tuple[int, int]) -> list[Box]:
    width, height = size
    if not crops:
        return [box_around(width // 2, height // 2, min(max(32, min(size) // 4), *size), size)]
    boxes = [Box(*crop) for crop in crops]
    for box in boxes:
        check_range("a crop's x", box.left, 0, width - 1, whole=True)
        check_range("a crop's y", box.top, 0, height - 1, whole=True)
        check_range("that crop's width", box.width, 1, width - box.left, whole=True)
        check_range("that crop's height", box.height, 1, height - box.top, whole=True)
    return boxes


def _read_result(path: Path, sample: Sample) -> Result:
    pixels = crop_to_size(path.name, visible_rgb(as_picture(path)), sample.size, sample.scale)
    if sample.truth is not None and (mismatch := find_mismatch(pixels, sample.truth)):
        raise PictureError(f"{path} {mismatch}")
    return Result(pixels, Description(path.stem, sample.scale))


def _name_methods(
    models: Models, scale: int, anchor: bool, device: str | torch.device | None, precision: str
) -> dict[str, Options]:
    """Open each model, and give it a name that no other has."""
    methods: dict[str, Options] = {}
    for title, given in _with_names(models):
        model = name_or_model(given, device, title, precision)
        name = unique(str(title or (short_name(model) if isinstance(model, str) else model.title)), methods)
        methods[name] = Options(model, device=device, precision=precision, title=name)
        if load_model(methods[name], scale).external and anchor:
            methods[f"{name} + anchor"] = replace(methods[name], anchor=True)
    return methods


def _check_replaceable(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Unless asked, replace only an earlier figure. People add to tables by hand."""
    if os.path.lexists(path) and not is_figure(path):
        check_not_input(path, list(inputs))
        if not overwrite:
            raise FileExistsError(f"{path} is in the way; --overwrite replaces it")


def _as_list(value: Any) -> Any:
    """Put a single item in a list. A dict stays as it is."""
    return value if isinstance(value, list | tuple | Mapping) else [value]


def _with_names(value: Any) -> list[tuple[str | None, Any]]:
    """Return the items of a dict with their names, and those of a list, or a single one, with None."""
    return list(value.items()) if isinstance(value, Mapping) else [(None, item) for item in _as_list(value)]


def _as_paths(value: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(item) for item in _as_list(value)]


def _write(path: Path, content: bytes) -> None:
    with whole_file(path) as temporary:
        temporary.write_bytes(content)
