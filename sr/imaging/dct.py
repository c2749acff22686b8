"""The block DCT as maps: channel (u, v) holds that coefficient of every block, with u down and v across."""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.pixels import luma

BLOCK = 32


def dct_matrix(size: int) -> Tensor:
    """The orthonormal DCT-II: row u is the cosine of u half periods."""
    k = torch.arange(size, dtype=torch.float64)
    matrix = torch.cos(math.pi * (2 * k + 1) * k[:, None] / (2 * size)) * math.sqrt(2 / size)
    matrix[0] /= math.sqrt(2)
    return matrix.float()


@cache
@torch.inference_mode(False)  # autograd refuses a tensor that was first asked for in inference mode
def _basis(device: torch.device) -> Tensor:
    return dct_matrix(BLOCK).to(device)


def to_maps(plane: Tensor, region: int = BLOCK) -> Tensor:
    """The lowest `region` × `region` coefficients of `plane` (N, 1, H, W), as maps (N, region², H/32, W/32).

    A block that the border cuts is filled by repeating the border.
    """
    height, width = plane.shape[-2:]
    padded = F.pad(plane, (0, -width % BLOCK, 0, -height % BLOCK), mode="replicate")
    blocks = padded[:, 0].unflatten(2, (-1, BLOCK)).unflatten(1, (-1, BLOCK))
    basis = _basis(plane.device)[:region]
    with torch.autocast(plane.device.type, enabled=False):
        return torch.einsum("uy,nhywx,vx->nuvhw", basis, blocks, basis).flatten(1, 2)


def from_maps(maps: Tensor) -> Tensor:
    """The plane (N, 1, 32h, 32w) whose lowest coefficients are `maps` (N, R², h, w), and whose others are zero."""
    region = math.isqrt(maps.shape[1])
    basis = _basis(maps.device)[:region]
    with torch.autocast(maps.device.type, enabled=False):
        blocks = torch.einsum("uy,nuvhw,vx->nhywx", basis, maps.unflatten(1, (region, region)), basis)
    return blocks.flatten(3, 4).flatten(1, 2)[:, None]


def rings(region: int = BLOCK) -> Tensor:
    """Each channel's ring, max(u, v), in the order of the maps. Rings 0 to k − 1 are the lowest k × k."""
    k = torch.arange(region)
    return torch.maximum(k, k[:, None]).flatten()


def merge_rings(base: Tensor, donor: Tensor, chosen: frozenset[int]) -> Tensor:
    """RGB `base`, with the `chosen` rings of its luma taken from RGB `donor`."""
    taken = torch.isin(rings(), torch.tensor(sorted(chosen), dtype=torch.long))[:, None, None]
    change = from_maps(to_maps(luma(donor - base)) * taken.to(base.device))
    return base + change[..., : base.shape[2], : base.shape[3]]
