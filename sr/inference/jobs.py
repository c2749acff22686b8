"""Working through many files: one that fails does not stop the rest, and a rerun goes on where the last one stopped."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from sr.errors import PictureError
from sr.files import Job, Picture, write
from sr.inference.progress import Progress, Task, portion, with_remarks

Work = Callable[[Job], Task[Picture]]


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["written", "kept", "failed"]  # kept: a result was there already
    notes: tuple[str, ...] = ()  # what the user should know of the result, or why there is none


def running(jobs: Sequence[Job], work: Work, overwrite: bool = False) -> Iterator[Progress | Outcome]:
    """Write what `work` makes of each job. Yields the progress of the whole, and each job's outcome as it ends."""
    for index, job in enumerate(jobs):
        label = job.source.name if len(jobs) == 1 else f"{index + 1} of {len(jobs)}, {job.source.name}"
        yield (yield from portion(_doing(job, work, overwrite), index / len(jobs), (index + 1) / len(jobs), label))


def _doing(job: Job, work: Work, overwrite: bool) -> Task[Outcome]:
    if not overwrite and os.path.lexists(job.target):
        return Outcome(job, "kept")
    try:
        yield Progress(0)
        picture, remarks = yield from with_remarks(work(job))
        yield Progress(1, "writing")
        return Outcome(job, "written", (*remarks, *write(picture, job.target)))
    except PictureError as error:
        return Outcome(job, "failed", (str(error).removeprefix(f"{job.source.name}: "),))
    except MemoryError:
        return Outcome(job, "failed", ("too large for the memory that is free",))
