"""From a model to a paper's table, curves and comparison figure: `sr.evaluate` and `sr.figure`."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sr.analysis.evaluation import Bench, Evaluation, Row, evaluate_task
from sr.analysis.protocols import protocol_named
from sr.analysis.scores import chosen_metrics
from sr.analysis.study import Study, fitted, restore_task
from sr.atomic import whole_file
from sr.catalogue import DEFAULT_MODEL
from sr.errors import SettingError, check_range
from sr.files import PictureLike, as_picture, origin_of, pictures_in
from sr.files.naming import check_not_input
from sr.inference.degrade import Degradation
from sr.inference.options import Options
from sr.inference.progress import Task, finish, portion
from sr.inference.upscale import peek
from sr.models import ModelLike
from sr.models.loading import name_or_model
from sr.models.names import short_name, unique
from sr.views.compare import Crop, crops_figure
from sr.views.drawing import drawn, format_of_figure, is_figure
from sr.views.figure import Figure, Plot
from sr.views.frequencies import gains_plot
from sr.views.robustness import TRAINED_ON, curves_plot
from sr.views.tables import WRITERS

PathLike = str | os.PathLike[str]
Models = Mapping[str, ModelLike] | Sequence[ModelLike] | ModelLike
Driver = Callable[[Task[Any]], Any]  # takes a task to its end, as `finish` does


def evaluate(
    folders: PathLike | Sequence[PathLike],
    models: Models = (),
    *,
    results: PathLike | Sequence[PathLike] = (),
    inputs: PathLike | None = None,
    protocol: str = "bicubic",
    scale: int = 4,
    sweep: str | None = None,
    metric: str | Sequence[str] = (),
    anchor: bool = False,
    per_picture: bool = False,
    out: PathLike | Sequence[PathLike] = (),
    plot: PathLike | None = None,
    overwrite: bool = False,
    device: str | torch.device | None = None,
    precision: str = "auto",
    drive: Driver = finish,
) -> list[Row]:
    """Score models, or other tools' results, on folders of true pictures. Returns a dict for each row.

    Args:
        models: whatever `upscale` takes as a model: one, a list, or a dict by the names to show.
        results: folders of other tools' results, named as the truths.
        inputs: a folder of small pictures to enlarge, in place of the protocol's degradation.
        protocol: "bicubic", "table1", "table2" or "gaussian8".
        sweep: such as "sigma=0:4:9", "noise=0:50:6" or "jpeg=20:100:5".
        metric: "lpips", to add to PSNR, SSIM and FRM.
        anchor: also score each guest anchored.
        per_picture: a row for each picture, in place of the means.
        out: files to write the rows to, as .csv, .json, .md or .tex.
        plot: a .pdf or .png for a sweep's curves, and the mean gain by DCT ring.
        overwrite: let `out` and `plot` replace files. Without it, only an earlier figure is replaced.
    """
    rules, outs, tools = protocol_named(protocol, scale), _paths(out), _paths(results)
    rules = rules.sweeping(sweep) if sweep else rules
    if wrong := [path for path in outs if path.suffix.lower() not in WRITERS]:
        raise SettingError(f"{wrong[0].name}: the name of a table must end in one of {', '.join(WRITERS)}")
    for path in outs:
        _check_replaceable(path, [], overwrite)
    methods = _methods(_listed(models) or ([] if tools else rules.usual_models), scale, anchor, device, precision)
    if plot:
        format_of_figure(Path(plot))
        read_from = *_paths(folders), *tools, *_paths(inputs or ())
        _check_replaceable(Path(plot), (path for folder in read_from for path in pictures_in(folder)), overwrite)
        if not methods:
            raise SettingError("a plot is of models, so name at least one")
    bench = Bench(rules, methods, tools, Path(inputs) if inputs else None, chosen_metrics(_listed(metric)), bool(plot))
    evaluations = [drive(evaluate_task(folder, bench)) for folder in _paths(folders)]
    for index, evaluation in enumerate(evaluations):
        evaluation.name = unique(evaluation.name, [earlier.name for earlier in evaluations[:index]])
    rows = [row for evaluation in evaluations for row in evaluation.rows(per_picture)]
    for path in outs:
        _write(path, WRITERS[path.suffix.lower()](rows).encode(errors="replace"))
    if plot:
        subject = f"Protocol {rules.name}, at ×{scale}, scored on {'luma' if rules.on_luma else 'RGB'}."
        _write(Path(plot), drawn(_summary(evaluations), format_of_figure(Path(plot)), subject))
    return rows


def _summary(evaluations: Sequence[Evaluation]) -> Figure:
    plots = list[Plot]()
    for evaluation in evaluations:
        bench, own = evaluation.bench, list[Plot]()
        series = {key: value for key, value in evaluation.series.items() if key[0] in bench.models}
        if damage := bench.protocol.swept:
            seen = {name: options.open(bench.protocol.scale)[0].trained_on for name, options in bench.models.items()}
            xs = list(map(damage.of, bench.protocol.cells))
            for metric in (name for name in bench.metrics if name in ("psnr", "lpips")):
                curves = defaultdict[str, dict[float, float]](dict)
                for (name, cell), one in series.items():
                    curves[name][damage.of(cell or Degradation())] = float(np.mean([s[metric] for s in one.scores]))
                own.append(curves_plot(damage, metric, curves, seen, (min(xs), max(xs))))
        gains = {
            name: [s.ring_gains / len(s.pictures) for (n, _), s in series.items() if n == name] for name in bench.models
        }
        label = "Mean gain over bicubic, in dB" + ", over all the degradations" * (len(bench.protocol.cells) > 1)
        own.append(gains_plot({name: np.mean(each, 0) for name, each in gains.items()}, label))
        plots += [replace(plot, y_label=f"{evaluation.name}: {plot.y_label}") for plot in own]
    return Figure("evaluation", "", plots, TRAINED_ON * bool(evaluations[0].bench.protocol.swept))


def figure(
    truth: PictureLike,
    out: PathLike,
    models: Models = (),
    *,
    results: PathLike | Sequence[PathLike] = (),
    crops: Iterable[Crop] = (),
    degradation: Degradation | None = None,
    seed: int = 0,
    anchor: bool = False,
    overwrite: bool = False,
    device: str | torch.device | None = None,
    drive: Driver = finish,
) -> None:
    """Write a paper's comparison to `out`, a .pdf or .png: the picture with its boxes, and each crop from each model.

    `crops` are (x, y, width, height) in the truth; by default one, in the middle. The rest are as in `evaluate`.
    """
    degradation, files = degradation or Degradation(), _paths(results)
    source, name, _ = peek(truth)
    format_of_figure(Path(out))
    _check_replaceable(Path(out), [*files, *([source] if isinstance(source, Path) else [])], overwrite)
    pixels = degradation.crop(as_picture(source).rgb())
    study = Study(degradation(pixels, seed).frames[0], degradation.scale, pixels)
    (width, height), side = study.size, min(max(32, min(study.size) // 4), *study.size)
    boxes = list(crops) or [((width - side) // 2, (height - side) // 2, side, side)]
    for x, y, across, down in boxes:
        check_range("a crop's x", x, 0, width - 1, whole=True)
        check_range("a crop's y", y, 0, height - 1, whole=True)
        check_range("that crop's width", across, 1, width - x, whole=True)
        check_range("that crop's height", down, 1, height - y, whole=True)
    given = {path: fitted(path.name, as_picture(path).rgb(), study.size, study.scale) for path in files}
    methods = _methods(_listed(models) or ["bicubic", DEFAULT_MODEL], study.scale, anchor, device, "auto")

    def restore_all() -> Task[dict[str, np.ndarray]]:
        shown = {}
        for index, (method, options) in enumerate(methods.items()):
            task = portion(restore_task(study, options), index / len(methods), (index + 1) / len(methods), method)
            shown[method] = (yield from task).pixels
        return shown

    shown, subject = drive(restore_all()), f"{name}: {degradation}."
    for path, result in given.items():
        shown[label := unique(path.stem, shown)] = result
        if not ((told := Degradation.of(origin_of(path))) and told.same_as(degradation)):
            subject += f" The input of {label} " + (f"had {told}." if told else "was not checked.")
    _write(Path(out), drawn(crops_figure(shown, pixels, boxes), format_of_figure(Path(out)), subject))


def _methods(
    models: Any, scale: int, anchor: bool, device: str | torch.device | None, precision: str
) -> dict[str, Options]:
    methods: dict[str, Options] = {}
    for title, model in models.items() if isinstance(models, Mapping) else ((None, model) for model in models):
        model = name_or_model(model, device, title)
        options = Options(model, device=device, precision=precision)
        name = unique(str(title or (short_name(model) if isinstance(model, str) else model.title)), methods)
        methods[name] = options
        if options.open(scale)[0].guest and anchor:
            methods[f"{name} + anchor"] = replace(options, anchor=True)
    return methods


def _check_replaceable(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Unasked, only a figure replaces an earlier figure: people add to tables by hand."""
    if os.path.lexists(path) and not is_figure(path):
        check_not_input(path, list(inputs))
        if not overwrite:
            raise FileExistsError(f"{path} is in the way; --overwrite replaces it")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple | Mapping) else [value]


def _paths(value: PathLike | Sequence[PathLike]) -> list[Path]:
    return list(map(Path, _listed(value)))


def _write(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)
