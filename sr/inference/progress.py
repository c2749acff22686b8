"""Long work is a `Task`: a generator that yields its progress and returns its result.

Whoever drives a task can show a bar, or cancel it by no longer asking for the next step.
"""

import time
import warnings
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    done: float  # from 0 to 1
    stage: str = ""  # what is going on, for the bar
    remark: str = ""  # a line that the user should still see afterwards


type Task[T] = Generator[Progress, None, T]


class TaskLoop[T]:
    """Lets a `for` loop go over a task's progress. Afterwards, `result` holds what the task returned."""

    result: T

    def __init__(self, task: Task[T]) -> None:
        self.task = task

    def __iter__(self) -> Iterator[Progress]:
        self.result = yield from self.task


def subtask[T](task: Task[T], start: float, end: float, label: str = "") -> Task[T]:
    """Run `task` as the part of a longer one whose progress runs from `start` to `end`."""
    loop = TaskLoop(task)
    for progress in loop:
        stage = ": ".join(part for part in (label, progress.stage) if part)
        yield replace(progress, done=start + (end - start) * progress.done, stage=stage)
    return loop.result


def collect_remarks[T](task: Task[T]) -> Task[tuple[T, tuple[str, ...]]]:
    """Run `task`, and return its remarks with its result in place of passing them on."""
    remarks = []
    loop = TaskLoop(task)
    for progress in loop:
        if progress.remark:
            remarks.append(progress.remark)
        yield replace(progress, remark="")
    return loop.result, tuple(remarks)


def timed[T](task: Task[T]) -> Task[tuple[T, float]]:
    """Run `task`, and return with its result the seconds that it worked. Waiting between its steps does not count."""
    seconds = 0.0
    resumed = time.perf_counter()
    loop = TaskLoop(task)
    for progress in loop:
        seconds += time.perf_counter() - resumed
        yield progress
        resumed = time.perf_counter()
    return loop.result, seconds + time.perf_counter() - resumed


def finish[T](task: Task[T]) -> T:
    """Run `task` to its end, and return its result. Its remarks become warnings."""
    loop = TaskLoop(task)
    for progress in loop:
        if progress.remark:
            warnings.warn(progress.remark, stacklevel=3)
    return loop.result
