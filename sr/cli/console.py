"""What the commands show: one progress bar, plain lines, and tables. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from sr.inference.progress import Progress, Task, TaskLoop


def printable(text: str) -> str:
    """Replace the line breaks and terminal codes that a file's name may hold."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def say(line: str) -> None:
    print(printable(line))


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Callable[[Progress], None]]:
    """Yield a function that shows progress, if there is a terminal to show it on."""
    if not (shown and sys.stderr.isatty()):
        yield lambda progress: None
        return
    from rich import progress as rich
    from rich.console import Console

    stage = rich.TextColumn("{task.description}", markup=False)
    columns = rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn(), stage
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda progress: bar.update(task, completed=progress.done, description=printable(progress.stage))


def run_with_bar[T](task: Task[T]) -> T:
    """Run a task to its end under a progress bar, and print its remarks."""
    loop = TaskLoop(task)
    with progress_bar() as show:
        for progress in loop:
            show(progress)
            if progress.remark:
                complain(progress.remark)
    return loop.result


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(printable(heading), overflow="fold") for heading in headings)
    table = Table(*columns, title=printable(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    # A pipe has no width, and figures must not be folded to fit one.
    width = None if sys.stdout.isatty() else 400
    Console(markup=False, highlight=False, emoji=False, width=width).print(table)
