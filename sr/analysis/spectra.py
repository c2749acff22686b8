"""Pictures as FreqNet sees them: luma in 32 × 32 DCT blocks. Everything is in grey levels."""

import numpy as np
import torch

from sr.analysis.study import Study
from sr.errors import ModelError
from sr.imaging.dct import BLOCK, dct_matrix, from_maps, rings, to_maps
from sr.imaging.pixels import luma, to_tensor
from sr.inference.model import finite, open_model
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
    """The root-mean-square difference in each channel, as (u, v)."""
    return np.sqrt(np.square(channels(result) - channels(reference)).mean((2, 3)))


def by_ring(errors: np.ndarray) -> np.ndarray:
    """`channel_errors` pooled over each ring, max(u, v)."""
    ring = rings().numpy()
    return np.sqrt(np.bincount(ring, np.square(errors).ravel()) / np.bincount(ring))


def branch_planes(study: Study, options: Options) -> dict[str, np.ndarray]:
    """What each of FreqNet's branches adds to the luma of the bicubic enlargement, at FreqNet's own scale."""
    model = open_model(options.model, study.scale, options.device, options.precision)
    if not isinstance(net := model.net, FreqNet):
        raise ModelError(f"{options.model} has no spatial and frequency branches; freqnet does")
    height, width = (side * net.scale for side in study.low.shape[:2])
    with model.running():
        terms = net.branches(net.enlarged(to_tensor(study.low).to(model.device)))
        planes = {name: finite(from_maps(term))[0, 0, :height, :width] for name, term in terms.items()}
    return {name: 255 * plane.cpu().numpy() for name, plane in planes.items()}
