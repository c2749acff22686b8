"""Scoring models, or another tool's results, on a folder of true pictures. One picture is in memory at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sr.analysis.protocols import Protocol
from sr.analysis.published import PAPER_PSNR
from sr.analysis.scores import USUAL, interval, measure
from sr.analysis.sets import partners, set_name, truths_in
from sr.analysis.spectra import ring_gains
from sr.analysis.study import Study, restore_task
from sr.errors import PictureError, SettingError
from sr.files import Picture, read
from sr.files.pixels import size_of
from sr.inference.degrade import Degradation
from sr.inference.options import Options
from sr.inference.progress import Progress, Task, finish

Row = dict[str, Any]
MODULI = 8, 12, 16, 24, 32  # to a multiple of which published sets cut their truths before shrinking them
UNCHECKED = "not checked"


@dataclass(frozen=True)
class Bench:
    protocol: Protocol
    models: Mapping[str, Options]
    results: Sequence[Path] = ()  # folders of other tools' results
    inputs: Path | None = None  # a folder of small pictures, in place of the protocol's degradation
    metrics: Sequence[str] = USUAL
    rings: bool = False  # whether to measure the gain over bicubic in each DCT ring too


@dataclass
class Series:
    """One method on one degradation, picture by picture."""

    pictures: list[str] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)
    seconds: float = 0.0
    pixels: int = 0  # of the inputs
    ring_gains: Any = 0.0  # summed over the pictures


@dataclass
class Evaluation:
    bench: Bench
    name: str  # of the set
    # By the method and the degradation, which is None where nobody has checked it.
    series: dict[tuple[str, Degradation | None], Series] = field(default_factory=lambda: defaultdict(Series))

    def rows(self, per_picture: bool = False) -> Iterator[Row]:
        """Means over the pictures, each with its difference in PSNR from the first method's; or each picture's."""
        protocol, methods = self.bench.protocol, list(dict.fromkeys(method for method, _ in self.series))
        for (method, cell), series in sorted(self.series.items(), key=lambda item: methods.index(item[0][0])):
            head: Row = {"set": self.name, "method": method, "degradation": str(cell or UNCHECKED)}
            head |= {name: cell and getattr(cell, name) for name in ("sigma_x", "sigma_y", "noise", "jpeg")}
            if per_picture:
                yield from (head | {"picture": p} | s for p, s in zip(series.pictures, series.scores, strict=True))
                continue
            means = {name: float(np.mean([scores[name] for scores in series.scores])) for name in self.bench.metrics}
            options, paper = self.bench.models.get(method), None
            if options and cell and not protocol.swept:
                paper = PAPER_PSNR.get((protocol.name, protocol.scale, str(options.model), self.name.lower()))
            yield {
                **head,
                "pictures": len(series.pictures),
                **means,
                "paper_psnr": paper[protocol.cells.index(cell)] if paper and cell else None,
                **self._difference(series, methods[0], cell),
                "parameters": options.open(protocol.scale)[0].parameters if options else None,
                "seconds_per_megapixel": series.seconds / series.pixels * 1e6 if options else None,
            }

    def _difference(self, series: Series, first: str, cell: Degradation | None) -> Row:
        other, figures = self.series.get((first, cell)), [None] * 4
        if other and other is not series and other.pictures == series.pictures:
            gaps = np.array([a["psnr"] - b["psnr"] for a, b in zip(series.scores, other.scores, strict=True)])
            figures = [first, float(gaps.mean()), *interval(gaps)]  # type: ignore[list-item]
        return dict(zip(("against", "difference", "difference_low", "difference_high"), figures, strict=True))


def evaluate_task(folder: Path, bench: Bench) -> Task[Evaluation]:
    """Its remarks say what was scored, what was passed over, and what was cut to fit."""
    protocol, scale = bench.protocol, bench.protocol.scale
    if (bench.results or bench.inputs) and len(protocol.cells) > 1:
        raise SettingError("a folder of results or inputs answers one degradation, and this asks for several")
    truths, passed = truths_in(folder, scale)
    given = {f"{tool}/": partners(truths, folder, tool, scale, small=False) for tool in bench.results}
    inputs = partners(truths, folder, bench.inputs, scale, small=True) if bench.inputs else None
    evaluation, cut = Evaluation(bench, set_name(folder)), set()
    for reason, paths in passed.items():
        yield Progress(0, remark=f"{evaluation.name}: passed over {len(paths)}, {reason}: {_some(paths, folder)}")

    def checked(picture: Picture) -> Degradation | None:
        """The degradation that the tag of one of our own files tells of."""
        told = Degradation.of(picture.metadata.origin)
        return protocol.cells[0] if told and told.same_as(protocol.cells[0]) else told

    for index, path in enumerate(truths):
        yield Progress(index / len(truths), path.name)
        whole = protocol.cells[0].crop(read(path).rgb())
        small, others = inputs and read(inputs[index]), {name: read(paths[index]) for name, paths in given.items()}
        sizes = {str(paths[index]): others[name].size for name, paths in given.items()}
        if small and inputs:
            sizes[f"{inputs[index]} at ×{scale}"] = small.size[0] * scale, small.size[1] * scale
        truth = _cut_to_fit(whole, sizes, scale)
        cut |= {path} if truth.shape != whole.shape else set()

        def record(
            method: str,
            cell: Degradation | None,
            result: np.ndarray,
            name: str = path.relative_to(folder).as_posix(),
            truth: np.ndarray = truth,
        ) -> Series:
            series = evaluation.series[method, cell]
            series.pictures.append(name)
            series.scores.append(
                measure(result[: len(truth), : truth.shape[1]], truth, bench.metrics, protocol.luma_border)
            )
            return series

        for number, cell in enumerate(protocol.cells if bench.models else ()):
            low = (
                small.rgb()[: len(truth) // scale, : truth.shape[1] // scale] if small else cell(truth, index).frames[0]
            )
            study = Study(low, scale, truth)
            known: Degradation | None = cell
            if small:  # a lossy file has more damage than its tag tells of
                known = checked(small) if small.metadata.lossless else None
            plain = finish(restore_task(study, Options("bicubic"))).pixels if bench.rings else None
            for method, options in bench.models.items():
                restored = finish(restore_task(study, options))
                series = record(method, known, restored.pixels)
                series.seconds += restored.seconds or 0
                series.pixels += low[..., 0].size
                series.ring_gains += 0 if plain is None else ring_gains(restored.pixels, plain, truth)
            yield Progress((index + (number + 1) / len(protocol.cells)) / len(truths), path.name)
        for method, picture in others.items():
            record(method, checked(picture), picture.rgb())

    if cut:
        yield Progress(
            1, remark=f"{evaluation.name}: cut {len(cut)} to the size of what was given: {_some(sorted(cut), folder)}"
        )
    for method, known in evaluation.series:
        if method in given and known not in (None, protocol.cells[0]) and not bench.inputs:
            yield Progress(1, remark=f"{method} is of inputs with {known}, but the protocol has {protocol.cells[0]}")
    return evaluation


def _cut_to_fit(truth: np.ndarray, sizes: Mapping[str, tuple[int, int]], scale: int) -> np.ndarray:
    """The truth, cut at the right and the bottom if what was given was made from a copy that was so cut."""
    width, height = size_of(truth)
    possible = [(width, height), *((width - width % modulus, height - height % modulus) for modulus in MODULI)]
    for name, size in sizes.items():
        if not any(all(0 <= own - side < scale for own, side in zip(size, fit, strict=True)) for fit in possible):
            raise PictureError("{} is {} × {}, but its truth is {} × {}".format(name, *size, width, height))
        truth = truth[: size[1] - size[1] % scale, : size[0] - size[0] % scale]
    return truth


def _some(paths: Sequence[Path], folder: Path) -> str:
    return ", ".join(path.relative_to(folder).as_posix() for path in paths[:6]) + ", …" * (len(paths) > 6)
