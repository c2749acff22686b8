"""Working through many files: one that fails does not stop the rest, and a rerun goes on where the last one stopped."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch

from sr.errors import PictureError
from sr.files import Job, Origin, Picture, read_header
from sr.files.limits import pixels_in
from sr.inference.origins import is_done
from sr.inference.progress import Progress, Task, TaskLoop, finish, portion, with_remarks

Work = Callable[[Job], Task[Picture]]
OriginFor = Callable[[Job], Origin]  # the tag that the work would give its result

SMALL = 160**2  # pixels of an input, under which it cannot keep several cores busy
MOST_SIDE_BY_SIDE = 4  # more threads would only wait for Python's lock
LARGEST_BEHIND = 32 * 10**6  # pixels; a larger result is written before the next is begun, which bounds the memory


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["written", "kept", "failed"]  # kept: this very result was there already
    notes: tuple[str, ...] = ()  # what the user should know of the result, or why there is none


def run_jobs(
    jobs: Sequence[Job],
    work: Work,
    origin_for: OriginFor | None = None,
    overwrite: bool = False,
    one_cpu_pass: bool = False,
) -> Generator[Progress | Outcome, None, None]:
    """Write what `work` makes of each job. Yields the progress of the whole, and each job's outcome, in order.

    One result is written while the next is computed. If each takes `one_cpu_pass`,
    small pictures are done side by side, each on its own share of the cores.
    """
    count = min(MOST_SIDE_BY_SIDE, torch.get_num_threads(), len(jobs)) if one_cpu_pass else 1
    with _workers(max(1, count)) as workers:
        behind = deque[Future[Outcome]]()
        for index, job in enumerate(jobs):
            label = job.source.name if len(jobs) == 1 else f"{index + 1} of {len(jobs)}, {job.source.name}"
            task = _prepare(job, work, origin_for, overwrite)
            if count > 1 and _is_small(job):
                yield Progress(index / len(jobs), label)
                last_step, room = partial(_to_the_end, task), 2 * count
            else:
                for progress in (loop := TaskLoop(portion(task, index / len(jobs), (index + 1) / len(jobs), label))):
                    while behind and behind[0].done():
                        yield behind.popleft().result()
                    yield progress
                last_step, room = loop.result[0], int(loop.result[1] <= LARGEST_BEHIND)
            behind.append(workers.submit(last_step))
            while len(behind) > room:
                yield behind.popleft().result()
        yield from (future.result() for future in behind)


@contextmanager
def _workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that divide torch's between them."""
    threads, all_started, workers = torch.get_num_threads(), threading.Barrier(count), ThreadPoolExecutor(count)

    def take_a_share(_: int) -> None:
        torch.get_num_threads()  # a thread's first call takes the process's setting, and would undo its own
        all_started.wait()
        torch.set_num_threads(threads // count)

    try:
        if count > 1:
            list(workers.map(take_a_share, range(count)))
            torch.set_num_threads(threads)  # which is also what threads that start later get
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)


def _is_small(job: Job) -> bool:
    try:
        return pixels_in(read_header(job.source).sizes) < SMALL
    except PictureError:  # its job will say why
        return True


def _to_the_end(task: Task[tuple[partial[Outcome], int]]) -> Outcome:
    return finish(task)[0]()


def _prepare(job: Job, work: Work, origin_for: OriginFor | None, overwrite: bool) -> Task[tuple[partial[Outcome], int]]:
    """What is left to do once the result is computed, and how many pixels that holds on to."""
    try:
        yield Progress(0)
        if is_done(job, lambda: origin_for and origin_for(job), overwrite):
            return partial(Outcome, job, "kept"), 0
        picture, remarks = yield from with_remarks(work(job))
        yield Progress(1, "writing")
        return partial(_write, job, picture, remarks, overwrite), pixels_in(picture.sizes)
    except (PictureError, MemoryError) as error:
        return partial(Outcome, job, "failed", _cause(job, error)), 0


def _write(job: Job, picture: Picture, remarks: tuple[str, ...], overwrite: bool) -> Outcome:
    try:
        if is_done(job, lambda: picture.metadata.origin, overwrite):  # a file may have come during the work
            return Outcome(job, "kept")
        return Outcome(job, "written", (*remarks, *picture.write(job.target)))
    except PictureError as error:
        return Outcome(job, "failed", _cause(job, error))


def _cause(job: Job, error: Exception) -> tuple[str]:
    if isinstance(error, MemoryError):
        return ("too large for the memory that is free",)
    return (str(error).removeprefix(f"{job.source.name}: "),)
