"""Every figure of the Lab for one study, as files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sr.analysis.ablation import cases, sweeping
from sr.analysis.inspection import follow_warp, look_inside, with_maps
from sr.analysis.spectra import branch_planes
from sr.analysis.study import Study, restoring
from sr.errors import SettingError
from sr.files import Picture, is_result, whole_file, write
from sr.files.planning import check_not_input
from sr.inference.locate import short_name
from sr.inference.model import card_of
from sr.inference.options import Options
from sr.inference.progress import Progress, Task, finish, portion
from sr.nets import FreqNetSettings
from sr.views.ablation import cases_figure, costs_figure
from sr.views.compare import differences_figure
from sr.views.frequencies import branches_figure, channel_figure, errors_figure, mosaic_figure
from sr.views.maps import Colouring, heads_figure, map_figure, maps_figure, warp_figure

OPERATION = "inspect"
OPTIONAL = "branches", "maps", "map-1.1", "warp", "heads", "ablation", "costs"  # figures that only some models have
FIRST_CHANNEL = 2, 5  # just past the middle of what a ×4 input holds, so that input, result and truth all differ


def reporting(study: Study, options: Options, folder: Path, inputs: Sequence[Path]) -> Task[list[Path]]:
    """Write the figures that the model has parts for, its result and its raw offsets. Returns the files."""

    def restored(**changes: Any) -> np.ndarray:
        return finish(restoring(study, replace(options, **changes))).pixels

    card, name = card_of(options.model, study.scale), short_name(options.model)
    result, bicubic = restored(), restored(model="bicubic", off="")
    yield Progress(0.1, "frequencies")
    figures = [
        differences_figure(name, result, bicubic, study.truth),
        mosaic_figure(name, result),
        channel_figure(*FIRST_CHANNEL, name, bicubic, result, study.truth),
        errors_figure({name: result}, bicubic, study.truth),
    ]
    offsets = None
    if card and isinstance(card.settings, FreqNetSettings):
        figures.append(branches_figure(branch_planes(study, options)))
    if with_maps(card):
        yield Progress(0.2, "hallucination maps")
        seen = look_inside(study, options)
        offsets = seen.offsets
        figures += [
            maps_figure(offsets, Colouring()),
            map_figure(study.low, offsets, 0, 0, Colouring()),
            warp_figure(follow_warp(study, options, 0, 0), 0, 0),
            heads_figure(study, seen),
            cases_figure({case: restored(off=off) for case, off in cases(offsets.shape[1]).items()}, study.truth),
            costs_figure((yield from portion(sweeping(study, options), 0.5, 1, "ablation"))),
        ]
    else:
        yield Progress(0.9, remark=f"{name} has no hallucination maps, so there are no maps, ablation or offsets.npy")

    pictures = {"result": result} | {figure.name: figure.pixels for figure in figures}
    return _replace_report(folder, pictures, offsets, inputs)


def _replace_report(
    folder: Path, pictures: dict[str, np.ndarray], offsets: np.ndarray | None, inputs: Sequence[Path]
) -> list[Path]:
    """Only an earlier report's files are replaced, and those that this model has no part for are removed."""
    paths, raw = {name: folder / f"{name}.png" for name in (*pictures, *OPTIONAL)}, folder / "offsets.npy"
    earlier = [path for path in paths.values() if is_result(path, OPERATION)]
    earlier += [raw] if paths["maps"] in earlier else []
    written = [paths[name] for name in pictures] + ([] if offsets is None else [raw])
    for path in (*written, *earlier):
        check_not_input(path, inputs)
        if path.exists() and path not in earlier:
            raise SettingError(f"{path} is not from an earlier inspection, and would be replaced; give another folder")
    for name, pixels in pictures.items():
        write(Picture((pixels,)).tagged(OPERATION), paths[name])
    if offsets is not None:
        with whole_file(raw) as temporary:
            np.save(temporary, offsets)
    for path in set(earlier) - set(written):
        path.unlink(missing_ok=True)
    return written
