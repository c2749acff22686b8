"""The recipes. Each says which network to train, on which degradations, and how."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from sr.errors import check_range
from sr.imaging.random_degrade import RandomDegradation, Resamplers
from sr.nets import FreqNetSettings, QuickSettings, SCHNSettings, freqnet
from sr.nets.network import TrainingRange


@dataclass(frozen=True)
class Recipe:
    """The settings of a run.

    Their names are the keys of `--set`, and are stored in state files. A new one must default to the old behaviour.
    """

    net: Any  # the settings of an architecture
    degradation: RandomDegradation
    steps: int = 0  # if 0, the run lasts for `epochs`
    epochs: int = 60  # under any other budget, a schedule in epochs is stretched to fit
    batch: int = 32  # the patches in a batch, for each process
    size: int = 64  # the side of a patch, in pixels of the input
    cpu_batches: bool = True  # whether a CPU takes its `batch` and `size` from `cpu.STAGES` instead
    recolour: float = 0.15  # the chance of each of two shuffles of a patch's colour channels
    loss: Literal["mixed", "l1", "coefficients", "normalised", "rings"] = "mixed"
    early_weight: float = 0.05  # SCHN's λ: the weight of each head but the last
    early_share: float = 0.125  # the share of the batch on which those heads are run
    frequency_only: bool = False  # whether to train only that branch of FreqNet, which is cheap enough for a CPU
    optimiser: Literal["soap", "adam"] = "soap"
    rate: float = 1.5e-3  # the peak learning rate
    beta2: float = 0.99
    schedule: Literal["linear", "halving", "cosine"] = "linear"
    period: int = 10  # the epochs between two halvings, or between two restarts of the cosine
    precision: Literal["auto", "fp32"] = "auto"
    seed: int = 0
    held_out: int = 48  # the most pictures that are kept out of training, to score it on
    pool: int = 2048  # the most tiles in memory
    reports: int = 10  # the least number of times that a run is scored and saved
    device: str = "auto"

    def __post_init__(self) -> None:
        for name in ("epochs", "period", "batch", "held_out", "pool", "reports"):
            check_range(name, getattr(self, name), 1, 100_000, whole=True)
        for name in ("steps", "seed"):
            check_range(name, getattr(self, name), 0, 10**9, whole=True)
        for name in ("recolour", "early_weight", "early_share", "rate"):
            check_range(name, getattr(self, name), 0, 1)
        check_range("size", self.size, 8, 256, whole=True)
        check_range("beta2", self.beta2, 0.5, 0.9999)

    @property
    def patch(self) -> int:
        """The side of a patch, in pixels of the truth."""
        return self.size * self.net.scale

    @property
    def coverage(self) -> TrainingRange:
        """The range of degradations that the recipe trains on, as a checkpoint records it."""
        degradation = self.degradation
        return TrainingRange(
            sigma=degradation.sigma if degradation.blur_chance else 0.0,
            noise=degradation.noise if degradation.noise_chance else 0.0,
            jpeg=degradation.jpeg if degradation.jpeg_chance else None,
            resamplers=tuple(degradation.resamplers.shares()),
        )


CLEAN = RandomDegradation()
BLURRED = RandomDegradation(blur_chance=0.9, sigma=4.0, resamplers=Resamplers(plain=0.88, bicubic=0.12))
NOISY = replace(BLURRED, noise_chance=0.65, noise=50.0)
PHOTO = RandomDegradation(
    blur_chance=0.6,
    sigma=3.2,
    resamplers=Resamplers(plain=0.08, bicubic=0.4, box=0.2, lanczos=0.2, bilinear=0.12),
    noise_chance=0.5,
    noise=30.0,
    camera=True,
    jpeg_chance=0.65,
    jpeg=30,
    twice=0.25,
)

RECIPES = {
    "photo-x4": Recipe(SCHNSettings(reuse=True), PHOTO, steps=14_425, rate=1e-3),
    "quick-x4": Recipe(QuickSettings(), PHOTO, steps=80_000, rate=3e-3),
    "schn-an-x4": Recipe(SCHNSettings(), NOISY, steps=41_150, rate=1.5e-3),
    "schn-nf-x4": Recipe(SCHNSettings(), BLURRED, steps=13_500, rate=9e-4),
    "schn-an-x2": Recipe(SCHNSettings(scale=2), replace(NOISY, sigma=3.0), steps=7_575, rate=9e-4),
    "schn-nf-x2": Recipe(SCHNSettings(scale=2), replace(BLURRED, sigma=3.0), steps=7_975, rate=8e-4),
    "freqnet-x4": Recipe(
        FreqNetSettings(frequency_width=128, share=0.05), CLEAN, steps=12_725, rate=1.3e-3, loss="coefficients"
    ),
    "schn-paper": Recipe(
        SCHNSettings(head="paper"),
        replace(BLURRED, round_chance=0.0, resamplers=Resamplers(plain=1.0)),
        epochs=60,
        batch=4,
        cpu_batches=False,
        recolour=0.0,
        loss="l1",
        early_share=1.0,
        optimiser="adam",
        rate=5e-5,
        beta2=0.999,
        schedule="halving",
        period=10,
        precision="fp32",
    ),
    "freqnet-paper": Recipe(
        freqnet.PAPER,
        CLEAN,
        epochs=120,  # ours, as is the batch: our copy of the paper gives neither
        batch=4,
        size=32,
        cpu_batches=False,
        recolour=0.0,
        loss="rings",
        optimiser="adam",
        rate=1e-4,
        beta2=0.99,
        schedule="cosine",
        period=30,
        precision="fp32",
    ),
}
