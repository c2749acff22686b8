"""The command line of `sr train`, `python -m training` and `python -m training.ablate`."""

import argparse
import sys
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from sr.errors import SettingError, SRError, check_range
from sr.models.devices import is_out_of_memory

from .comparison import train_variants
from .loop import train_model
from .outputs import Diverged
from .recipes import RECIPES
from .run import Run, plan_run
from .settings import flatten

TRAIN_HELP = """\
Train a model on a folder of pictures, or fine-tune one that is already trained.

To fine-tune the model `quick` on your own pictures for ten minutes, and use it:

  %(prog)s quick-x4 --data pictures --out runs/mine --start quick --minutes 10
  sr upscale small.png --model runs/mine

If a run is stopped, the same command resumes it."""

ABLATE_HELP = """\
Train each variant of a recipe that its paper compares, each in a folder of its
own under --out, and write their scores to table.md there."""

EPILOG = """\
recipes:
  quick-x4                 the model `quick`, which is the fastest to train
  photo-x4                 the model `photo`, for blur, noise and JPEG
  schn-an-x4, schn-an-x2   SCHN, for blur and noise
  schn-nf-x4, schn-nf-x2   SCHN, for blur alone
  freqnet-x4               FreqNet, for clean pictures
  schn-paper               SCHN, trained as its paper describes
  freqnet-paper            FreqNet, trained as its paper describes

common settings for --set:
  rate       the peak learning rate; a fine-tune takes a tenth of the recipe's
  batch      the number of patches in each step
  size       the side of a patch, in pixels of the input
  scale      how many times the model enlarges
  held_out   the most pictures that are kept out of training, to score it on
  device     cpu, mps, cuda or cuda:N

all settings, of which each recipe has those of its own network:
{settings}

The exit status is 0 when the run is done, 1 if it failed, 2 for wrong usage,
and 130 after Ctrl-C."""


class HelpShown(Exception):
    """The help was printed, and there is nothing else to do."""


class Parser(argparse.ArgumentParser):
    """A parser that raises exceptions where argparse's would end the process."""

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise HelpShown

    def error(self, message: str) -> NoReturn:
        raise SettingError(message)


def main(arguments: Sequence[str] | None = None, program: str = "sr train") -> int:
    """Train a model as the command-line `arguments` ask, and return the exit status."""
    return _execute(train_model, _make_parser(program, TRAIN_HELP), arguments)


def ablate(arguments: Sequence[str] | None = None) -> int:
    """Run a paper's ablation as the command-line `arguments` ask, and return the exit status."""
    return _execute(train_variants, _make_parser("python -m training.ablate", ABLATE_HELP), arguments)


def _make_parser(program: str, description: str) -> Parser:
    keys = sorted({key for recipe in RECIPES.values() for key in flatten(recipe)})
    settings = textwrap.fill(", ".join(keys), 79, initial_indent="  ", subsequent_indent="  ")
    parser = Parser(
        program,
        usage="%(prog)s RECIPE --data FOLDER --out FOLDER [options]",
        description=description,
        epilog=EPILOG.format(settings=settings),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("recipe", choices=RECIPES, metavar="RECIPE", help="what to train and how; see the list below")
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="the sharp, full-size pictures that the model should learn to produce; subfolders are searched too",
    )
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="FOLDER",
        help="a real small picture for each one in --data, with the same name and showing exactly the same area; "
        "without this, small pictures are made by degrading those in --data",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="where to write the model, its scores and samples"
    )
    parser.add_argument(
        "--start",
        metavar="MODEL",
        help="the model to fine-tune: a name such as quick, a path, or a Hugging Face Hub id; "
        "without this, training starts from scratch",
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int, metavar="N", help="train for N steps, in place of the recipe's own number")
    budget.add_argument(
        "--minutes", type=float, metavar="M", help="train for M minutes, not counting the time to load, score and save"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting; this may be repeated"
    )
    return parser


def _parse(parser: Parser, arguments: Sequence[str] | None) -> Run:
    given = parser.parse_args(arguments)
    assignments = list(given.set)
    if given.minutes is not None:
        check_range("--minutes", given.minutes, 0.001, 10**6)
    if given.steps is not None:
        check_range("--steps", given.steps, 1, 10**9, whole=True)
        assignments.append(f"steps={given.steps}")
    return plan_run(
        given.recipe,
        assignments,
        data=given.data,
        inputs=given.inputs,
        out=given.out,
        minutes=given.minutes,
        start=given.start,
    )


def _execute(action: Callable[[Run], None], parser: Parser, arguments: Sequence[str] | None) -> int:
    """Parse the arguments, do the action, and turn each expected failure into one line and an exit status."""
    try:
        action(_parse(parser, arguments))
    except HelpShown:
        return 0
    except Diverged as error:
        return _fail(1, str(error))
    except SRError as error:
        return _fail(2, str(error))
    except OSError as error:
        return _fail(1, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return _fail(1, "out of memory; lower batch, size or pool with --set")
    except KeyboardInterrupt:
        return _fail(130, "interrupted; the same command resumes from the last report")
    return 0


def _fail(status: int, message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return status
