"""Where the shipped weights and example pictures are."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """`checkpoints` or `assets/examples`: inside the package in a wheel, and beside it in a checkout or a Space."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("assets/examples").glob("*.png"))}
