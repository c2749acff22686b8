"""Every figure of the Lab for one study, as files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from sr.analysis.ablation import cases, costs_task
from sr.analysis.inspection import STRONGEST_WARP, inside_task, inspect_task
from sr.analysis.spectra import branch_planes
from sr.analysis.study import Study, restore_task
from sr.atomic import whole_file
from sr.errors import ModelError, SettingError, check_range
from sr.files import Origin, Picture, origin_of
from sr.files.naming import check_not_input
from sr.inference.options import Options
from sr.inference.progress import Progress, Task, finish, portion
from sr.views.ablation import cases_figure, costs_figure
from sr.views.compare import differences_figure
from sr.views.drawing import drawn
from sr.views.frequencies import branches_figure, channel_figure, errors_figure, mosaic_figure
from sr.views.maps import Colouring, heads_figure, map_figure, maps_figure, warp_figure

ORIGIN = Origin("inspect")
OPTIONAL = "branches", "maps", "map-1.1", "warp", "heads", "ablation", "costs", "frozen"  # only some models have these
FIRST_CHANNEL = 2, 5  # just past the middle of what a ×4 input holds, so that input, result and truth all differ


def report_task(study: Study, options: Options, warp: float, folder: Path, inputs: Sequence[Path]) -> Task[list[Path]]:
    """Write the figures that the model has parts for, its result and its raw offsets. Returns the files."""

    def restored(**changes: Any) -> np.ndarray:
        return finish(restore_task(study, replace(options, **changes))).pixels

    check_range("warp", warp, 0, STRONGEST_WARP)
    model, truth = options.open(study.scale)[0], study.truth
    if warp != 1 and not model.maps:
        raise ModelError(f"{model.title} has no hallucination maps, and so no warp to change")
    seen = (yield from portion(inspect_task(study, options, warp), 0, 0.1)) if model.maps else None
    result = seen.results[-1].frames[0] if seen and warp != 1 else restored()
    name, bicubic = model.title, restored(model="bicubic", off="")
    figures = [
        differences_figure(name, result, bicubic, truth),
        mosaic_figure(name, result),
        channel_figure(*FIRST_CHANNEL, name, bicubic, result, truth),
        errors_figure({name: result}, bicubic, truth),
    ]
    if model.branches:
        alone = {f"without {branch}": restored(off=branch) for branch in model.branches}
        figures.append(
            branches_figure(branch_planes(study, options), {name: restored(off=""), **alone}, bicubic, truth)
        )
    if seen:
        intact = replace(options, off="")
        figures += [
            maps_figure(seen.offsets, Colouring()),
            map_figure(study.low, seen.offsets, 0, 0, Colouring()),
            warp_figure(finish(inside_task(study, options, 0, warp=warp)), 0, 0),
            heads_figure(study, seen),
            cases_figure({case: restored(off=off) for case, off in cases(seen.offsets.shape[1]).items()}, truth),
            costs_figure((yield from portion(costs_task(study, intact), 0.2, 0.55))),
            costs_figure((yield from portion(costs_task(study, intact, frozen=True), 0.55, 0.9)), frozen=True),
        ]
    else:
        yield Progress(0.9, remark=f"{name} has no hallucination maps, so there are no maps, ablation or offsets.npy")

    yield Progress(0.9, "drawing")
    changed = f", without {options.off}" * bool(options.off) + f", warp {warp:g}" * (warp != 1)
    subject = f"{inputs[0].name}, ×{study.scale} with {name}{changed}"
    Picture((result,)).tagged(ORIGIN).save(file := BytesIO())
    pictures = {"result": file.getvalue()} | {f.name: drawn(f, "png", subject, ORIGIN) for f in figures}
    return _replace_report(folder, pictures, seen.offsets if seen else None, inputs)


def _replace_report(
    folder: Path, pictures: dict[str, bytes], offsets: np.ndarray | None, inputs: Sequence[Path]
) -> list[Path]:
    """Only an earlier report's files are replaced, and those that this model has no part for are removed."""
    paths, raw = {name: folder / f"{name}.png" for name in (*pictures, *OPTIONAL)}, folder / "offsets.npy"
    earlier = [path for path in paths.values() if origin_of(path) == ORIGIN]
    earlier += [raw] if paths["maps"] in earlier else []
    written = [paths[name] for name in pictures] + ([] if offsets is None else [raw])
    for path in (*written, *earlier):
        check_not_input(path, inputs)
        if os.path.lexists(path) and path not in earlier:
            raise SettingError(f"{path} is not from an earlier inspection, and would be replaced; give another folder")
    for name, content in pictures.items():
        with whole_file(paths[name]) as temporary:
            temporary.write_bytes(content)
    if offsets is not None:
        with whole_file(raw) as temporary:
            np.save(temporary, offsets)
    for path in set(earlier) - set(written):
        path.unlink(missing_ok=True)
    return written
