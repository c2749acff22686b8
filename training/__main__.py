import sys
from collections.abc import Sequence

from sr.models.names import FILE_NAME

from .command import execute
from .console import say
from .loop import train
from .run import Run, opened


def train_one(run: Run) -> None:
    """Train or fine-tune a model on a folder of photographs."""
    with opened(run) as (folder, pool):
        train(run, folder, pool)
    say(f"done: {run.out / FILE_NAME}")


def main(arguments: Sequence[str] | None = None) -> int:
    return execute(train_one, "python -m training", arguments)


if __name__ == "__main__":
    sys.exit(main())
