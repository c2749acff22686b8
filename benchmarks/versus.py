"""Ours beside Real-ESRGAN's fastest model, as a user of the command gets them: python -m benchmarks.versus"""

import shutil
import tempfile
from pathlib import Path

from benchmarks import peer
from benchmarks.driving import run_sr
from benchmarks.pictures import jpeg_file, small_files
from benchmarks.tables import hardware, publish, table
from benchmarks.timing import CPUS, best_time
from sr.files import pictures_in, read_header
from sr.files.limits import pixels_in

SIZE = 2048, 1536
PEER = "`realesrgan` (general-x4v3)"


def seconds_per_megapixel(inputs: Path, arguments: list[object], runs: int, environment: dict[str, str]) -> float:
    """Time `sr upscale` on a folder, less its start-up, which is the time that it takes for one tiny picture."""

    def seconds(folder: Path, runs: int) -> float:
        def work() -> None:
            run_sr("upscale", folder, "-o", folder.parent / "out", *arguments, **environment)
            shutil.rmtree(folder.parent / "out")

        return best_time(work, runs)

    tiny = jpeg_file(inputs.parent / "tiny/a.jpg", 16, 16).parent
    pixels = sum(pixels_in(read_header(path).sizes) for path in pictures_in(inputs))
    return (seconds(inputs, runs) - seconds(tiny, 3)) / pixels * 1e6


def measure(folder: Path, environment: dict[str, str]) -> dict[str, float]:
    large = jpeg_file(folder / "large/a.jpg", *SIZE).parent
    small = small_files(folder / "small")[0].parent
    weights = peer.stand_in(folder / "peer.safetensors")
    cases: dict[str, tuple[Path, list[object], int]] = {
        PEER: (large, ["--model", weights], 2),
        "The same, as its own tool runs it": (large, ["--model", f"{peer.__file__}:Plain"], 1),
        "`realesrgan --anchor`": (large, ["--model", weights, "--anchor"], 1),
        "`photo`": (large, ["--model", "photo"], 1),
        "`quick`": (large, ["--model", "quick"], 3),
        "`quick`, on 200 small files": (small, ["--model", "quick"], 3),
    }
    return {name: seconds_per_megapixel(*case, environment) for name, case in cases.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(Path(folder), environment) for environment in CPUS.values()]
    rows = [
        [name, *(f"{times[name]:.2f} s ({times[PEER] / times[name]:.1f}×)" for times in columns)] for name in columns[0]
    ]
    publish("versus", table(["Time for a megapixel (and speed)", *CPUS], rows))
    publish("hardware", f"The figures on this page were measured on {hardware()}.")


if __name__ == "__main__":
    main()
