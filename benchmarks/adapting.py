"""What `--adapt` gains on a set: python -m benchmarks.adapting SET14"""

import sys
from pathlib import Path

import numpy as np

import sr
from benchmarks.scores import psnr_on_luma, truths
from benchmarks.tables import publish, table
from sr.analysis.sample import Sample, restore_task
from sr.inference.progress import finish
from sr.options import Options

KINDS = {
    "Clean": sr.Degradation(shrink="antialiased"),
    "Noise 3": sr.Degradation(noise=3, shrink="antialiased"),
    "JPEG 75": sr.Degradation(jpeg=75, shrink="antialiased"),
}


def gain(truth: np.ndarray, degradation: sr.Degradation, model: str) -> float | None:
    """In dB on luma; None if adapting is declined."""
    sample = Sample(degradation(truth).frames[0], 4)
    plain, adapted = (finish(restore_task(sample, Options(model, adapt=adapt))) for adapt in (False, True))
    return None if adapted.remarks else psnr_on_luma(adapted.pixels, truth) - psnr_on_luma(plain.pixels, truth)


def summary(gains: list[float | None]) -> str:
    if not (adapted := [gain for gain in gains if gain is not None]):
        return "all declined"
    return f"{len(adapted)} of {len(gains)}: {np.mean(adapted):+.2f} ({min(adapted):+.2f} to {max(adapted):+.2f})"


def main(folder: Path) -> None:
    rows = [
        [f"`{model}`", *(summary([gain(truth, kind, model) for truth in truths(folder)]) for kind in KINDS.values())]
        for model in ("photo", "quick")
    ]
    publish("adapting", table(["", *KINDS], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
