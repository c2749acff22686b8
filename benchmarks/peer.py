"""The baseline: the layers of Real-ESRGAN's fastest model, general-x4v3. Its time does not depend on its weights.

This file imports nothing of SR Lab, so that run by itself it times the peer as its users have it, on plain PyTorch:
python -m benchmarks.peer WIDTH HEIGHT TILE
"""

import sys
import time
from collections.abc import Callable
from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

TILE_CONTEXT = 10  # Real-ESRGAN's default


class Peer(nn.Module):
    scale, align, context = 4, 1, TILE_CONTEXT

    def __init__(self) -> None:
        super().__init__()
        layers = [layer for inputs in [3] + [64] * 32 for layer in (nn.Conv2d(inputs, 64, 3, padding=1), nn.PReLU(64))]
        self.body = nn.Sequential(*layers, nn.Conv2d(64, 48, 3, padding=1), nn.PixelShuffle(4))

    def forward(self, image: Tensor) -> Tensor:
        return self.body(image) + F.interpolate(image, scale_factor=4)


@torch.no_grad()
def upscale_plainly(net: Peer, pixels: np.ndarray, tile: int) -> np.ndarray:
    """From bytes to bytes, in tiles of this side; whole, if that is 0."""
    image = (torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255).contiguous().to(next(net.parameters()))
    height, width = image.shape[2:]
    result, tile = image.new_empty(1, 3, 4 * height, 4 * width), tile or max(height, width)
    for y, x in product(range(0, height, tile), range(0, width, tile)):
        top, left = max(0, y - TILE_CONTEXT), max(0, x - TILE_CONTEXT)
        part = net(image[..., top : y + tile + TILE_CONTEXT, left : x + tile + TILE_CONTEXT])
        core = part[..., 4 * (y - top) :, 4 * (x - left) :][..., : 4 * tile, : 4 * tile]
        result[..., 4 * y : 4 * (y + tile), 4 * x : 4 * (x + tile)] = core
    return (result[0].float().clamp(0, 1) * 255).round().permute(1, 2, 0).cpu().numpy().astype(np.uint8)


def best_time(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    width, height, tile = map(int, sys.argv[1:])
    peer = Peer().cuda().half() if torch.cuda.is_available() else Peer()
    picture = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    print(best_time(lambda: upscale_plainly(peer, picture, tile), 2))
