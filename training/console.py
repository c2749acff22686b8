"""What a run says as it goes. Of several processes, only the leader speaks."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from training import processes

LINE_SECONDS = 15


def say(line: str) -> None:
    if processes.rank() == 0:
        print(line, flush=True)


def warn(line: str) -> None:
    if processes.rank() == 0:
        Console(stderr=True).out(line, highlight=False)


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """Yield a function that shows the share done and a few words: as a bar, or in a log as a line now and then."""
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    has_bar, said = Console().is_terminal and processes.rank() == 0, time.monotonic()
    with Progress(*columns, transient=True, disable=not has_bar, speed_estimate_period=600) as bar:
        task = bar.add_task("", total=1)

        def show(share: float, words: str) -> None:
            nonlocal said
            bar.update(task, completed=share, description=words)
            if not has_bar and time.monotonic() - said > LINE_SECONDS:
                say(f"{min(1, share):4.0%}  {words}")
                said = time.monotonic()

        yield show
