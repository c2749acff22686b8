"""The arguments that `sr.evaluate` and `sr.figure` share: the models to run, and the files to write."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from sr.atomic import whole_file
from sr.files.naming import check_not_input
from sr.inference.progress import Task
from sr.inference.setup import load_model
from sr.models import ModelLike
from sr.models.loading import name_or_model
from sr.models.names import short_name
from sr.options import Options
from sr.views.drawing import is_figure
from sr.words import unique

PathLike = str | os.PathLike[str]
Models = Mapping[str, ModelLike] | Sequence[ModelLike] | ModelLike
Driver = Callable[[Task[Any]], Any]  # takes a task to its end, as `finish` does


def name_methods(
    models: Models, scale: int, anchor: bool, device: str | torch.device | None, precision: str
) -> dict[str, Options]:
    """Open each model, and give it a name that no other has."""
    methods: dict[str, Options] = {}
    for title, given in with_names(models):
        model = name_or_model(given, device, title, precision)
        name = unique(str(title or (short_name(model) if isinstance(model, str) else model.title)), methods)
        methods[name] = Options(model, device=device, precision=precision, title=name)
        if load_model(methods[name], scale).external and anchor:
            methods[f"{name} + anchor"] = replace(methods[name], anchor=True)
    return methods


def check_replaceable(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Unless asked, replace only an earlier figure. People add to tables by hand."""
    if os.path.lexists(path) and not is_figure(path):
        check_not_input(path, list(inputs))
        if not overwrite:
            raise FileExistsError(f"{path} is in the way; --overwrite replaces it")


def as_list(value: Any) -> Any:
    """Put a single item in a list. A dict stays as it is."""
    return value if isinstance(value, list | tuple | Mapping) else [value]


def with_names(value: Any) -> list[tuple[str | None, Any]]:
    """Return the items of a dict with their names, and those of a list, or a single one, with None."""
    return list(value.items()) if isinstance(value, Mapping) else [(None, item) for item in as_list(value)]


def as_paths(value: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(item) for item in as_list(value)]


def write_file(path: Path, content: bytes) -> None:
    with whole_file(path) as temporary:
        temporary.write_bytes(content)
