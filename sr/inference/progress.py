"""Long work is a generator of progress that returns its result. Whoever drives it can show a bar, or stop."""

import warnings
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    done: float  # from 0 to 1
    stage: str = ""  # what is going on, for the bar
    remark: str = ""  # a line that the user should still see afterwards


Task: TypeAlias = Generator[Progress, None, T]


class TaskLoop(Generic[T]):
    """A task as a loop over its progress, after which `result` is set."""

    result: T

    def __init__(self, task: Task[T]) -> None:
        self.task = task

    def __iter__(self) -> Iterator[Progress]:
        self.result = yield from self.task


def portion(task: Task[T], start: float, end: float, label: str = "") -> Task[T]:
    """Run `task` as the part of a longer one that lies between `start` and `end`."""
    for progress in (run := TaskLoop(task)):
        stage = ": ".join(filter(None, (label, progress.stage)))
        yield replace(progress, done=start + (end - start) * progress.done, stage=stage)
    return run.result


def with_remarks(task: Task[T]) -> Task[tuple[T, tuple[str, ...]]]:
    """Run `task`, and return its remarks with its result instead of passing them on."""
    remarks = []
    for progress in (run := TaskLoop(task)):
        remarks.append(progress.remark)
        yield replace(progress, remark="")
    return run.result, tuple(filter(None, remarks))


def finish(task: Task[T]) -> T:
    """Run `task` to its end. Its remarks become warnings."""
    for progress in (run := TaskLoop(task)):
        if progress.remark:
            warnings.warn(progress.remark, stacklevel=3)
    return run.result
