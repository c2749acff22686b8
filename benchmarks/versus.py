"""`photo` beside Real-ESRGAN's fastest model, from bytes to bytes at ×4: python -m benchmarks.versus"""

import os
import subprocess
import sys
from functools import partial

# Taken before SR Lab adds its own settings, which the peer as installed does not have.
PLAIN_ENVIRONMENT = dict(os.environ)

import sr  # noqa: E402  # isort: skip
import numpy as np  # noqa: E402
import torch  # noqa: E402

from benchmarks.peer import Peer, best_time  # noqa: E402
from benchmarks.pictures import collage  # noqa: E402
from benchmarks.tables import hardware, publish, table  # noqa: E402
from sr.models.devices import fastest_dtype, pick_device  # noqa: E402
from sr.inference.heap import reusing_memory  # noqa: E402
from sr.models import Model  # noqa: E402
from sr.inference.progress import finish  # noqa: E402
from sr.inference.tiles import Tiling, by_tiles  # noqa: E402

SIZES = (384, 256), (1200, 840)
TILES = 96, 128, 160, 192, 256, 384


def plain_peer(size: tuple[int, int], tile: int) -> float:
    command = [sys.executable, "-m", "benchmarks.peer", *map(str, (*size, tile))]
    return float(subprocess.check_output(command, env=PLAIN_ENVIRONMENT))


def tuned_peer(pixels: np.ndarray, tile: int) -> float:
    """With our tiles, memory layout, 16-bit floats and memory settings. Its layers are not made int8."""
    device = pick_device()
    net = Peer().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    out = np.empty((4 * pixels.shape[0], 4 * pixels.shape[1], 3), np.uint8)
    model, tiling = Model(net, device, fastest_dtype(device)), Tiling(tile, net.context)
    with reusing_memory():
        return best_time(lambda: finish(by_tiles(pixels, out, model, tiling, "lanczos")))


def main() -> None:
    columns = []
    for size in SIZES:
        pixels = collage(*size)
        peers = {
            "general-x4v3 as installed": plain_peer(size, 0),
            "general-x4v3 at its best tile size": min(plain_peer(size, tile) for tile in TILES),
            "general-x4v3 tuned as ours is": min(tuned_peer(pixels, tile) for tile in TILES[3:]),
        }
        ours = {
            f"`photo{flag}`": best_time(partial(sr.upscale, pixels, **options))
            for flag, options in (("", {}), (" --fast", {"fast": True}), (" --precision fp32", {"precision": "fp32"}))
        }
        cells = {name: f"{seconds:.2f} s" for name, seconds in peers.items()}
        for name, seconds in ours.items():
            cells[name] = f"{seconds:.2f} s ({', '.join(f'{peer / seconds:.2f}×' for peer in peers.values())})"
        columns.append(cells)
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    publish("versus", table(["", *(f"{w} × {h}" for w, h in SIZES)], rows) + f"\n\nMeasured on {hardware()}.")


if __name__ == "__main__":
    main()
