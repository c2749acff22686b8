"""Score the shipped weights, and rewrite every table that shows their scores: python -m benchmarks.scores DATA

DATA holds bench/Set5, bench/Set14 and bench/BSD100; and peer/, with Set14 at a quarter of its size in low/ and
Real-ESRGAN's results for those in real-esrgan-general-x4v3/ and real-esrgan-x4plus/; and guests/, with the
weights of the first. LPIPS needs the extra `research`.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import sr
from benchmarks.peer import WEIGHTS
from benchmarks.tables import ROOT, publish, table
from sr.analysis.ablation import paper_cases
from sr.analysis.evaluation import Setup, evaluate_task
from sr.analysis.merging import merge_frames, parse_rings
from sr.analysis.protocols import Protocol, protocol_named
from sr.analysis.rows import Row, mean_rows
from sr.analysis.sample import Sample, restore_task
from sr.analysis.scores import METRICS, psnr
from sr.catalogue import NETWORKS
from sr.files import pictures_in, read
from sr.inference.progress import finish
from sr.models.checkpoint import read_info
from sr.models.names import shipped_checkpoints
from sr.options import Options

SCORES = ROOT / "checkpoints/scores.json"  # what the tests hold the shipped weights to
PEERS = ("real-esrgan-general-x4v3", "real-esrgan-x4plus")
BLIND = [
    *(("table1", scale, "schn-nf", name) for scale in (4, 2) for name in ("Set5", "Set14")),
    ("table2", 4, "schn-an", "Set5"),
    *(("gaussian8", 4, model, "Set5") for model in ("schn-nf", "photo")),
]
ABLATED = {"schn-an": sr.Degradation(1.5, 2, noise=15), "schn-nf": sr.Degradation(2, 2)}
WARPS = 0, 0.5, 1, 1.5
BICUBIC = protocol_named("bicubic", 4)


def truths(folder: Path) -> Iterator[np.ndarray]:
    return (BICUBIC.degradations[0].crop(read(path).rgb()) for path in pictures_in(folder))


def ablation_figures(data: Path, precision: str) -> dict[str, list[float]]:
    """For each model, the mean PSNR on Set5 in each of the paper's four cases."""
    return {
        model: [mean_psnr(data, Options(model, off=off, precision=precision)) for off in paper_cases(2).values()]
        for model in ABLATED
    }


def mean_psnr(data: Path, options: Options) -> float:
    """Score one of the `ABLATED` models on Set5, with the degradation that goes with it."""
    degradation = ABLATED[str(options.model)]
    scores = []
    for seed, truth in enumerate(truths(data / "bench/Set5")):
        sample = Sample(degradation(truth, seed).frames[0], 4)
        scores.append(psnr(finish(restore_task(sample, options)).pixels, truth))
    return float(np.mean(scores))


def merging_figures(data: Path, precision: str) -> dict[str, list[float]]:
    """For each peer, the mean PSNR on Set14 with FreqNet's lowest 0, 8 and 12 rings."""
    donors = [sr.upscale(path, "freqnet", precision=precision).rgb() for path in pictures_in(data / "peer/low")]
    figures = {}
    for peer in PEERS:
        triples = zip(truths(data / "peer" / peer), donors, truths(data / "bench/Set14"), strict=True)
        scores = [
            [psnr_on_luma(merge_frames(base, donor, parse_rings(keep)), truth) for keep in (0, 8, 12)]
            for base, donor, truth in triples
        ]
        figures[peer] = np.mean(scores, 0).tolist()
    return figures


def warp_figures(data: Path, precision: str) -> dict[str, list[float]]:
    """The mean PSNR of `schn-nf` on Set5 at each strength of the warp."""
    return {"schn-nf": [mean_psnr(data, Options("schn-nf", warp=warp, precision=precision)) for warp in WARPS]}


def scored(folder: Path, protocol: Protocol, models: dict[str, Options], **more: Any) -> list[Row]:
    return mean_rows(finish(evaluate_task(folder, Setup(protocol, models, **more))))


def psnr_on_luma(result: np.ndarray, truth: np.ndarray) -> float:
    return psnr(result, truth, BICUBIC.luma_border)


def joined(values: Iterable[float | None]) -> str:
    return " ".join(f"{value:.2f}" for value in values if value is not None)


def blind_row(protocol: str, scale: int, model: str, name: str, rows: list[Row]) -> list[str]:
    ours, paper = [row["psnr"] for row in rows], [row["paper_psnr"] for row in rows if row["paper_psnr"]]
    lead = f"{np.mean(ours) - np.mean(paper):+.2f}" if paper else ""
    return [f"`{protocol}` ×{scale}, {name}", f"`{model}`", joined(paper), joined(ours), f"{np.mean(ours):.2f}", lead]


def publish_blind(data: Path) -> dict[str, list[float]]:
    recorded, lines = {}, []
    for protocol, scale, model, name in BLIND:
        models = {model: Options(model, precision="fp32")}
        rows = scored(data / "bench" / name, protocol_named(protocol, scale), models)
        recorded[f"{protocol} {scale} {model} {name}"] = [row["psnr"] for row in rows]
        lines.append(blind_row(protocol, scale, model, name, rows))
    publish("scores-blind", table(["Protocol", "Model", "The paper", "Ours", "Our mean", "Difference"], lines))
    return recorded


def publish_clean(data: Path) -> dict[str, list[float]]:
    exact = Options(precision="fp32")
    models = {name: replace(exact, model=name) for name in ("bicubic", "quick", "photo", "freqnet")}
    models |= {
        f"freqnet --off {off}": replace(exact, model="freqnet", off=off) for off in ("frequency", "spatial", "all")
    }
    sets, found = ("Set5", "Set14", "BSD100"), dict[tuple[str, str], Row]()
    for name in sets:
        more = {} if name == "BSD100" else {"photo --ensemble": replace(exact, ensemble=True)}
        found |= {(row["method"], name): row for row in scored(data / "bench" / name, BICUBIC, models | more)}
    cells = {key: "{psnr:.2f} / {ssim:.4f} / {frm:.2f}".format_map(row) for key, row in found.items()}
    methods = dict.fromkeys(method for method, _ in found)
    publish("scores-clean", table(["", *sets], ([f"`{m}`", *(cells.get((m, s), "") for s in sets)] for m in methods)))
    return {f"bicubic 4 {model} {name}": [row["psnr"]] for (model, name), row in found.items() if model in NETWORKS}


def publish_perceptual(data: Path) -> None:
    peer = Options(str(data / WEIGHTS), precision="fp32")
    models = {
        "bicubic": Options("bicubic"),
        **{f"`{name}`": Options(name, precision="fp32") for name in ("quick", "photo", "freqnet")},
    }
    models |= {
        "`realesrgan`": peer,
        "`realesrgan --anchor`": replace(peer, anchor=True, precision="fp32"),
    }
    both = replace(BICUBIC, degradations=(BICUBIC.degradations[0], replace(BICUBIC.degradations[0], jpeg=75)))
    rows = scored(data / "bench/Set14", both, models, metrics={name: METRICS[name] for name in ("psnr", "lpips")})
    lines = [
        [name, *("{psnr:.2f} / {lpips:.3f}".format_map(row) for row in rows if row["method"] == name)]
        for name in models
    ]
    publish("scores-headline", table(["Set14 ×4: PSNR ↑ / LPIPS ↓", "Clean input", "As JPEG 75"], lines))


def publish_provenance() -> None:
    rows = []
    for path in (path for name in NETWORKS for path in shipped_checkpoints(name).values()):
        info = read_info(path)
        origin = [info.provenance.get(key) or "–" for key in ("start", "steps", "seconds", "rate", "device")]
        rows.append([f"`{path.stem}`", info.trained_on, *origin])
    publish(
        "provenance", table(["File", "Trained on", "Started from", "Steps", "Seconds", "Peak rate", "Device"], rows)
    )


def main(data: Path) -> None:
    publish_provenance()
    recorded: dict[str, Any] = {"psnr": publish_blind(data) | publish_clean(data)}
    recorded |= {"ablation": ablation_figures(data, "fp32"), "merging": merging_figures(data, "fp32")}
    recorded |= {"warp": warp_figures(data, "fp32")}
    titles = {"ablation": list(paper_cases(2)), "warp": [f"Warp {warp:g}" for warp in WARPS]}
    for name, headings in (titles | {"merging": ["As it is", "Lowest 8 × 8", "Lowest 12 × 12"]}).items():
        rows = ([f"`{key}`", *joined(figures).split()] for key, figures in recorded[name].items())
        publish(f"scores-{name}", table(["", *headings], rows))
    rounded = {part: {key: np.round(v, 3).tolist() for key, v in group.items()} for part, group in recorded.items()}
    SCORES.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")
    publish_perceptual(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
