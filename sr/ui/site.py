"""What one server offers: its models, its limits and its store."""

from collections.abc import Sequence
from dataclasses import dataclass

from sr.catalogue import BASELINES, NETWORKS
from sr.errors import SettingError
from sr.files import Limits
from sr.models.names import short_name
from sr.models import card_of, open_model
from sr.inference.options import Options
from sr.nets import SCHNSettings
from sr.ui.store import Store

EFFORTS = {"fast": "Fast: a little softer", "ensemble": "Ensemble: 8 times as long", "adapt": "Adapt to each picture"}


@dataclass(frozen=True)
class Site:
    models: dict[str, str]  # by the name that visitors see. They choose among these, and never give a path.
    limits: Limits
    store: Store

    def choices(self) -> list[str]:
        """Every model, and then each network with each effort that it allows, as in `photo + ensemble`."""
        cards = {label: card for label, model in self.models.items() if (card := card_of(model, 4))}
        efforts = [
            f"{label} + {effort}"
            for label, card in cards.items()
            for effort in EFFORTS
            if effort != "fast" or isinstance(card.settings, SCHNSettings)
        ]
        return [*self.models, *efforts]

    def options(self, choice: str, efforts: Sequence[str] = ()) -> Options:
        label, *more = str(choice).split(" + ")
        chosen = {*efforts, *more}
        if label not in self.models or not chosen <= set(EFFORTS):
            raise SettingError(f"model must be one of {', '.join(self.models)}, not {choice!r}")
        return Options(
            self.models[label], fast="fast" in chosen, ensemble="ensemble" in chosen, adapt="adapt" in chosen
        )


def model_menu(checkpoints: Sequence[str]) -> dict[str, str]:
    """The shipped models and the `checkpoints`, all loaded: a bad one stops the start, and ZeroGPU needs them early."""
    models = {name: name for name in NETWORKS}
    for checkpoint in checkpoints:
        label = short_name(checkpoint).replace("+", "-")
        while label in models or label in (*BASELINES, "truth", "input", "model"):
            label += "′"
        models[label] = checkpoint
    for model in models.values():
        for scale in (2, 4):
            open_model(model, scale)
    return models | {name: name for name in BASELINES}
