"""The discrete cosine transform (DCT) of a picture's blocks, laid out as maps.

Map (u, v) holds that coefficient of every block. The frequency u is vertical, and v is horizontal.
"""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.pixels import luma

BLOCK = 32


def dct_matrix(size: int) -> Tensor:
    """Return the matrix of the orthonormal DCT-II, in which row u is a cosine of u half periods."""
    positions = torch.arange(size, dtype=torch.float64)
    frequencies = positions[:, None]
    matrix = torch.cos(math.pi * (2 * positions + 1) * frequencies / (2 * size)) * math.sqrt(2 / size)
    matrix[0] /= math.sqrt(2)
    return matrix.float()


@cache
@torch.inference_mode(False)  # autograd would refuse a tensor that was cached in inference mode
def _basis(device: torch.device) -> Tensor:
    return dct_matrix(BLOCK).to(device)


def to_maps(plane: Tensor, region: int = BLOCK) -> Tensor:
    """Transform `plane` (N, 1, H, W) into maps (N, region², H/32, W/32) of its lowest region × region coefficients.

    A block that the border cuts is filled by repeating the border.
    """
    height, width = plane.shape[-2:]
    padded = F.pad(plane, (0, -width % BLOCK, 0, -height % BLOCK), mode="replicate")
    blocks = padded[:, 0].unflatten(2, (-1, BLOCK)).unflatten(1, (-1, BLOCK))
    basis = _basis(plane.device)[:region]
    with torch.autocast(plane.device.type, enabled=False):
        return torch.einsum("uy,nhywx,vx->nuvhw", basis, blocks, basis).flatten(1, 2)


def from_maps(maps: Tensor) -> Tensor:
    """Transform `maps` (N, region², h, w) back into a plane (N, 1, 32h, 32w). The higher coefficients are zero."""
    region = math.isqrt(maps.shape[1])
    basis = _basis(maps.device)[:region]
    with torch.autocast(maps.device.type, enabled=False):
        blocks = torch.einsum("uy,nuvhw,vx->nhywx", basis, maps.unflatten(1, (region, region)), basis)
    return blocks.flatten(3, 4).flatten(1, 2)[:, None]


def rings(region: int = BLOCK) -> Tensor:
    """Return the ring of each map, which is max(u, v). Rings 0 to k − 1 are the lowest k × k coefficients."""
    frequencies = torch.arange(region)
    return torch.maximum(frequencies, frequencies[:, None]).flatten()


def merge_rings(base: Tensor, donor: Tensor, chosen: frozenset[int]) -> Tensor:
    """Replace the `chosen` rings of the luma of `base` by those of `donor`. Both are RGB."""
    is_chosen = torch.isin(rings(), torch.tensor(sorted(chosen), dtype=torch.long))
    mask = is_chosen[:, None, None].to(base.device)
    change = from_maps(to_maps(luma(donor - base)) * mask)
    return base + change[..., : base.shape[2], : base.shape[3]]
