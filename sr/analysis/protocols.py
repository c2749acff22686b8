"""How a set is degraded and scored: the papers' protocols, and sweeps through one kind of damage."""

import re
from dataclasses import dataclass, replace

import numpy as np

from sr.errors import SettingError, check_range
from sr.inference.degrade import STRONGEST_NOISE, WIDEST_SIGMA, Degradation
from sr.nets.network import TrainingRange

NO_JPEG = 100  # the quality that stands for no compression, on a slider or an axis


@dataclass(frozen=True)
class Sweep:
    """One kind of damage, as an axis along which a degradation can be varied."""

    kind: str  # "sigma", "noise" or "jpeg"
    name: str
    label: str  # of the axis
    span: tuple[float, float]

    @property
    def none(self) -> float:
        """The value at which there is no such damage."""
        return NO_JPEG if self.kind == "jpeg" else 0

    def at(self, degradation: Degradation, value: float) -> Degradation:
        """Set this kind of damage to `value`. A blur becomes round."""
        if self.kind == "sigma":
            return replace(degradation, sigma_x=value, sigma_y=value, angle=0)
        if self.kind == "noise":
            return replace(degradation, noise=value)
        return replace(degradation, jpeg=None if value == NO_JPEG else round(value))

    def value_in(self, degradation: Degradation) -> float | None:
        """Return where `degradation` lies on this axis. A blur that is not round lies nowhere on it."""
        if self.kind == "sigma":
            return degradation.sigma_x if degradation.sigma_x == degradation.sigma_y else None
        if self.kind == "noise":
            return degradation.noise
        return degradation.jpeg or NO_JPEG

    def training_note(self, trained_on: TrainingRange | None) -> str:
        """Say which part of the axis a model was trained on, if that is known."""
        if trained_on is None or not trained_on.resamplers:
            return ""
        if self.kind == "jpeg":
            return f"trained down to {trained_on.jpeg}" if trained_on.jpeg else "trained without JPEG"
        most = trained_on.sigma if self.kind == "sigma" else trained_on.noise
        return f"trained up to {most:g}" if most else f"trained without {self.name.lower()}"

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields of a `Degradation` that it sets."""
        return ("sigma_x", "sigma_y") if self.kind == "sigma" else (self.kind,)


SWEEPS = {
    "sigma": Sweep("sigma", "Blur", "Blur σ, in pixels of the truth", (0, WIDEST_SIGMA)),
    "noise": Sweep("noise", "Noise", "Noise, in grey levels", (0, STRONGEST_NOISE)),
    "jpeg": Sweep("jpeg", "JPEG quality", f"JPEG quality ({NO_JPEG} is no JPEG)", (10, NO_JPEG)),
}


@dataclass(frozen=True)
class Protocol:
    name: str
    degradations: tuple[Degradation, ...]
    on_luma: bool  # BT.601 luma without a border as wide as the scale, as most papers score; otherwise RGB, whole
    usual_models: tuple[str, ...]  # a baseline, and the models that were made for these degradations
    sweep: Sweep | None = None

    @property
    def scale(self) -> int:
        return self.degradations[0].scale

    @property
    def luma_border(self) -> int | None:
        return self.scale if self.on_luma else None

    @property
    def scoring(self) -> str:
        """How pictures are scored, in words."""
        return f"×{self.scale}, scored on {'luma' if self.on_luma else 'RGB'}"

    def with_sweep(self, text: str) -> "Protocol":
        """Keep the shrinking and scoring, but vary the one damage that `text` gives as KIND=FROM:TO:COUNT."""
        found = re.fullmatch(r"(sigma|noise|jpeg)=(\d*\.?\d+):(\d*\.?\d+):(\d{1,9})", text)
        if not found:
            raise SettingError(f"a sweep is sigma, noise or jpeg=FROM:TO:COUNT, such as sigma=0:4:9, not {text!r}")
        kind, start, end, count = found.groups()
        check_range("a sweep's count", int(count), 2, 200, whole=True)
        clean = replace(self.degradations[0], sigma_x=0, sigma_y=0, noise=0)
        values = np.linspace(float(start), float(end), int(count)).round(6).tolist()
        degradations = dict.fromkeys(SWEEPS[kind].at(clean, value) for value in values)
        return replace(self, degradations=tuple(degradations), sweep=SWEEPS[kind])


def protocol_named(name: str, scale: int) -> Protocol:
    plain = Degradation(scale=scale)
    antialiased = Degradation(scale=scale, shrink="antialiased", kernel_size=21)
    if name == "bicubic":
        return Protocol(name, (antialiased,), on_luma=True, usual_models=("bicubic", "photo", "freqnet"))
    if name not in ("table1", "table2", "gaussian8"):
        raise SettingError(f"protocol must be table1, table2, gaussian8 or bicubic, not {name!r}")
    if scale not in (2, 4):
        raise SettingError(f"the protocol {name} is defined at ×2 and ×4, not ×{scale}")
    if name == "table1":
        sigmas = [0.5, 1.0, 2.0, 3.0] if scale == 4 else [0.5, 1.0, 1.5, 2.0]
        return Protocol(name, _round_blurs(plain, sigmas), on_luma=False, usual_models=("bilinear", "schn-nf"))
    if name == "table2":
        degradations = tuple(
            replace(plain, sigma_x=sigma_x, sigma_y=sigma_y, noise=noise)
            for noise in (0, 15, 30, 45)
            for sigma_x, sigma_y in ((0.5, 3.0), (1.0, 2.5), (1.5, 2.0))
        )
        return Protocol(name, degradations, on_luma=False, usual_models=("bilinear", "schn-an"))
    sigmas = (np.linspace(1.8, 3.2, 8) if scale == 4 else np.linspace(0.8, 1.6, 8)).tolist()
    return Protocol(name, _round_blurs(antialiased, sigmas), on_luma=True, usual_models=("bicubic", "photo", "schn-nf"))


def _round_blurs(base: Degradation, sigmas: list[float]) -> tuple[Degradation, ...]:
    return tuple(replace(base, sigma_x=sigma, sigma_y=sigma) for sigma in sigmas)
