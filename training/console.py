"""Print a run's messages and progress. Of several processes, only the leader prints."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from . import processes

SECONDS_BETWEEN_LINES = 15  # of progress, where the output is not a terminal


def say(line: str) -> None:
    if processes.is_leader():
        print(line, flush=True)


def warn(line: str) -> None:
    if processes.is_leader():
        Console(stderr=True).out(line, highlight=False)


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """Yield a function that shows the share done and a status: as a bar in a terminal, or else as occasional lines."""
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    has_bar = Console().is_terminal and processes.is_leader()
    last_line_time = time.monotonic()
    with Progress(*columns, transient=True, disable=not has_bar, speed_estimate_period=600) as bar:
        task = bar.add_task("", total=1)

        def show(share: float, status: str) -> None:
            nonlocal last_line_time
            bar.update(task, completed=share, description=status)
            if not has_bar and time.monotonic() - last_line_time > SECONDS_BETWEEN_LINES:
                say(f"{min(1, share):4.0%}  {status}")
                last_line_time = time.monotonic()

        yield show
