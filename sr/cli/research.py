"""The commands that look at models."""

import json as jsonlib
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sr.catalogue import BASELINES, DEFAULT_MODEL, NETWORKS
from sr.cli.arguments import MODEL_HELP, Device, Model, Off, Precision
from sr.cli.console import follow, printable, table

if TYPE_CHECKING:
    from sr.analysis.evaluation import Row


def inspect(
    input: Annotated[Path, Argument(help="A small picture, of up to 0.4 megapixels.")],
    out: Annotated[Path, Option("--out", "-o", help="A folder for the figures.", file_okay=False)],
    model: Model = DEFAULT_MODEL,
    scale: Annotated[int, Option(help="From 1 to 8.")] = 4,
    off: Off = "",
    truth: Annotated[Path | None, Option(help="The picture that INPUT was made from, to measure against.")] = None,
    device: Device = None,
) -> None:
    """Write the Lab's figures as PNG files, and the raw offsets as offsets.npy."""
    from sr.analysis.study import study_of
    from sr.inference.options import Options
    from sr.views.report import reporting

    study, options = study_of(input, scale, truth), Options(model, off=off, device=device)
    written = follow(reporting(study, options, out, [input, truth or input]))
    print(printable(f"{out}: {', '.join(path.name for path in written)}"))


def evaluate(
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="Folders of true pictures, such as Set5.")],
    model: Annotated[list[str] | None, Option(help=f"{MODEL_HELP} Repeat it for several.")] = None,
    results: Annotated[
        list[Path] | None, Option(help="A folder of another tool's results, named as the truths.")
    ] = None,
    protocol: Annotated[str, Option(help="table1, table2, gaussian8 or bicubic.")] = "bicubic",
    scale: Annotated[int, Option(help="2 or 4; under bicubic, from 1 to 8.")] = 4,
    json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    device: Device = None,
    precision: Precision = "auto",
) -> None:
    """Score models, or another tool's results, beside the SCHN paper's figures."""
    from sr.analysis.evaluation import evaluating, protocol_named
    from sr.inference.options import Options

    rules = protocol_named(protocol, scale)
    names = model or ([] if results else rules.usual_models)
    methods = {name: Options(name, device=device, precision=precision) for name in names}
    rows = [row for folder in folders for row in follow(evaluating(folder, rules, methods, results or []))]
    if json:
        print(jsonlib.dumps([{key: _valid(value) for key, value in asdict(row).items()} for row in rows], indent=1))
    else:
        title = f"{protocol} at ×{scale}, on {'luma' if rules.on_luma else 'RGB'}"
        table(title, ("Set", "Method", "σx, σy", "Noise", "PSNR", "Paper", "SSIM", "FRM"), map(_cells, rows))


def _valid(value: object) -> object:
    """JSON has no infinity and no NaN."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cells(row: "Row") -> list[str]:
    paper = "" if row.paper_psnr is None else f"{row.paper_psnr:.2f}"
    cell = f"{row.sigma_x:.3g}, {row.sigma_y:.3g}", f"{row.noise:g}"
    return [row.set, row.method, *cell, f"{row.psnr:.2f}", paper, f"{row.ssim:.4f}", f"{row.frm:.2f}"]


def models() -> None:
    """List the models, and what each is for."""
    from sr.inference.checkpoint import read_card
    from sr.inference.locate import shipped_checkpoints

    rows = [
        (name, f"×{scale}", use, str(read_card(path).trained_on))
        for name, use in NETWORKS.items()
        for scale, path in shipped_checkpoints(name).items()
    ]
    rows += [(name, "any", "a baseline: no network", "") for name in BASELINES]
    table(f"The default is {DEFAULT_MODEL}. Other scales are resampled.", ("Model", "Scale", "For", "Trained on"), rows)
