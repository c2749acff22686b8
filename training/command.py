"""The arguments and exit statuses that `python -m training` and `python -m training.ablate` share."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from sr.errors import SettingError, SRError, check_range
from sr.models.devices import is_out_of_memory

from .architectures import check_recipe
from .outputs import Diverged
from .recipes import RECIPES
from .run import Run, as_begun
from .settings import override


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingError(message)


def parse(program: str, description: str | None, arguments: Sequence[str] | None) -> Run:
    parser = Parser(program, description=description, epilog="docs/training.md lists the settings.", allow_abbrev=False)
    parser.add_argument("recipe", choices=RECIPES, metavar="RECIPE", help=", ".join(RECIPES))
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER", help="photographs, searched recursively")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a run in it is resumed")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int, metavar="N", help="in place of the recipe's own number")
    budget.add_argument("--minutes", type=float, metavar="M", help="of steps, not counting set-up and reports")
    parser.add_argument("--start", metavar="MODEL", help="a model to train on from: a name, a path or a Hub id")
    parser.add_argument("--set", action="append", default=[], metavar="key=value", help="change one setting")
    given = parser.parse_args(arguments)
    if given.minutes is not None:
        check_range("--minutes", given.minutes, 0.001, 10**6)
    if given.steps is not None:
        check_range("--steps", given.steps, 1, 10**9, whole=True)
        given.set.append(f"steps={given.steps}")
    begun = as_begun(given.recipe, given.out)
    recipe = override(RECIPES[given.recipe], [*begun, *given.set])
    check_recipe(recipe)
    chosen = frozenset(assignment.partition("=")[0] for assignment in (*begun, *given.set))
    return Run(given.recipe, recipe, given.data, given.out, given.minutes, given.start, chosen)


def execute(action: Callable[[Run], None], program: str, arguments: Sequence[str] | None) -> int:
    """The exit status: 0 if all is done, 1 if the run failed, 2 for wrong usage, 130 if it was interrupted."""
    try:
        action(parse(program, action.__doc__, arguments))
    except Diverged as error:
        return failed(1, str(error))
    except SRError as error:
        return failed(2, str(error))
    except OSError as error:
        return failed(1, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return failed(1, "out of memory; lower batch, size or pool with --set")
    except KeyboardInterrupt:
        return failed(130, "interrupted; the same command resumes from the last report")
    return 0


def failed(status: int, line: str) -> int:
    print(f"error: {line}", file=sys.stderr)
    return status
