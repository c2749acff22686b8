"""Peak memory and time of `sr upscale` as pictures grow: python -m benchmarks.memory"""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.driving import SR
from benchmarks.peer import stand_in
from benchmarks.pictures import jpeg_file
from benchmarks.tables import publish, table

RUNS = [  # the input's size, the model, the scale and the format
    ((1264, 948), "photo", 4, "png"),
    ((1264, 948), "realesrgan", 4, "png"),
    ((640, 608), "realesrgan-large", 4, "png"),
    *(((4000, 3000), "quick", *how) for how in ((4, "png"), (4, "jpeg"), (4, "jxl"), (2, "png"))),
]


def measure(*arguments: object) -> tuple[float, int]:
    """Seconds, and the most resident bytes, looked at a hundred times a second."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([*SR, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode:
            raise RuntimeError("sr failed")
    return time.perf_counter() - start, peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _, start_up = measure("upscale", jpeg_file(Path(folder, "a.jpg"), 16, 16), "--model", "bicubic")
    rows = []
    for (width, height), model, scale, format in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            source = jpeg_file(Path(folder, "a.jpg"), width, height)
            named: Path | str = model
            if model.startswith("realesrgan"):
                named = stand_in(Path(folder, "peer.safetensors"), large=model.endswith("large"))
            seconds, peak = measure("upscale", source, "--model", named, "--scale", scale, "--format", format)
        megapixels, bound = width * height / 1e6, start_up + 1e9 + 3 * 3 * width * height * scale**2
        figures = f"{seconds:.1f} s", f"{peak / 1e9:.2f} GB", f"{bound / 1e9:.2f} GB"
        rows.append([f"{megapixels:.1f} MP", f"{model}, ×{scale}, {format.upper()}", *figures])
    figures_table = table(["Input", "Result", "Time, with start-up", "Peak memory", "Bound"], rows)
    publish(
        "memory", f"{figures_table}\n\nThe start-up alone takes {start_up / 1e9:.2f} GB, which both columns include."
    )


if __name__ == "__main__":
    main()
