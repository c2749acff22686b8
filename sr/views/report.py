"""The Lab's figures for one sample, as a folder of files."""

import csv
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, fields, replace
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np

from sr.analysis.ablation import map_costs_task, paper_cases
from sr.analysis.attribution import NoGradients, attribution_task, check_spot
from sr.analysis.inspection import maps_task, warped_channel_task
from sr.analysis.layers import Layer, layer_activations, list_layers, missing_layers, skip_layer_task
from sr.analysis.sample import Result, Sample, restore_task
from sr.analysis.spectra import branch_outputs
from sr.atomic import whole_file
from sr.errors import ModelError, SettingError
from sr.files import Origin, Picture, origin_of
from sr.files.naming import check_not_input
from sr.inference.progress import Progress, Task, finish, subtask
from sr.inference.setup import load_model
from sr.nets import FreqNet
from sr.options import Options
from sr.views.ablation import cases_figure, costs_figure
from sr.views.attribution import attribution_figure
from sr.views.compare import differences_figure
from sr.views.drawing import draw
from sr.views.figure import Figure
from sr.views.frequencies import FIRST_CHANNEL, branches_figure, channel_figure, errors_figure, mosaic_figure
from sr.views.layers import activations_figure, layers_figure, skipped_figure
from sr.views.maps import Colouring, heads_figure, map_figure, maps_figure, warp_figure
from sr.views.tables import spreadsheet_safe

ORIGIN = Origin("inspect")
# All that a report may write. One that a user has renamed, to keep it, is not among them.
FIGURE_FILES = {
    f"{name}.png"
    for name in (
        *("result", "differences", "mosaic", "channel-2-5", "errors", "attribution", "layers", "features", "skipped"),
        *("branches", "maps", "map-1.1", "warp", "heads", "ablation", "costs", "frozen"),
    )
}
# A file that has no tag of its own counts as an earlier report's if this figure of that report lies beside it.
COMPANIONS = {"offsets.npy": "maps.png", "attribution.npy": "attribution.png", "layers.csv": "layers.png"}


@dataclass
class _Report:
    sample: Sample
    options: Options
    figures: list[Figure | None] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def restore(self, off: str) -> Result:
        return finish(restore_task(self.sample, replace(self.options, off=off, warp=1)))

    def add_array(self, name: str, array: np.ndarray) -> None:
        file = BytesIO()
        np.save(file, array)
        self.files[name] = file.getvalue()


def report_task(
    sample: Sample, options: Options, folder: Path, inputs: Sequence[Path], spot: tuple[int, int] | None, layer: str
) -> Task[list[Path]]:
    """Write the result, and every figure that the model can have. Return the files; the remarks say what is missing."""
    spot = check_spot(sample, spot)
    model = load_model(options, sample.scale)
    if layer and (reason := missing_layers(model)):
        raise ModelError(reason)
    report = _Report(sample, options)
    result = yield from subtask(restore_task(sample, options), 0, 0.1)
    bicubic = finish(restore_task(sample, Options("bicubic")))
    report.figures += [
        differences_figure(sample, result, bicubic),
        mosaic_figure(sample, result.label, result.pixels, [result.description]),
        channel_figure(sample, result, bicubic, *FIRST_CHANNEL),
        errors_figure(sample, [result], bicubic),
    ]
    missing = []
    try:
        attribution = yield from subtask(attribution_task(sample, options, spot), 0.1, 0.2)
        report.figures.append(attribution_figure(sample, [attribution]))
        report.add_array("attribution.npy", attribution.map)
    except NoGradients as error:
        missing.append(str(error))
    if reason := missing_layers(model):
        missing.append(reason)
    else:
        _add_layers(report, result, spot, layer)
    if model.is_a(FreqNet):
        _add_branches(report)
    if model.has_maps:
        yield from subtask(_add_maps(report), 0.2, 0.9)
    else:
        missing.append("only an SCHN has hallucination maps")
    if missing:
        yield Progress(0.9, remark=f"some figures are left out: {'; '.join(missing)}")

    yield Progress(0.9, "drawing")
    file = BytesIO()
    Picture((result.pixels,)).tagged(ORIGIN).save(file)
    files = {"result.png": file.getvalue()}
    files |= {f"{figure.name}.png": draw(figure, "png", ORIGIN) for figure in report.figures if figure}
    return _replace_report(folder, files | report.files, inputs)


def _add_layers(report: _Report, result: Result, spot: tuple[int, int], name: str) -> None:
    sample, options = report.sample, report.options
    listing = list_layers(sample, options)
    report.figures.append(layers_figure(listing))
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(each.name for each in fields(Layer))
    writer.writerows(map(spreadsheet_safe, astuple(layer)) for layer in listing.layers)
    report.files["layers.csv"] = text.getvalue().encode()

    layer = listing.named(name) if name else listing.usual_choice
    if name and layer is None:
        raise SettingError(f"{result.label} runs no layer called {name!r}; without --layer, layers.csv lists them")
    if layer:
        report.figures.append(activations_figure(layer_activations(sample, options, layer.name, spot)))
    if layer and layer.can_skip:
        report.figures.append(skipped_figure(sample, result, finish(skip_layer_task(sample, options, layer.name))))


def _add_branches(report: _Report) -> None:
    intact = report.restore("")
    results = {
        intact.label: intact,
        "spatial branch alone": report.restore("frequency"),
        "frequency branch alone": report.restore("spatial"),
    }
    branches = branch_outputs(report.sample, replace(report.options, off=""))
    report.figures.append(branches_figure(report.sample, branches, results, report.restore("all")))


def _add_maps(report: _Report) -> Task[None]:
    sample, options = report.sample, report.options
    intact = replace(options, off="", warp=1)
    maps = yield from subtask(maps_task(sample, options), 0, 0.1)
    report.add_array("offsets.npy", maps.offsets)
    cases = {case: report.restore(off) for case, off in paper_cases(maps.offsets.shape[1]).items()}
    report.figures += [
        maps_figure(maps, Colouring()),
        map_figure(sample, maps, 0, 0, Colouring()),
        warp_figure(finish(warped_channel_task(sample, options, 0, None)), 0),
        heads_figure(sample, maps),
        cases_figure(sample, cases),
        costs_figure((yield from subtask(map_costs_task(sample, intact), 0.2, 0.6))),
        costs_figure((yield from subtask(map_costs_task(sample, intact, frozen=True), 0.6, 1))),
    ]


def _replace_report(folder: Path, files: dict[str, bytes], inputs: Sequence[Path]) -> list[Path]:
    """Write the files. Only an earlier report's are replaced, and those of it that this one lacks are removed."""
    earlier = {path for path in folder.glob("*.png") if path.name in FIGURE_FILES and origin_of(path) == ORIGIN}
    earlier |= {folder / name for name, figure in COMPANIONS.items() if folder / figure in earlier}
    written = [folder / name for name in files]
    for path in (*written, *earlier):
        check_not_input(path, inputs)
        if os.path.lexists(path) and path not in earlier:
            raise SettingError(f"{path} is not from an earlier inspection, and would be replaced; give another folder")
    for name, content in files.items():
        with whole_file(folder / name) as temporary:
            temporary.write_bytes(content)
    for path in earlier - set(written):
        path.unlink(missing_ok=True)
    return written
