"""Scoring models, or another tool's results, on a folder of true pictures, by the papers' protocols."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sr.analysis.published import PAPER_PSNR
from sr.analysis.study import fitted
from sr.errors import PictureError, SettingError
from sr.files import originals_in, pictures_in, read
from sr.files.pixels import size_of
from sr.imaging import metrics
from sr.imaging.pixels import studio_luma, to_tensor
from sr.inference.degrade import Degradation
from sr.inference.options import Options
from sr.inference.progress import Progress, Task, finish
from sr.inference.upscale import upscaling


@dataclass(frozen=True)
class Protocol:
    name: str
    cells: tuple[Degradation, ...]
    on_luma: bool  # BT.601 luma less a border of the scale, as most of the field scores; otherwise RGB, whole

    @property
    def scale(self) -> int:
        return self.cells[0].scale

    @property
    def usual_models(self) -> list[str]:
        """The baseline and the models that were made for this kind of degradation."""
        paper = {"table1": ["bilinear", "schn-nf"], "table2": ["bilinear", "schn-an"]}
        return paper.get(self.name, ["bicubic", "photo", "freqnet" if self.name == "bicubic" else "schn-nf"])

    def measure(self, result: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
        """PSNR, SSIM and FRM."""
        a, b = to_tensor(result), to_tensor(truth)
        frm, border = metrics.frm(a, b), self.scale
        if self.on_luma:
            a, b = (studio_luma(image)[..., border:-border, border:-border] for image in (a, b))
        return float(metrics.psnr(a, b)), float(metrics.ssim(a, b)), float(frm)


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


@dataclass(frozen=True)
class Row:
    """One method on one cell of a protocol: the mean over a set's pictures."""

    set: str
    method: str
    sigma_x: float
    sigma_y: float
    noise: float
    psnr: float
    ssim: float
    frm: float
    paper_psnr: float | None


def evaluating(
    folder: Path, protocol: Protocol, models: dict[str, Options], results: Sequence[Path] = ()
) -> Task[list[Row]]:
    """Score `models`, and the pictures in each folder of `results`, against the truths in `folder`."""
    if results and len(protocol.cells) > 1:
        raise SettingError(f"a folder of results answers one degradation, and {protocol.name} has several")
    truths = _pictures(folder)
    given = {f"{tool}/": _matches(truths, tool) for tool in results}
    figures = defaultdict(list)
    for index, path in enumerate(truths):
        yield Progress(index / len(truths), path.name)
        truth = protocol.cells[0].crop(read(path).rgb())
        for number, cell in enumerate(protocol.cells):
            low = cell(truth, seed=index)
            for name, options in models.items():
                result = finish(upscaling(low, replace(options, scale=protocol.scale))).frames[0]
                figures[name, number].append(protocol.measure(result, truth))
        for name, paths in given.items():
            result = fitted(str(paths[index]), read(paths[index]).rgb(), size_of(truth), protocol.scale)
            figures[name, 0].append(protocol.measure(result, truth))

    rows, title = [], folder.resolve().name
    for name in [*models, *given]:
        paper = PAPER_PSNR.get((protocol.name, protocol.scale, name, title.lower()))
        for number, cell in enumerate(protocol.cells):
            psnr, ssim, frm = np.mean(figures[name, number], 0).tolist()
            published = paper[number] if paper else None
            rows.append(Row(title, name, cell.sigma_x, cell.sigma_y, cell.noise, psnr, ssim, frm, published))
    return rows


def _pictures(folder: Path) -> list[Path]:
    if not folder.is_dir() or not (paths := originals_in(folder)):
        raise PictureError(f"{folder}: not a folder with pictures in it")
    return paths


def _matches(truths: list[Path], folder: Path) -> list[Path]:
    """For each truth, the result of the same name, or else the one that adds to it, as in `name_out` or `name-x4`."""
    candidates, found = list(pictures_in(folder)), []
    for truth in truths:
        same = [path for path in candidates if path.stem == truth.stem]
        same = same or [path for path in candidates if re.match(re.escape(truth.stem) + r"[\W_x]", path.stem)]
        if len(same) != 1:
            raise PictureError(f"{folder}: {'several results' if same else 'no result'} for {truth.name}")
        found += same
    return found
