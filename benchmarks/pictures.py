"""Inputs for the benchmarks, of any size, made from the example photographs."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from sr.resources import examples


def collage(width: int, height: int, first: int = 0) -> np.ndarray:
    """The examples side by side and repeated, so that a large picture has a real photograph's detail."""
    strip = np.hstack([np.asarray(Image.open(path))[:300] for name, path in examples().items() if name != "chart"])
    rows = [np.roll(strip, first + 331 * row, 1) for row in range(math.ceil(height / 300))]
    return np.tile(np.vstack(rows), (1, math.ceil(width / strip.shape[1]), 1))[:height, :width].copy()


def jpeg_file(path: Path, width: int, height: int, first: int = 0) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(collage(width, height, first)).save(path, quality=92)
    return path


def small_files(folder: Path) -> list[Path]:
    """200 of about 80 × 56, each of another size."""
    return [jpeg_file(folder / f"{n}.jpg", 64 + n % 33, 48 + n % 17, 11 * n) for n in range(200)]
