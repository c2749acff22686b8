"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sr.catalogue import BASELINES, NETWORKS

MODEL_HELP = f"{', '.join([*NETWORKS, *BASELINES])}, a checkpoint's path, or a Hub id."

Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Files, or folders to search.", readable=False)]
Out = Annotated[
    Path | None,
    Option("--out", "-o", help="A file, if it has a picture's suffix, or a folder. Default: beside the input."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that exist. Inputs are never replaced.")]
Model = Annotated[str, Option(help=MODEL_HELP)]
Off = Annotated[str, Option(help="Parts to switch off: 1, 2, all or 3.1,5.2 in SCHN; spatial or frequency in FreqNet.")]
Device = Annotated[str | None, Option(help="cpu, mps, cuda or cuda:N. Default: the best there is.")]
Precision = Annotated[str, Option(help="auto, for the fastest that the device has, or fp32.")]
