"""Pictures as FreqNet sees them: luma in 32 × 32 DCT blocks. Everything is in grey levels."""

from typing import cast

import numpy as np
import torch

from sr.analysis.study import Study
from sr.errors import ModelError
from sr.imaging.dct import BLOCK, dct_matrix, from_maps, rings, to_maps
from sr.imaging.pixels import luma, to_pixels, to_tensor
from sr.inference.options import Options
from sr.nets import FreqNet


def channels(pixels: np.ndarray) -> np.ndarray:
    """The map of every channel, as (u, v, blocks down, blocks across), with mid-grey as zero."""
    return 255 * to_maps(luma(to_tensor(pixels)) - 0.5)[0].unflatten(0, (BLOCK, BLOCK)).numpy()


def basis_pattern(u: int, v: int) -> np.ndarray:
    """The block whose only coefficient is a 1 at (u, v)."""
    matrix = dct_matrix(BLOCK)
    return torch.outer(matrix[u], matrix[v]).numpy()


def channel_errors(result: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The root-mean-square difference in each channel, as (u, v); at least 0.01, which a logarithm can take."""
    difference = 255 * to_maps(luma(to_tensor(result) - to_tensor(reference)))
    return difference.square().mean((0, 2, 3)).sqrt().clamp(min=0.01).view(BLOCK, BLOCK).numpy()


def by_ring(errors: np.ndarray) -> np.ndarray:
    """`channel_errors` pooled over each ring, max(u, v)."""
    ring = rings().numpy()
    return np.sqrt(np.bincount(ring, np.square(errors).ravel()) / np.bincount(ring))


def ring_gains(result: np.ndarray, plain: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """How much closer to the truth `result` is than `plain`, in dB, ring by ring."""
    return 20 * np.log10(by_ring(channel_errors(plain, truth)) / by_ring(channel_errors(result, truth)))


def lowest_channels(pixels: np.ndarray, count: int) -> np.ndarray:
    """The picture's luma, rebuilt from its lowest `count` × `count` channels, as grey RGB bytes."""
    plane = from_maps(to_maps(luma(to_tensor(pixels)), count))[..., : pixels.shape[0], : pixels.shape[1]]
    return to_pixels(plane.expand(-1, 3, -1, -1))


def branch_planes(study: Study, options: Options) -> dict[str, np.ndarray]:
    """What each of FreqNet's branches alone adds to the luma of the bicubic enlargement, at FreqNet's own scale."""
    model, _ = options.open(study.scale)
    if not model.branches:
        raise ModelError(f"{model.title} has no spatial and frequency branches; freqnet does")
    net, (height, width) = cast(FreqNet, model.net), (side * model.scale for side in study.low.shape[:2])
    with model.running():
        enlarged = net.enlarged(to_tensor(study.low).to(model.device))
        planes = {name: model.checked(from_maps(net.predict(enlarged, name))).cpu() for name in model.branches}
    return {name: 255 * plane[0, 0, :height, :width].numpy() for name, plane in planes.items()}
