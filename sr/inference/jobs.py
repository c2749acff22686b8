"""Working through many files: one that fails does not stop the rest, and a rerun goes on where the last one stopped."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sr.errors import PictureError
from sr.files import Job, Origin, Picture
from sr.files.limits import pixels_in
from sr.inference.origins import is_done
from sr.inference.progress import Progress, Task, TaskLoop, portion, with_remarks

Work = Callable[[Job], Task[Picture]]
OriginOf = Callable[[Job], Origin]  # the tag that the work would give its result

LARGEST_BEHIND = 32 * 10**6  # pixels; a larger result is written before the next is begun, which bounds the memory


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["written", "kept", "failed"]  # kept: this very result was there already
    notes: tuple[str, ...] = ()  # what the user should know of the result, or why there is none


def run_jobs(
    jobs: Sequence[Job], work: Work, origin_of: OriginOf | None = None, overwrite: bool = False
) -> Iterator[Progress | Outcome]:
    """Write what `work` makes of each job. Yields the progress of the whole, and each job's outcome, in order.

    One result is written while the next is computed.
    """
    with ThreadPoolExecutor(1) as writer:
        behind: list[Future[Outcome]] = []
        for index, job in enumerate(jobs):
            label = job.source.name if len(jobs) == 1 else f"{index + 1} of {len(jobs)}, {job.source.name}"
            task = _prepare(job, work, origin_of, overwrite)
            for progress in (loop := TaskLoop(portion(task, index / len(jobs), (index + 1) / len(jobs), label))):
                while behind and behind[0].done():
                    yield behind.pop(0).result()
                yield progress
            write, pixels = loop.result
            behind.append(writer.submit(write))
            while len(behind) > (pixels <= LARGEST_BEHIND):
                yield behind.pop(0).result()
        yield from (future.result() for future in behind)


def _prepare(
    job: Job, work: Work, origin_of: OriginOf | None, overwrite: bool
) -> Task[tuple[Callable[[], Outcome], int]]:
    """What is left to do once the result is computed, and how many pixels that holds on to."""
    try:
        yield Progress(0)
        if is_done(job, origin_of and origin_of(job), overwrite):
            return partial(Outcome, job, "kept"), 0
        picture, remarks = yield from with_remarks(work(job))
        yield Progress(1, "writing")
        return partial(_write, job, picture, remarks, overwrite), pixels_in(picture.sizes)
    except (PictureError, MemoryError) as error:
        return partial(Outcome, job, "failed", _cause(job, error)), 0


def _write(job: Job, picture: Picture, remarks: tuple[str, ...], overwrite: bool) -> Outcome:
    try:
        if is_done(job, picture.metadata.origin, overwrite):  # a file may have come during the work
            return Outcome(job, "kept")
        return Outcome(job, "written", (*remarks, *picture.write(job.target)))
    except PictureError as error:
        return Outcome(job, "failed", _cause(job, error))


def _cause(job: Job, error: Exception) -> tuple[str]:
    if isinstance(error, MemoryError):
        return ("too large for the memory that is free",)
    return (str(error).removeprefix(f"{job.source.name}: "),)
