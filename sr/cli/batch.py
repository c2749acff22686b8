"""Working through a command's files, and telling the user how it went."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import typer

from sr.cli.console import complain, progress_bar, say
from sr.errors import PictureError
from sr.files import Job, pictures_in
from sr.files.formats import FOREIGN_SUFFIXES
from sr.inference import processes
from sr.inference.jobs import OriginFor, Outcome, Work, run_jobs
from sr.inference.progress import Progress


def mention_unreadable(inputs: Sequence[Path]) -> None:
    """Say how many pictures in each folder are passed over for their format."""
    if processes.rank() > 0:
        return
    for folder in filter(os.path.isdir, inputs):
        suffixes = [path.suffix.lower() for path in pictures_in(folder, FOREIGN_SUFFIXES) if path.suffix]
        if suffixes:
            complain(f"{folder}: passed over {len(suffixes)} in unreadable formats: {', '.join(sorted(set(suffixes)))}")


def work_through(
    jobs: Sequence[Job], work: Work, origin_for: OriginFor, overwrite: bool, side_by_side: bool = False
) -> None:
    """Do this process's share of the jobs, sum up, and exit with 1 if any failed."""
    if not jobs:
        raise PictureError("no pictures found; hidden files and this command's own results are passed over")
    is_first = processes.rank() == 0
    outcomes = []
    with progress_bar(shown=is_first) as show:
        for event in run_jobs(processes.own_share(jobs), work, origin_for, overwrite, side_by_side):
            if isinstance(event, Progress):
                show(event)
                continue
            outcomes.append(event)
            for note in event.notes:
                complain(f"{event.job.source}: {note}")
    outcomes = processes.gather(outcomes)
    if not is_first:  # if it failed, `torchrun` would kill the first before that has summed up
        return
    _sum_up(outcomes)
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)


def _sum_up(outcomes: list[Outcome]) -> None:
    counts = Counter(outcome.status for outcome in outcomes)
    if len(outcomes) == 1:
        if not counts["failed"]:
            say(f"{outcomes[0].job.target}: {'already there' if counts['kept'] else 'written'}")
        return
    parts = [f"{counts['written']} written"]
    if counts["kept"]:
        parts.append(f"{counts['kept']} already there")
    if counts["failed"]:
        names = ", ".join(outcome.job.source.name for outcome in outcomes if outcome.status == "failed")
        parts.append(f"{counts['failed']} failed: {names}")
    say(", ".join(parts))
