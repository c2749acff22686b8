"""The variants that each paper compares, and the tables of their scores."""

import numpy as np
import torch
from torch import Tensor, nn

import sr
from sr.imaging.metrics import frm
from sr.imaging.pixels import studio_luma, to_tensor
from training.validation import enlarged, scores

MODULES = (0, 1, 4, 8, 12)
# The PSNR in SCHN's Table 4, on T91: a row for each number of maps, and a column for each of `MODULES`.
TABLE_4 = (
    (26.21, 26.49, 26.77, 26.82, 26.98),
    (None, 26.63, 27.51, 27.58, 27.49),
    (None, 26.81, 27.59, 27.81, 27.43),
    (None, 26.70, 27.47, 27.66, 27.10),
)
SCHN_VARIANTS = {
    f"{maps}-{modules}": [f"maps={maps}", f"modules={modules}"]
    for maps, row in enumerate(TABLE_4)
    for modules, figure in zip(MODULES, row, strict=True)
    if figure
}
FREQNET_VARIANTS = {
    "whole": ["loss=rings"],
    "no-deformable-groups": ["loss=rings", "deformable_groups=0"],
    "no-depthwise-groups": ["loss=rings", "depthwise_groups=0"],
    "unweighted-loss": ["loss=normalised"],
}


def schn_table(nets: dict[str, nn.Module], tiles: np.ndarray, scale: int, device: torch.device) -> str:
    """As Table 4: σ = 2 and plain shrinking, scored on RGB."""
    low, truth = pairs(tiles, sr.Degradation(sigma_x=2, sigma_y=2, scale=scale))
    cells = {name: psnr_and_ssim(enlarged(net.to(device), low, device), truth) for name, net in nets.items()}
    rows = [["Maps", *(f"{modules} module{'s' * (modules != 1)}" for modules in MODULES)]]
    for maps, figures in enumerate(TABLE_4):
        paired = zip(MODULES, figures, strict=True)
        rows.append([str(maps), *(f"{cells[f'{maps}-{n}']} ({figure:.2f})" if figure else "" for n, figure in paired)])
    return f"{markdown(rows)}\n\nPSNR / SSIM (the paper's PSNR, at ×4 on T91). Bicubic: {cells['bicubic']}."


def luma_table(nets: dict[str, nn.Module], tiles: np.ndarray, scale: int, device: torch.device) -> str:
    """Antialiased shrinking alone, scored on luma."""
    low, truth = pairs(tiles, sr.Degradation(scale=scale, shrink="antialiased"))
    rows = [["Variant", "Luma PSNR / SSIM", "FRM"]]
    for name, net in nets.items():
        result = enlarged(net.to(device), low, device)
        rows.append([name, psnr_and_ssim(studio_luma(result), studio_luma(truth)), f"{frm(result, truth).mean():.2f}"])
    return markdown(rows)


def pairs(tiles: np.ndarray, degradation: sr.Degradation) -> tuple[Tensor, Tensor]:
    low = torch.cat([to_tensor(degradation(tile).frames[0]) for tile in tiles])
    return low, torch.cat([to_tensor(degradation.crop(tile)) for tile in tiles])


def psnr_and_ssim(result: Tensor, truth: Tensor) -> str:
    return "{psnr:.2f} / {ssim:.4f}".format_map(scores(result, truth))


def markdown(rows: list[list[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])
