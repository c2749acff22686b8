"""Score the shipped weights, and rewrite every table that shows their scores: python -m benchmarks.scores DATA

DATA holds bench/Set5, bench/Set14 and bench/BSD100; and peer/, with Set14 at a quarter of its size in low/ and
Real-ESRGAN's results for those in real-esrgan-general-x4v3/ and real-esrgan-x4plus/.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import sr
from benchmarks.tables import ROOT, publish, table
from sr.analysis.ablation import cases
from sr.analysis.evaluation import Row, evaluate_task, protocol_named
from sr.analysis.merging import chosen_rings, merge_frames
from sr.analysis.study import psnr
from sr.catalogue import NETWORKS
from sr.files import pictures_in, read
from sr.models.checkpoint import read_card
from sr.models.names import shipped_checkpoints
from sr.inference.options import Options
from sr.inference.progress import finish

SCORES = ROOT / "checkpoints/scores.json"  # what the tests hold the shipped weights to
PEERS = ("real-esrgan-general-x4v3", "real-esrgan-x4plus")
BLIND = [
    *(("table1", scale, "schn-nf", name) for scale in (4, 2) for name in ("Set5", "Set14")),
    ("table1", 2, "schn-an", "Set5"),
    ("table2", 4, "schn-an", "Set5"),
    *(("gaussian8", 4, model, "Set5") for model in ("schn-nf", "photo")),
]
ABLATED = {"schn-an": sr.Degradation(1.5, 2, noise=15), "schn-nf": sr.Degradation(2, 2)}
BICUBIC = protocol_named("bicubic", 4)


def truths(folder: Path) -> Iterator[np.ndarray]:
    return (BICUBIC.cells[0].crop(read(path).rgb()) for path in pictures_in(folder))


def ablation_figures(data: Path, precision: str) -> dict[str, list[float]]:
    """For each model, the mean PSNR on Set5 in each of the paper's four cases."""
    figures = {}
    for model, degradation in ABLATED.items():
        pairs = [(degradation(truth, seed), truth) for seed, truth in enumerate(truths(data / "bench/Set5"))]
        figures[model] = [
            float(
                np.mean(
                    [psnr(sr.upscale(low, model, off=off, precision=precision).rgb(), truth) for low, truth in pairs]
                )
            )
            for off in cases(2).values()
        ]
    return figures


def merging_figures(data: Path, precision: str) -> dict[str, list[float]]:
    """For each peer, the mean PSNR on Set14 with FreqNet's lowest 0, 8 and 12 rings."""
    donors = [sr.upscale(path, "freqnet", precision=precision).rgb() for path in pictures_in(data / "peer/low")]
    figures = {}
    for peer in PEERS:
        triples = zip(truths(data / "peer" / peer), donors, truths(data / "bench/Set14"), strict=True)
        scores = [
            [psnr_on_luma(merge_frames(base, donor, chosen_rings(keep)), truth) for keep in (0, 8, 12)]
            for base, donor, truth in triples
        ]
        figures[peer] = np.mean(scores, 0).tolist()
    return figures


def psnr_on_luma(result: np.ndarray, truth: np.ndarray) -> float:
    return BICUBIC.measure(result, truth)[0]


def joined(values: Iterable[float | None]) -> str:
    return " ".join(f"{value:.2f}" for value in values if value is not None)


def blind_row(protocol: str, scale: int, model: str, name: str, rows: list[Row]) -> list[str]:
    ours, paper = [row.psnr for row in rows], [row.paper_psnr for row in rows if row.paper_psnr]
    lead = f"{np.mean(ours) - np.mean(paper):+.2f}" if paper else ""
    return [f"`{protocol}` ×{scale}, {name}", f"`{model}`", joined(paper), joined(ours), f"{np.mean(ours):.2f}", lead]


def publish_blind(data: Path) -> dict[str, list[float]]:
    recorded, lines = {}, []
    for protocol, scale, model, name in BLIND:
        models = {model: Options(model, precision="fp32")}
        rows = finish(evaluate_task(data / "bench" / name, protocol_named(protocol, scale), models))
        recorded[f"{protocol} {scale} {model} {name}"] = [row.psnr for row in rows]
        lines.append(blind_row(protocol, scale, model, name, rows))
    publish("scores-blind", table(["Protocol", "Model", "The paper", "Ours", "Our mean", "Less the paper's"], lines))
    return recorded


def publish_clean(data: Path) -> dict[str, list[float]]:
    exact = Options(precision="fp32")
    models = {name: replace(exact, model=name) for name in ("bicubic", "freqnet", "photo")}
    models |= {"photo --fast": replace(exact, fast=True), "photo --precision auto": Options()}
    sets, found = ("Set5", "Set14", "BSD100"), {}
    for name in sets:
        more = {} if name == "BSD100" else {"photo --ensemble": replace(exact, ensemble=True)}
        peers = [data / "peer" / peer for peer in PEERS if name == "Set14"]
        for row in finish(evaluate_task(data / "bench" / name, BICUBIC, models | more, peers)):
            found[Path(row.method).name, name] = row
    cells = {key: f"{row.psnr:.2f} / {row.ssim:.4f} / {row.frm:.2f}" for key, row in found.items()}
    methods = dict.fromkeys(method for method, _ in found)
    publish("scores-clean", table(["", *sets], ([f"`{m}`", *(cells.get((m, s), "") for s in sets)] for m in methods)))
    shown = {"bicubic": "bicubic", "Real-ESRGAN general-x4v3": PEERS[0], "`photo`": "photo", "`freqnet`": "freqnet"}
    publish(
        "scores-headline",
        table(["", *shown], [["Set14 ×4, PSNR", *(f"{found[m, 'Set14'].psnr:.2f} dB" for m in shown.values())]]),
    )
    return {f"bicubic 4 {model} {name}": [row.psnr] for (model, name), row in found.items() if model in NETWORKS}


def publish_provenance() -> None:
    rows = []
    for path in (path for name in NETWORKS for path in shipped_checkpoints(name).values()):
        card = read_card(path)
        origin = [card.provenance.get(key) or "–" for key in ("start", "steps", "seconds", "rate", "device")]
        rows.append([f"`{path.stem}`", card.trained_on, *origin])
    publish(
        "provenance", table(["File", "Trained on", "Started from", "Steps", "Seconds", "Peak rate", "Device"], rows)
    )


def main(data: Path) -> None:
    publish_provenance()
    recorded: dict[str, Any] = {"psnr": publish_blind(data) | publish_clean(data)}
    recorded |= {"ablation": ablation_figures(data, "fp32"), "merging": merging_figures(data, "fp32")}
    for name, headings in (("ablation", list(cases(2))), ("merging", ["As it is", "Lowest 8 × 8", "Lowest 12 × 12"])):
        rows = ([f"`{key}`", *joined(figures).split()] for key, figures in recorded[name].items())
        publish(f"scores-{name}", table(["", *headings], rows))
    rounded = {part: {key: np.round(v, 3).tolist() for key, v in group.items()} for part, group in recorded.items()}
    SCORES.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
