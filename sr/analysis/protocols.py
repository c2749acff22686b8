"""How a set is degraded and scored: the papers' protocols, and sweeps through one kind of damage."""

import re
from dataclasses import dataclass, replace

import numpy as np

from sr.errors import SettingError, check_range
from sr.inference.degrade import STRONGEST_NOISE, WIDEST_SIGMA, Degradation
from sr.models.model import Coverage

NO_JPEG = 100


@dataclass(frozen=True)
class Damage:
    """One axis along which a degradation can be swept."""

    label: str
    fields: tuple[str, ...]  # of a `Degradation`
    span: tuple[float, float]

    def at(self, degradation: Degradation, value: float) -> Degradation:
        setting = (None if value == NO_JPEG else round(value)) if self.fields == ("jpeg",) else value
        return replace(degradation, **dict.fromkeys(self.fields, setting))

    def of(self, degradation: Degradation) -> float:
        values = [getattr(degradation, name) for name in self.fields]
        return NO_JPEG if values == [None] else max(values)

    def seen(self, coverage: Coverage) -> tuple[float, float]:
        """The part of the axis that a model was trained on."""
        if self.fields == ("jpeg",):
            return coverage.jpeg or NO_JPEG, NO_JPEG
        return 0, coverage.noise if self.fields == ("noise",) else coverage.sigma


DAMAGES = {
    "sigma": Damage("Blur σ, in pixels of the truth", ("sigma_x", "sigma_y"), (0, WIDEST_SIGMA)),
    "noise": Damage("Noise, in grey levels", ("noise",), (0, STRONGEST_NOISE)),
    "jpeg": Damage(f"JPEG quality ({NO_JPEG} is no JPEG)", ("jpeg",), (20, NO_JPEG)),
}


@dataclass(frozen=True)
class Protocol:
    name: str
    cells: tuple[Degradation, ...]
    on_luma: bool  # BT.601 luma without a border of the scale, as most of the field scores; otherwise RGB, whole
    swept: Damage | None = None

    @property
    def scale(self) -> int:
        return self.cells[0].scale

    @property
    def luma_border(self) -> int | None:
        return self.scale if self.on_luma else None

    @property
    def usual_models(self) -> list[str]:
        """The baseline and the models that were made for this kind of degradation."""
        paper = {"table1": ["bilinear", "schn-nf"], "table2": ["bilinear", "schn-an"]}
        return paper.get(self.name, ["bicubic", "photo", "freqnet" if self.name == "bicubic" else "schn-nf"])

    def sweeping(self, sweep: str) -> "Protocol":
        """This protocol's shrinking and scoring, with the one damage that `sweep` gives as KIND=FROM:TO:COUNT."""
        if not (found := re.fullmatch(r"(sigma|noise|jpeg)=(\d*\.?\d+):(\d*\.?\d+):(\d+)", sweep)):
            raise SettingError(f"a sweep is sigma, noise or jpeg=FROM:TO:COUNT, such as sigma=0:4:9, not {sweep!r}")
        check_range("a sweep's count", int(found[4]), 2, 200, whole=True)
        damage, clean = DAMAGES[found[1]], replace(self.cells[0], sigma_x=0, sigma_y=0, noise=0)
        values = np.linspace(float(found[2]), float(found[3]), int(found[4])).round(6).tolist()
        return replace(self, cells=tuple(dict.fromkeys(damage.at(clean, value) for value in values)), swept=damage)


def protocol_named(name: str, scale: int) -> Protocol:
    plain, smooth = Degradation(scale=scale), Degradation(scale=scale, shrink="antialiased", kernel_size=21)
    if name == "bicubic":
        return Protocol(name, (smooth,), on_luma=True)
    if name not in ("table1", "table2", "gaussian8"):
        raise SettingError(f"protocol must be table1, table2, gaussian8 or bicubic, not {name!r}")
    if scale not in (2, 4):
        raise SettingError(f"the protocol {name} is defined at ×2 and ×4, not ×{scale}")
    if name == "table2":
        blurs = (0.5, 3.0), (1.0, 2.5), (1.5, 2.0)
        cells = (replace(plain, sigma_x=x, sigma_y=y, noise=n) for n in (0, 15, 30, 45) for x, y in blurs)
        return Protocol(name, tuple(cells), on_luma=False)
    if name == "table1":
        base, sigmas = plain, [0.5, 1.0, 2.0, 3.0] if scale == 4 else [0.5, 1.0, 1.5, 2.0]
    else:
        base, sigmas = smooth, (np.linspace(1.8, 3.2, 8) if scale == 4 else np.linspace(0.8, 1.6, 8)).tolist()
    return Protocol(name, tuple(replace(base, sigma_x=s, sigma_y=s) for s in sigmas), on_luma=base is smooth)
