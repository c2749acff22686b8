"""Working through many files. One that fails does not stop the rest, and a rerun goes on where the last one stopped."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import torch

from sr.errors import PictureError
from sr.files import Job, Origin, read_header
from sr.files.limits import pixels_in
from sr.inference.description import Description, Output
from sr.inference.origins import is_done
from sr.inference.progress import Progress, Task, TaskLoop, collect_remarks, finish, subtask

Work = Callable[[Job], Task[Output]]
OriginFor = Callable[[Job], Origin]  # the tag that the work would give its result

SMALL_INPUT = 160**2  # pixels; a smaller input cannot keep several cores busy
MOST_SIDE_BY_SIDE = 4  # more threads would only wait for Python's lock
LARGEST_IN_BACKGROUND = 32 * 10**6  # pixels; a larger result is written before the next is begun, to bound the memory


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["written", "kept", "failed"]  # kept: this very result was already there
    notes: tuple[str, ...] = ()  # what the user should know about the result, or why there is none
    description: Description | None = None


@dataclass(frozen=True)
class _Unwritten:
    """A result that is computed, and still to be written."""

    job: Job
    output: Output
    remarks: tuple[str, ...]


class _AlreadyThere(Exception):
    """Another process wrote this very result while this one was computing it."""


def run_jobs(
    jobs: Sequence[Job],
    work: Work,
    origin_for: OriginFor | None = None,
    overwrite: bool = False,
    side_by_side: bool = False,
    should_stop: Callable[[], bool] = lambda: False,
) -> Generator[Progress | Outcome, None, None]:
    """Write what `work` makes of each job. Yield the progress of the whole, and each job's outcome in order.

    One result is written while the next is computed. With `side_by_side`, small pictures are done several at a time,
    each on its own share of the cores. Once `should_stop` says so, only the results that are under way are finished.
    """
    workers = max(1, min(MOST_SIDE_BY_SIDE, torch.get_num_threads(), len(jobs))) if side_by_side else 1
    pending = deque[Future[Outcome]]()

    def compute_and_write(job: Job) -> Outcome:
        return _write(finish(_compute(job, work, origin_for, overwrite)), overwrite)

    def follow(task: Task[_Unwritten | Outcome]) -> Generator[Progress | Outcome, None, _Unwritten | Outcome | None]:
        """Run a job's task in this thread, and pass on the outcomes of earlier jobs as they come."""
        loop = TaskLoop(task)
        for progress in loop:
            while pending and pending[0].done():
                yield pending.popleft().result()
            yield progress
            if should_stop():
                return None
        return loop.result

    with _worker_pool(workers) as pool:
        for index, job in enumerate(jobs):
            if should_stop():
                break
            label = job.source.name if len(jobs) == 1 else f"{index + 1} of {len(jobs)}, {job.source.name}"
            start, end = index / len(jobs), (index + 1) / len(jobs)
            if workers > 1 and _is_small(job):
                yield Progress(start, label)
                pending.append(pool.submit(compute_and_write, job))
                most_pending = 2 * workers
            else:
                computed = yield from follow(subtask(_compute(job, work, origin_for, overwrite), start, end, label))
                if computed is None:
                    break
                pending.append(pool.submit(_write, computed, overwrite))
                most_pending = 0 if _is_huge(computed) else 1
                del computed  # so that the result's memory is freed once it is written
            while len(pending) > most_pending:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _worker_pool(count: int) -> Iterator[ThreadPoolExecutor]:
    """Start a pool whose workers share torch's CPU threads."""
    threads = torch.get_num_threads()
    all_started = threading.Barrier(count)
    pool = ThreadPoolExecutor(count)

    def take_a_share(_: int) -> None:
        torch.get_num_threads()  # a thread's first call takes the process's setting, and would undo its own
        all_started.wait()
        torch.set_num_threads(threads // count)

    try:
        if count > 1:
            list(pool.map(take_a_share, range(count)))
            torch.set_num_threads(threads)  # which is also what threads that start later get
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _is_small(job: Job) -> bool:
    try:
        return pixels_in(read_header(job.source).sizes) < SMALL_INPUT
    except PictureError:  # its job will say why
        return True


def _is_huge(computed: _Unwritten | Outcome) -> bool:
    return isinstance(computed, _Unwritten) and pixels_in(computed.output.picture.sizes) > LARGEST_IN_BACKGROUND


def _compute(job: Job, work: Work, origin_for: OriginFor | None, overwrite: bool) -> Task[_Unwritten | Outcome]:
    """Compute the job's result. If it fails, or is already done, return its outcome instead."""
    try:
        yield Progress(0)
        if is_done(job, lambda: origin_for(job) if origin_for else None, overwrite):
            return Outcome(job, "kept")
        output, remarks = yield from collect_remarks(work(job))
        yield Progress(1, "writing")
        return _Unwritten(job, output, remarks)
    except MemoryError:
        return Outcome(job, "failed", ("too large for the memory that is free",))
    except PictureError as error:
        return _failure(job, error)


def _write(computed: _Unwritten | Outcome, overwrite: bool) -> Outcome:
    if isinstance(computed, Outcome):
        return computed
    job = computed.job
    picture, description = computed.output

    def check_place() -> None:
        # A file may have come during the work. This runs under the target's lock, so none can come after it.
        if is_done(job, lambda: picture.metadata.origin, overwrite):
            raise _AlreadyThere

    try:
        notes = picture.write(job.target, guard=check_place)
    except _AlreadyThere:
        return Outcome(job, "kept")
    except PictureError as error:
        return _failure(job, error)
    return Outcome(job, "written", (*computed.remarks, *notes), description)


def _failure(job: Job, error: PictureError) -> Outcome:
    return Outcome(job, "failed", (str(error).removeprefix(f"{job.source.name}: "),))
