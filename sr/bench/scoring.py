"""From models and folders of pictures to a paper's table: `sr.evaluate`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from sr.analysis.cost import cost_task
from sr.analysis.evaluation import Evaluation, Setup, evaluate_task, evaluate_without_truths_task
from sr.analysis.protocols import protocol_named
from sr.analysis.rows import OTHER_KEYS, Row, join_notes, mean_rows, picture_rows
from sr.analysis.scores import USUAL_METRICS, Metric, custom_metric, metric_named
from sr.bench.arguments import (
    Driver,
    Models,
    PathLike,
    as_list,
    as_paths,
    check_replaceable,
    name_methods,
    with_names,
    write_file,
)
from sr.bench.plots import plots_figure
from sr.errors import SettingError
from sr.files import pictures_in
from sr.inference.progress import finish
from sr.views.drawing import draw, figure_format
from sr.views.tables import WRITERS, Scores
from sr.words import unique

MetricLike = str | Callable[..., Any]
Metrics = MetricLike | Sequence[MetricLike] | Mapping[str, Callable[..., Any]]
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
    truth_folders, result_folders, table_paths = as_paths(folders), as_paths(results), as_paths(out)
    if not truth_folders and (inputs is None or result_folders or sweep or plot):
        raise SettingError("give a folder of true pictures; without one, only a folder of inputs can be scored")
    rules = protocol_named(protocol, scale)
    if sweep:
        rules = rules.with_sweep(sweep)
    metrics, wants_cost = _choose_metrics(metric, frm, has_truths=bool(truth_folders))
    for path in table_paths:
        if path.suffix.lower() not in WRITERS:
            raise SettingError(f"{path.name}: the name of a table must end in one of {', '.join(WRITERS)}")
        check_replaceable(path, [], overwrite)
    if not as_list(models) and not result_folders:
        models = rules.usual_models
    methods = name_methods(models, scale, anchor, device, precision)
    if plot:
        figure_format(Path(plot))
        read_from = [*truth_folders, *result_folders, *as_paths(inputs or ())]
        check_replaceable(Path(plot), (path for folder in read_from for path in pictures_in(folder)), overwrite)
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
        write_file(path, WRITERS[path.suffix.lower()](rows.scores).encode(errors="replace"))
    if plot:
        write_file(Path(plot), draw(plots_figure(evaluations), figure_format(Path(plot))))
    return rows


def _choose_metrics(given: Metrics, frm: bool, has_truths: bool) -> tuple[dict[str, Metric], bool]:
    """Return the metrics to score, and whether the cost is wanted too."""
    metrics = {name: metric for name, metric in USUAL_METRICS.items() if has_truths and (frm or name != "frm")}
    wants_cost = False
    for name, item in with_names(given):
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
