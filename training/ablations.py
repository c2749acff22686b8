"""List the variants that each paper compares, and tabulate their scores."""

import numpy as np
import torch
from torch import Tensor, nn

import sr
from sr.imaging.metrics import frm
from sr.imaging.pixels import studio_luma, to_tensor

from .validation import Validation, mean_scores

MODULES = (0, 1, 4, 8, 12)
# The PSNR in SCHN's Table 4, on T91. It has a row for each number of maps, and a column for each of `MODULES`.
TABLE_4 = (
    (26.21, 26.49, 26.77, 26.82, 26.98),
    (None, 26.63, 27.51, 27.58, 27.49),
    (None, 26.81, 27.59, 27.81, 27.43),
    (None, 26.70, 27.47, 27.66, 27.10),
)
FREQNET_VARIANTS = {
    "whole": ["loss=rings"],
    "no-deformable-groups": ["loss=rings", "deformable_groups=0"],
    "no-depthwise-groups": ["loss=rings", "depthwise_groups=0"],
    "unweighted-loss": ["loss=normalised"],
}


def schn_variants() -> dict[str, list[str]]:
    """Return the settings of each network in SCHN's Table 4, under the name MAPS-MODULES."""
    variants = {}
    for maps, paper_scores in enumerate(TABLE_4):
        for modules, paper_psnr in zip(MODULES, paper_scores, strict=True):
            if paper_psnr is not None:
                variants[f"{maps}-{modules}"] = [f"maps={maps}", f"modules={modules}"]
    return variants


def schn_table(nets: dict[str, nn.Module], tiles: np.ndarray, scale: int, device: torch.device) -> str:
    """Score the networks as SCHN's Table 4 does: on RGB, after a blur of σ = 2 and plain shrinking."""
    validation = degrade_tiles(tiles, sr.Degradation(sigma_x=2, sigma_y=2, scale=scale))
    scores = {}
    for name, net in nets.items():
        scores[name] = format_scores(validation.enlarge(net.to(device), device), validation.truth)
    headings = ["1 module" if modules == 1 else f"{modules} modules" for modules in MODULES]
    rows = [["Maps", *headings]]
    for maps, paper_scores in enumerate(TABLE_4):
        row = [str(maps)]
        for modules, paper_psnr in zip(MODULES, paper_scores, strict=True):
            name = f"{maps}-{modules}"
            row.append("" if paper_psnr is None else f"{scores[name]} ({paper_psnr:.2f})")
        rows.append(row)
    return f"{markdown_table(rows)}\n\nPSNR / SSIM (the paper's PSNR, at ×4 on T91). Bicubic: {scores['bicubic']}."


def luma_table(nets: dict[str, nn.Module], tiles: np.ndarray, scale: int, device: torch.device) -> str:
    """Score the networks on luma, after antialiased shrinking alone."""
    validation = degrade_tiles(tiles, sr.Degradation(scale=scale, shrink="antialiased"))
    truth = validation.truth
    rows = [["Variant", "Luma PSNR / SSIM", "FRM"]]
    for name, net in nets.items():
        result = validation.enlarge(net.to(device), device)
        luma_scores = format_scores(studio_luma(result), studio_luma(truth))
        rows.append([name, luma_scores, f"{frm(result, truth).mean():.2f}"])
    return markdown_table(rows)


def degrade_tiles(tiles: np.ndarray, degradation: sr.Degradation) -> Validation:
    """Make a batch of inputs and a batch of their truths from tiles (N, side, side, 3)."""
    low = torch.cat([to_tensor(degradation(tile).frames[0]) for tile in tiles])
    truth = torch.cat([to_tensor(degradation.crop(tile)) for tile in tiles])
    return Validation(low, truth)


def format_scores(result: Tensor, truth: Tensor) -> str:
    means = mean_scores(result, truth)
    return f"{means['psnr']:.2f} / {means['ssim']:.4f}"


def markdown_table(rows: list[list[str]]) -> str:
    """Format rows as a Markdown table. The first row holds the headings."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    rule = "|".join("---" for _ in rows[0])
    return "\n".join([lines[0], f"|{rule}|", *lines[1:]])
