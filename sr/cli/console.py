"""What the commands show: one progress bar, plain lines, and tables. Users' text is never read as markup."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import typer

from sr.errors import PictureError
from sr.inference.progress import Progress, Task, TaskLoop

if TYPE_CHECKING:
    from sr.files import Job
    from sr.inference.jobs import OriginFor, Outcome, Work

T = TypeVar("T")


def printable(text: str) -> str:
    """A file's name may hold line breaks and terminal codes."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Callable[[Progress], None]]:
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    stage = rich.TextColumn("{task.description}", markup=False)
    columns = rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn(), stage
    hidden = not (shown and console.is_terminal)
    with rich.Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda progress: bar.update(task, completed=progress.done, description=printable(progress.stage))


def follow(task: Task[T]) -> T:
    with progress_bar() as show:
        for progress in (run := TaskLoop(task)):
            show(progress)
            if progress.remark:
                complain(progress.remark)
    return run.result


def name_unreadable(inputs: Sequence[Path]) -> None:
    """Say which pictures in folders are passed over for their format."""
    from sr.files.formats import FOREIGN_SUFFIXES
    from sr.files.naming import pictures_in
    from sr.inference.processes import rank

    for folder in filter(os.path.isdir, inputs if rank() == 0 else ()):
        if suffixes := [path.suffix.lower() for path in pictures_in(folder, FOREIGN_SUFFIXES) if path.suffix]:
            complain(f"{folder}: passed over {len(suffixes)} in unreadable formats: {', '.join(sorted(set(suffixes)))}")


def work_through(
    jobs: Sequence["Job"], work: "Work", origin_for: "OriginFor", overwrite: bool, one_cpu_pass: bool = False
) -> None:
    """Do this process's share of the jobs, sum up, and exit with 1 if any failed."""
    from sr.inference.jobs import run_jobs
    from sr.inference.processes import gather, own_share, rank

    if not jobs:
        raise PictureError("no pictures found; hidden files and this command's own results are passed over")
    outcomes, first = [], rank() == 0
    with progress_bar(first) as show:
        for event in run_jobs(own_share(jobs), work, origin_for, overwrite, one_cpu_pass):
            if isinstance(event, Progress):
                show(event)
                continue
            outcomes.append(event)
            for note in event.notes:
                complain(f"{event.job.source}: {note}")
    outcomes = gather(outcomes)
    if first:
        _sum_up(outcomes)
    # Only the first process fails, since `torchrun` would otherwise kill it before it has summed up.
    raise typer.Exit(int(first and any(outcome.status == "failed" for outcome in outcomes)))


def _sum_up(outcomes: list["Outcome"]) -> None:
    counts, kept = Counter(outcome.status for outcome in outcomes), "already there"
    if len(outcomes) > 1:
        failed = ", ".join(outcome.job.source.name for outcome in outcomes if outcome.status == "failed")
        parts = [f"{counts['written']} written"]
        parts += [f"{counts['kept']} {kept}"] if counts["kept"] else []
        parts += [f"{counts['failed']} failed: {failed}"] if failed else []
        print(printable(", ".join(parts)))
    elif not counts["failed"]:
        print(printable(f"{outcomes[0].job.target}: {kept if counts['kept'] else 'written'}"))


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    grid = Table(*columns, title=printable(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        grid.add_row(*map(printable, row))
    # A pipe has no width, and figures must not be folded into it.
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 400).print(grid)
