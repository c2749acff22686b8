"""What one server offers: its models, its device, its limits and its store."""

import os
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sr.catalogue import BASELINES, DEFAULT_MODEL, DOWNLOADS, MODEL_NAMES, NETWORKS
from sr.errors import ModelError, SettingError, shorten
from sr.models import Model, ModelLike, open_model
from sr.models.checkpoint import is_external
from sr.models.devices import ZERO_GPU
from sr.models.downloads import needs_download
from sr.models.loading import name_or_model
from sr.models.names import is_hub_id, locate, model_fingerprint, models_in, short_name, side_files
from sr.models.onnx import read_contents
from sr.options import DEFAULT_SCALE, MODES, Options
from sr.ui.limits import ServerLimits
from sr.ui.queue import RunQueue
from sr.ui.store import Store
from sr.words import unique

RESERVED_NAMES = *MODEL_NAMES, "truth", "input", "model", "uploaded"  # the menus use the last four
LONGEST_NAME = 32


@dataclass(frozen=True)
class ServedModel:
    source: str | Model
    purpose: str
    loaded: Model | None  # None for an external model that is loaded on its first use

    @property
    def external(self) -> bool:
        return self.loaded is None or self.loaded.external

    @property
    def modes(self) -> list[str]:
        """The modes that it can run in."""
        if self.loaded is None or self.loaded.external:
            return ["anchor", "ensemble"]
        if self.loaded.is_filter:
            return []
        if self.loaded.early_stop is not None and self.source != DEFAULT_MODEL:  # whose `fast` is another model
            return ["fast", "ensemble", "adapt"]
        return ["ensemble", "adapt"]

    @property
    def download_size(self) -> str:
        """How much its first use would download, such as "4.9 MB". It is empty if nothing."""
        return DOWNLOADS[str(self.source)].size_text if needs_download(self.source) else ""


@dataclass(frozen=True, eq=False)
class Site:
    models: dict[str, ServedModel]  # visitors choose among these by name, and never give a path
    limits: ServerLimits
    store: Store
    device: str | None = None
    queue: RunQueue = field(default_factory=RunQueue)

    def options_for(self, label: str, **more: Any) -> Options:
        """Make the options for a served model, perhaps with modes as in "photo + ensemble".

        On ZeroGPU they are for the CPU, which does all short work.
        """
        name, *modes = str(label).split(" + ")
        if name not in self.models or not set(modes) <= set(MODES):
            raise SettingError(f"model must be one of {', '.join(self.models)}, not {label!r}")
        more |= dict.fromkeys(modes, True)
        source = self.models[name].source
        if isinstance(source, str) and source not in MODEL_NAMES and not is_hub_id(source):
            path = locate(source, DEFAULT_SCALE)
            if path.is_file():
                more["revision"] = model_fingerprint(path)  # a run that is still training replaces its file
        return Options(source, title=name, device="cpu" if ZERO_GPU else self.device, **more)

    def without_paths(self, message: str) -> str:
        """Put each model's name in place of its path, which is none of a visitor's business."""
        for name, served in self.models.items():
            if isinstance(served.source, str) and served.source not in MODEL_NAMES:
                path = str(Path(os.path.expanduser(served.source)))  # noqa: PTH111
                if os.sep in path:
                    message = message.replace(os.path.abspath(path), name).replace(path, name)  # noqa: PTH100
        return message


def served_models(added: Mapping[str, ModelLike] | Sequence[ModelLike], device: str | None) -> dict[str, ServedModel]:
    """List the named models and the `added` ones.

    A bad one stops the start, unless it came in a folder. Then it is named and skipped.
    """
    served = {name: ServedModel(name, purpose, _open(name, device)) for name, purpose in NETWORKS.items()}
    served |= {name: ServedModel(name, download.purpose, None) for name, download in DOWNLOADS.items()}
    for title, given in added.items() if isinstance(added, Mapping) else [(None, model) for model in added]:
        for name, source, loaded in _open_added(name_or_model(given, device, title), title, device):
            if source != name or name not in MODEL_NAMES:
                name = unique(shorten(name.replace(" + ", "+"), LONGEST_NAME), [*served, *RESERVED_NAMES])
                served[name] = ServedModel(source, "added to this server", loaded)
    return served | {name: ServedModel(name, purpose, _open(name, device)) for name, purpose in BASELINES.items()}


def _open_added(
    model: str | Model, title: str | None, device: str | None
) -> Iterator[tuple[str, str | Model, Model | None]]:
    """Yield the name, the source and the loaded model of one added model, or of each in a folder."""
    if isinstance(model, Model):
        yield model.title, model, model
        return
    sources = models_in(model)
    if sources == [model]:
        yield str(title or short_name(model)), model, _open(model, device)
        return
    for source in sources:
        try:
            yield short_name(source), source, None if _can_wait(Path(source)) else _open(source, device)
        except ModelError as error:
            warnings.warn(f"skipped {error}", stacklevel=4)


def _open(name: str, device: str | None) -> Model:
    open_model(name, 2, device)  # ZeroGPU needs every scale's weights on the GPU before its first booking
    return open_model(name, 4, device)


def _can_wait(path: Path) -> bool:
    """Tell whether a file in a folder looks like a whole external upscaler, so that it need not be loaded yet."""
    if path.suffix.lower() == ".onnx":
        side_files(path)  # which refuses a file that is cut short
        return read_contents(path).may_give_picture
    is_whole = path.suffix == ".safetensors" or zipfile.is_zipfile(path)
    return is_whole and is_external(path) and find_spec("spandrel") is not None
