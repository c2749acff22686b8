"""Where the shipped weights and example pictures are."""

from pathlib import Path


def shipped_folder(name: str) -> Path:
    """Find `checkpoints` or `assets/examples`: inside the package in a wheel, and beside it in a checkout or Space."""
    package = Path(__file__).parent
    if (package / name).is_dir():
        return package / name
    return package.parent / name


def examples() -> dict[str, Path]:
    """Return the example pictures by name."""
    return {path.stem: path for path in sorted(shipped_folder("assets/examples").glob("*.png"))}
