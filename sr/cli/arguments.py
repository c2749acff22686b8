"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sr.catalogue import BASELINES, NETWORKS

MODEL_HELP = f"{', '.join([*NETWORKS, *BASELINES])}, a checkpoint, anyone's .onnx, .pth or .safetensors, or a Hub id."

Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Files, or folders to search.", readable=False)]
Out = Annotated[
    Path | None,
    Option("--out", "-o", help="A file, if it has a picture's suffix, or a folder. Default: beside the input."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace SR Lab's own results, and a file that -o names. Never an input.")
]
Model = Annotated[str, Option(help=MODEL_HELP)]
Off = Annotated[str, Option(help="Parts to switch off: 1, 2, all or 3.1,5.2 in SCHN; spatial or frequency in FreqNet.")]
Device = Annotated[str | None, Option(help="cpu, mps, cuda or cuda:N. Default: the best there is.")]
Precision = Annotated[str, Option(help="auto, for the fastest that the device has, or fp32.")]
Models = Annotated[list[str] | None, Option(help=f"{MODEL_HELP} Repeat it for several.")]
AlsoAnchored = Annotated[bool, Option("--anchor", help="Also show each guest anchored.")]

SigmaX = Annotated[float, Option(help="The blur's width, from 0 to 4 pixels of the input.")]
SigmaY = Annotated[float, Option(help="The blur's height, from 0 to 4.")]
Angle = Annotated[float, Option(help="The blur's turn, in degrees anticlockwise.")]
Noise = Annotated[float, Option(help="The noise's deviation, from 0 to 50 grey levels.")]
Jpeg = Annotated[int | None, Option(help="A JPEG quality, from 1 to 100. Default: no JPEG.")]
Shrinking = Annotated[int, Option(help="How many times smaller, from 1 to 8.")]
Shrink = Annotated[str, Option(help="plain (as OpenCV) or antialiased (as Pillow and MATLAB).")]
Seed = Annotated[int, Option(help="Of the noise.")]
