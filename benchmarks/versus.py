"""Ours beside Real-ESRGAN's fastest model, from JPEG to JPEG at ×4: python -m benchmarks.versus"""

import tempfile
from collections import deque
from pathlib import Path

import torch

from benchmarks.peer import TILE_CONTEXT, Peer
from benchmarks.pictures import collage, jpeg_file, small_files
from benchmarks.tables import hardware, publish, table
from benchmarks.timing import best_time, on_each_cpu
from sr.files import plan, read_header
from sr.files.limits import pixels_in
from sr.imaging.pixels import to_tensor
from sr.inference.enlarger import Enlarger
from sr.inference.jobs import run_jobs
from sr.options import Options
from sr.inference.upscale import upscale_task
from sr.models import Model, open_model
from sr.models.devices import fastest_dtype, pick_device

SIZE = 1200, 840
PEER_TILES = 216, 304, 432


def file_to_file(paths: list[Path], options: Options, runs: int = 3) -> float:
    """Seconds a megapixel, for all that `sr upscale` does once it has started."""

    def work() -> None:
        with tempfile.TemporaryDirectory() as out:
            jobs = plan(paths, Path(out), tag="", format=None)
            deque(
                run_jobs(jobs, lambda job: upscale_task(job.source, options), one_cpu_pass=options.one_cpu_pass),
                maxlen=0,
            )
            assert all(job.target.exists() for job in jobs)

    return best_time(work, runs) / sum(pixels_in(read_header(path).sizes) for path in paths) * 1e6


def network_alone(options: Options, context: bool, runs: int = 2) -> float:
    """Seconds a megapixel, on the tiles that it is given: with their context, or without."""
    (model, _), frame = options.open(4), collage(*SIZE)
    tiling, image = Enlarger(model, options).tiling(frame), to_tensor(frame).to(model.device)
    tiles = [
        (tiling.around(rows, SIZE[1]), tiling.around(columns, SIZE[0])) if context else (rows, columns)
        for rows, columns in tiling.cut(range(SIZE[1]), range(SIZE[0]))
    ]

    def work() -> None:
        with model.running():
            for rows, columns in tiles:
                model.net(image[..., rows.start : rows.stop, columns.start : columns.stop].contiguous()).sum().item()

    return best_time(work, runs) / (SIZE[0] * SIZE[1]) * 1e6


def tuned_peer() -> Model:
    """With our tiles, memory layout, precision and settings of the process, and its own small context."""
    device = pick_device()
    net = Peer().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Model("general-x4v3", net, 4, device, "", fastest_dtype(device), context=TILE_CONTEXT)


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        large, small = [jpeg_file(Path(folder, "large.jpg"), *SIZE)], small_files(Path(folder, "small"))
        peer, guest = tuned_peer(), open_model(Peer())
        return {
            "peer": min(
                file_to_file(large, Options(peer, tile=tile), 1 + (tile == PEER_TILES[0])) for tile in PEER_TILES
            ),
            "quick": file_to_file(large, Options("quick"), 5),
            "small": file_to_file(small, Options("quick"), 1),  # once, as a second run would know every shape
            "photo": file_to_file(large, Options("photo"), 2),
            "photo's network": network_alone(Options("photo"), context=True, runs=1),
            "guest": file_to_file(large, Options(guest), 1),
            "guest's network": network_alone(Options(guest), context=False, runs=1),
            "anchored": file_to_file(large, Options(guest, anchor=True), 2),
        }


def main() -> None:
    found = on_each_cpu("benchmarks.versus")
    names = {"peer": "Real-ESRGAN general-x4v3", "quick": "`quick`", "photo": "`photo`"}
    rows = [
        [name, *(f"{t[key]:.2f} s" + f" ({t['peer'] / t[key]:.1f}×)" * (key != "peer") for t in found.values())]
        for key, name in names.items()
    ]
    publish("versus", table(["A megapixel, JPEG to JPEG", *found], rows))
    ratios = {
        "200 small files, over one large, with `quick`": ("small", "quick"),
        "`photo` from file to file, over its network on the same tiles": ("photo", "photo's network"),
        "A guest from file to file, over its network with no context": ("guest", "guest's network"),
        "That guest with `--anchor`, over without": ("anchored", "guest"),
    }
    rows = [[name, *(f"{t[a] / t[b]:.2f}" for t in found.values())] for name, (a, b) in ratios.items()]
    publish("overheads", table(["Time a megapixel", *found], rows) + f"\n\nMeasured on {hardware()}.")


if __name__ == "__main__":
    main()
