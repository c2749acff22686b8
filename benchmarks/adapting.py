"""What `--adapt` gains on each picture of a set, and how long it takes: python -m benchmarks.adapting SET14"""

import sys
import time
from pathlib import Path

import sr  # isort: skip  # before torch, whose settings it makes
import numpy as np

from benchmarks.pictures import collage
from benchmarks.scores import psnr_on_luma, truths
from benchmarks.tables import publish, table
from sr.analysis.study import Study, restore_task
from sr.inference.adapt import adapt_task
from sr.models import open_model
from sr.inference.options import Options
from sr.inference.progress import finish

KINDS = {
    "Clean": sr.Degradation(shrink="antialiased"),
    "Noise 5, JPEG 70": sr.Degradation(noise=5, jpeg=70, shrink="antialiased"),
}


def gain(truth: np.ndarray, degradation: sr.Degradation) -> float | None:
    """In dB on luma; None if adapting is declined."""
    study = Study(degradation(truth).frames[0], 4)
    plain, adapted = (finish(restore_task(study, Options(adapt=adapt))) for adapt in (False, True))
    return None if adapted.remarks else psnr_on_luma(adapted.pixels, truth) - psnr_on_luma(plain.pixels, truth)


def main(folder: Path) -> None:
    gains = [[gain(truth, degradation) for degradation in KINDS.values()] for truth in truths(folder)]
    rows = [[str(n), *("declined" if g is None else f"{g:+.2f}" for g in row)] for n, row in enumerate(gains, 1)]
    rows.append(["**Mean**", *(f"**{np.mean([g or 0 for g in column]):+.2f}**" for column in zip(*gains, strict=True))])
    seconds = []
    for size in ((128, 128), (4000, 3000)):
        # Photographs as they come are too noisy, and would be declined at once.
        clean = KINDS["Clean"](collage(2048, 1200)).frames[0]
        picture, start = sr.Picture((np.tile(clean, (10, 8, 1))[: size[1], : size[0]],)), time.perf_counter()
        finish(adapt_task(open_model("photo", 4), picture))
        seconds.append("{:.1f} s at {} × {}".format(time.perf_counter() - start, *size))
    publish("adapting", table(["Picture", *KINDS], rows) + f"\n\nAdapting takes {' and '.join(seconds)}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
