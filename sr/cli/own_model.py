"""The commands that make a model of your own, and take it elsewhere."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sr.cli.arguments import flag, number
from sr.cli.console import say

# `train` hands all its arguments, --help among them, to the parser that `python -m training` uses.
PASS_ARGUMENTS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def train(context: typer.Context) -> None:
    """Train a model on your own pictures, or fine-tune one."""
    raise typer.Exit(import_module("sr.training.command").main(context.args))


def export(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model's name, a training run, a file of weights, or FILE.py:NAME.")
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE.onnx", help="Where to write the model.")],
    scale: Annotated[int | None, number("Which weights to take, of a model with several. The default is 4.")] = None,
    int8: Annotated[bool, flag("--int8", "Quantise it to 8-bit integers, and report the loss in dB.")] = False,
    overwrite: Annotated[bool, flag("--overwrite", "Replace the file if it exists.")] = False,
) -> None:
    """Write a model as one ONNX file, for chaiNNer or your own program."""
    from sr.deploy.export import export

    for line in export(model, out, scale, int8=int8, overwrite=overwrite).lines():
        say(line)
