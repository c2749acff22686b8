"""What one server offers: its models, its device, its limits and its store."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sr.catalogue import BASELINES, DEFAULT_MODEL, NETWORKS
from sr.errors import ModelError, SettingError
from sr.files import Limits
from sr.fingerprints import file_fingerprint
from sr.inference.options import Options
from sr.models import Model, ModelLike, open_model
from sr.models.devices import ZERO_GPU
from sr.models.loading import looks_like_guest, name_or_model
from sr.models.names import models_in, short_name, unique
from sr.ui.store import Store

EFFORTS = "fast", "ensemble", "adapt", "anchor"
RESERVED = *NETWORKS, *BASELINES, "truth", "input", "model", "rival"


@dataclass(frozen=True)
class Offer:
    source: str | Model
    description: str
    loaded: Model | None  # None for a guest from a folder, which is loaded on its first use

    @property
    def guest(self) -> bool:
        return self.loaded is None or self.loaded.guest

    @property
    def efforts(self) -> list[str]:
        if (model := self.loaded) is None or model.guest:
            return ["anchor", "ensemble"]
        stops = model.early_stop is not None and self.source != DEFAULT_MODEL  # whose `fast` is a model of its own
        return [] if model.is_baseline else ["fast"] * stops + ["ensemble", "adapt"]


@dataclass(frozen=True)
class Choice:
    """A model by the name that visitors see, and what is asked of it."""

    name: str
    options: Options

    @property
    def label(self) -> str:
        return " + ".join([self.name, *(effort for effort in EFFORTS if getattr(self.options, effort))])

    @property
    def plain(self) -> "Choice":
        """The network alone."""
        return Choice(
            self.name, Options(self.options.model, device=self.options.device, revision=self.options.revision)
        )

    def without(self, off: str) -> "Choice":
        return replace(self, options=replace(self.options, off=off))


@dataclass(frozen=True)
class Site:
    offers: dict[str, Offer]  # Visitors choose among these by name, and never give a path.
    limits: Limits
    store: Store
    device: str | None = None

    def choice(self, label: str, efforts: Sequence[str] = (), **more: Any) -> Choice:
        """From a name, perhaps with efforts as in `photo + ensemble`. On ZeroGPU it is on the CPU, for short work."""
        name, *own = str(label).split(" + ")
        if name not in self.offers or not {*own, *efforts} <= set(EFFORTS):
            raise SettingError(f"model must be one of {', '.join(self.offers)}, not {label!r}")
        more |= dict.fromkeys([*own, *efforts], True)
        if isinstance(source := self.offers[name].source, str) and Path(source).is_file():
            more["revision"] = file_fingerprint(Path(source))  # a run that is still training replaces its file
        return Choice(name, Options(source, device="cpu" if ZERO_GPU else self.device, **more))


def offers_of(models: Mapping[str, ModelLike] | Sequence[ModelLike], device: str | None) -> dict[str, Offer]:
    """Ours and `models`. A bad one stops the start, unless it came in a folder: then it is named and skipped."""

    def opened(source: str | Model) -> Model:
        open_model(source, 2, device)  # ZeroGPU needs every scale's weights on the GPU before its first booking
        return open_model(source, 4, device)

    offers = {name: Offer(name, use, opened(name)) for name, use in NETWORKS.items()}
    for title, given in models.items() if isinstance(models, Mapping) else ((None, model) for model in models):
        model = name_or_model(given, device, title)
        for source in models_in(model) if isinstance(model, str) else [model]:
            try:
                loaded = None if source != model and looks_like_guest(Path(str(source))) else opened(source)
            except ModelError as error:
                if source == model:
                    raise
                warnings.warn(f"skipped {error}", stacklevel=3)
                continue
            name = short_name(source) if isinstance(source, str) else source.title
            name = unique(str(title if title and source == model else name).replace(" + ", "+"), [*offers, *RESERVED])
            offers[name] = Offer(source, "added to this server", loaded)
    return offers | {name: Offer(name, use, opened(name)) for name, use in BASELINES.items()}
