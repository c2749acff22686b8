"""A paper's comparison of crops from several models: `sr.figure`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from sr.analysis.matching import find_mismatch
from sr.analysis.protocols import protocol_named
from sr.analysis.region import box_around
from sr.analysis.sample import Result, Sample, crop_to_size, in_one_pass, restore_task, visible_rgb
from sr.bench.arguments import Driver, Models, PathLike, as_list, as_paths, check_replaceable, name_methods, write_file
from sr.catalogue import DEFAULT_MODEL
from sr.errors import PictureError, check_range
from sr.files import PictureLike, as_picture, origin_of
from sr.inference.degrade import Degradation
from sr.inference.description import Box, Description, InputDescription
from sr.inference.origins import source_and_header, source_name
from sr.inference.progress import Task, finish, subtask
from sr.views.compare import crops_figure
from sr.views.drawing import draw, figure_format
from sr.words import unique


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
    result_paths = as_paths(results)
    source, _ = source_and_header(truth)
    format = figure_format(Path(out))
    check_replaceable(Path(out), [*result_paths, *([source] if isinstance(source, Path) else [])], overwrite)
    pixels = degradation.crop(visible_rgb(as_picture(source)))
    described = InputDescription(source_name(source), degradation=degradation)
    sample = Sample(degradation.degrade_part(pixels, seed), degradation.scale, pixels, described)
    boxes = _check_crops(list(crops), sample.size)
    given = {path: _read_result(path, sample) for path in result_paths}
    methods = name_methods(as_list(models) or ["bicubic", DEFAULT_MODEL], sample.scale, anchor, device, "auto")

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
    write_file(Path(out), draw(crops_figure(sample, shown, boxes, " ".join(notes)), format))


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
