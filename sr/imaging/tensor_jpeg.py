"""Simulate JPEG compression on a batch of tensors, so that training on a GPU need not wait for the real codec."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.dct import dct_matrix
from sr.imaging.pixels import quantise

MACROBLOCK = 16
# The JPEG standard's example quantisation tables, which libjpeg uses as they are at quality 50.
LUMA_STEPS = (
    (16, 11, 10, 16, 24, 40, 51, 61),
    (12, 12, 14, 19, 26, 58, 60, 55),
    (14, 13, 16, 24, 40, 57, 69, 56),
    (14, 17, 22, 29, 51, 87, 80, 62),
    (18, 22, 37, 56, 68, 109, 103, 77),
    (24, 35, 55, 64, 81, 104, 113, 92),
    (49, 64, 78, 87, 103, 121, 120, 101),
    (72, 92, 95, 98, 112, 100, 103, 99),
)
CHROMA_STEPS = (
    (17, 18, 24, 47, 99, 99, 99, 99),
    (18, 21, 26, 66, 99, 99, 99, 99),
    (24, 26, 56, 99, 99, 99, 99, 99),
    (47, 66, 99, 99, 99, 99, 99, 99),
    (99, 99, 99, 99, 99, 99, 99, 99),
    (99, 99, 99, 99, 99, 99, 99, 99),
    (99, 99, 99, 99, 99, 99, 99, 99),
    (99, 99, 99, 99, 99, 99, 99, 99),
)
TO_YCBCR = ((0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312))


@cache
def _constants(device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return the quantisation tables, the DCT matrix, and the matrices to YCbCr and back.

    They are copied to each device once, since a CUDA graph cannot hold a copy from the host.
    """
    tables = torch.tensor([LUMA_STEPS, CHROMA_STEPS, CHROMA_STEPS])
    to_ycbcr = torch.tensor(TO_YCBCR)
    return tables.to(device), dct_matrix(8).to(device), to_ycbcr.to(device), to_ycbcr.inverse().to(device)


def tensor_jpeg(images: Tensor, quality: Tensor, halve_chroma: Tensor) -> Tensor:
    """Compress and decode RGB `images`, each at its own `quality` (N,) from 1 to 100.

    The chroma is 4:2:0 where `halve_chroma` (N,) is true, and 4:4:4 elsewhere.
    """
    tables, dct, to_ycbcr, to_rgb = _constants(images.device)
    # This is libjpeg's rule for scaling the tables.
    percent = torch.where(quality < 50, 5000 // quality, 200 - 2 * quality).view(-1, 1, 1, 1)
    steps = ((tables * percent + 50) // 100).clamp(1, 255)[:, :, None, None]

    height, width = images.shape[2:]
    padded = F.pad(images, (0, -width % MACROBLOCK, 0, -height % MACROBLOCK), mode="replicate")
    ycbcr = torch.einsum("ab,nbhw->nahw", to_ycbcr, padded * 255 - 128)
    decoded = _quantise_blocks(ycbcr, steps, dct)
    halved_chroma = _quantise_blocks(F.avg_pool2d(ycbcr[:, 1:], 2), steps[:, 1:], dct)
    halved_chroma = F.interpolate(halved_chroma, scale_factor=2, mode="bilinear")
    chroma = torch.where(halve_chroma.view(-1, 1, 1, 1), halved_chroma, decoded[:, 1:])
    rgb = torch.einsum("ab,nbhw->nahw", to_rgb, torch.cat([decoded[:, :1], chroma], 1))
    return quantise((rgb[..., :height, :width] + 128) / 255)


def _quantise_blocks(planes: Tensor, steps: Tensor, dct: Tensor) -> Tensor:
    """Round the DCT coefficients of each 8 × 8 block to multiples of `steps`. The planes run from −128 to 127."""
    blocks = planes.round().unflatten(3, (-1, 8)).unflatten(2, (-1, 8)).transpose(3, 4)
    coefficients = (dct @ blocks @ dct.T / steps).round() * steps
    blocks = dct.T @ coefficients @ dct
    return blocks.transpose(3, 4).reshape(planes.shape).clamp(-128, 127)
