"""Pictures as FreqNet sees them: luma in 32 × 32 DCT blocks. Everything is in grey levels."""

from dataclasses import dataclass

import numpy as np
import torch

from sr.analysis.sample import Sample, describe_run
from sr.imaging.dct import BLOCK, dct_matrix, from_maps, rings, to_maps
from sr.imaging.pixels import luma, to_pixels, to_tensor
from sr.inference.description import Description
from sr.inference.setup import load_model
from sr.nets import FreqNet
from sr.options import Options


def dct_channels(pixels: np.ndarray) -> np.ndarray:
    """Return every DCT channel, as (u, v, blocks down, blocks across). Mid-grey counts as zero."""
    return 255 * to_maps(luma(to_tensor(pixels)) - 0.5)[0].unflatten(0, (BLOCK, BLOCK)).numpy()


def basis_pattern(u: int, v: int) -> np.ndarray:
    """Return the block whose only coefficient is a 1 at (u, v)."""
    matrix = dct_matrix(BLOCK)
    return torch.outer(matrix[u], matrix[v]).numpy()


def channel_errors(result: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the root-mean-square difference in each channel, as (u, v). It is at least 0.01, for logarithms."""
    difference = 255 * to_maps(luma(to_tensor(result) - to_tensor(reference)))
    return difference.square().mean((0, 2, 3)).sqrt().clamp(min=0.01).view(BLOCK, BLOCK).numpy()


def by_ring(errors: np.ndarray) -> np.ndarray:
    """Pool `channel_errors` over each ring, which is all channels with the same max(u, v)."""
    ring = rings().numpy()
    return np.sqrt(np.bincount(ring, np.square(errors).ravel()) / np.bincount(ring))


def ring_gains(result: np.ndarray, baseline: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return how much closer to the truth `result` is than `baseline`, in dB, ring by ring."""
    return 20 * np.log10(by_ring(channel_errors(baseline, truth)) / by_ring(channel_errors(result, truth)))


def from_lowest_channels(pixels: np.ndarray, count: int) -> np.ndarray:
    """Rebuild the picture's luma from its lowest `count` × `count` channels, as bytes (H, W, 1)."""
    plane = from_maps(to_maps(luma(to_tensor(pixels)), count))
    return to_pixels(plane[..., : pixels.shape[0], : pixels.shape[1]])


@dataclass(frozen=True, eq=False)
class Branches:
    """What each of FreqNet's branches alone adds to the luma of its cubic enlargement, at FreqNet's own scale."""

    planes: dict[str, np.ndarray]
    weights: dict[str, float]  # of each in their sum
    region: int  # they correct the lowest so many × so many channels
    description: Description


def branch_outputs(sample: Sample, options: Options) -> Branches:
    model = load_model(options, sample.scale)
    net = model.network(FreqNet)
    height, width = (side * model.scale for side in sample.low.shape[:2])
    planes = {}
    with model.running():
        enlarged = net.enlarged(to_tensor(sample.low).to(model.device))
        for branch in net.branches:
            plane = model.check_result(from_maps(net.predict(enlarged, branch))).cpu()
            planes[branch] = 255 * plane[0, 0, :height, :width].numpy()
    return Branches(planes, net.weights(), net.settings.region, describe_run(sample, model, options))
