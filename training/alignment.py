"""Tell whether a real input lies exactly over its truth.

The truth is shrunk to the input's size, and both are reduced to their detail: what is left without the finest grain,
which is mostly noise, and without the slow changes of brightness. The correlation of the two details then hardly
depends on blur, noise or exposure. A pair is faulted only on clear evidence, so one with no detail passes.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.degrade import blur, gaussian_kernels
from sr.imaging.pixels import to_tensor
from sr.imaging.resample import resize

# Lengths are in pixels of the input.
FINE_SIGMA = 0.7
COARSE_SIGMA = 2.5
KERNEL_SIZE = 17
LARGEST_SHIFT = 0.35  # of the whole picture
LARGEST_QUARTER_SHIFT = 0.75  # of a quarter, where the estimate is rougher
SMALLEST_QUARTER = 16

PIXELS_PER_SAMPLE = 6  # neighbouring pixels of the detail are alike, so this many count as one independent sample
CLEAR_EVIDENCE = 25  # twice the log of a likelihood ratio, which is five standard deviations
LEAST_NOISE = 1 / 255
NOISE_MARGIN = 2  # on the variance of the noise, which is seldom quite white
COARSE_NOISE = 5 / 255  # the most that it is taken to add to the detail
# These are shares of the correlation that two views of one scene should reach, given their noise.
GOOD_MATCH = 0.6
NO_MATCH = 0.35

# What may have happened to an input, and the function that undoes it.
ORIENTATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "flipped from left to right": torch.fliplr,
    "flipped from top to bottom": torch.flipud,
    "turned by 180°": lambda plane: plane.rot90(2),
    "turned by 90° clockwise": lambda plane: plane.rot90(1),
    "turned by 90° anticlockwise": lambda plane: plane.rot90(-1),
    "flipped about its diagonal": lambda plane: plane.T,
    "flipped about its other diagonal": lambda plane: plane.rot90(2).T,
}


def find_misalignment(low: np.ndarray, truth: np.ndarray) -> str | None:
    """Say how an input fails to lie over its truth, or return None if it does. Both are integer RGB (H, W, 3)."""
    low_rgb = to_tensor(low / np.float32(np.iinfo(low.dtype).max))
    truth_rgb = resize(to_tensor(truth / np.float32(np.iinfo(truth.dtype).max)), *low.shape[:2])
    fault = _find_fault(low_rgb, truth_rgb)
    # An exposure that clips the highlights moves edges, so a fault must remain when the truth has the input's tones.
    if fault and _find_fault(low_rgb, _match_histograms(truth_rgb, low_rgb)):
        return fault
    return None


def _find_fault(low: Tensor, truth: Tensor) -> str | None:
    """Compare an input with its shrunk truth, both (1, 3, H, W), and say what is wrong."""
    low_detail, low_signal_share = _extract_detail(low[0].mean(0))
    truth_detail, truth_signal_share = _extract_detail(truth[0].mean(0))
    # Faint detail beyond what the truth has may be coarse noise, such as JPEG leaves, which passes for signal.
    exposure = (low.mean() / truth.mean().clamp(min=1e-6)).item()
    low_variance = max(1e-12, low_detail.square().mean().item())
    signal_variance = max(exposure**2 * truth_detail.square().mean().item(), low_variance - COARSE_NOISE**2)
    low_signal_share = min(low_signal_share, signal_variance / low_variance)
    expected = math.sqrt(low_signal_share * truth_signal_share)
    as_given = _correlation(low_detail, truth_detail)

    faults = {}  # by the correlation that the pair would have without each
    for name, undo in ORIENTATIONS.items():
        restored = undo(low_detail)
        if restored.shape == truth_detail.shape:
            faults[f"the input is {name}"] = _correlation(restored, truth_detail)
    right, down, when_shifted = _find_shift(low_detail, truth_detail)
    if math.hypot(right, down) > LARGEST_SHIFT:
        faults[f"the input is shifted by {_describe_shift(right, down)}"] = when_shifted
    if faults:
        fault = max(faults, key=faults.__getitem__)
        if faults[fault] > GOOD_MATCH * expected and _is_clearly_better(faults[fault], as_given, low_detail.numel()):
            return fault

    warping = _find_warping(low_detail, truth_detail, expected)
    if warping:
        return warping
    if as_given < NO_MATCH * expected and _is_clearly_better(expected, as_given, low_detail.numel()):
        return "the input shows another picture, or the same one far out of place"
    return None


def _find_warping(low_detail: Tensor, truth_detail: Tensor, expected: float) -> str | None:
    """Look for a slight rotation or zoom, which moves the corners and leaves the centre in place."""
    height = low_detail.shape[0] // 2
    width = low_detail.shape[1] // 2
    if min(height, width) < SMALLEST_QUARTER:
        return None
    quarters = {
        "top left": np.s_[:height, :width],
        "top right": np.s_[:height, width:],
        "bottom left": np.s_[height:, :width],
        "bottom right": np.s_[height:, width:],
    }
    shifts = []
    for name, window in quarters.items():
        right, down, when_shifted = _find_shift(low_detail[window], truth_detail[window])
        as_given = _correlation(low_detail[window], truth_detail[window])
        if (
            math.hypot(right, down) > LARGEST_QUARTER_SHIFT
            and when_shifted > GOOD_MATCH * expected
            and _is_clearly_better(when_shifted, as_given, height * width)
        ):
            shifts.append(f"its {name} is shifted by {_describe_shift(right, down)}")
    # One quarter alone proves little: a strong blur can invert a fine pattern, which then looks shifted.
    if len(shifts) < 2:
        return None
    return f"the input is turned, zoomed or warped: {shifts[0]}"


def _match_histograms(image: Tensor, reference: Tensor) -> Tensor:
    """Give each channel of `image` the values of `reference` in the same order of brightness."""
    values = image.flatten(2).contiguous()
    # Equal values get equal ranks, so that a flat area stays flat.
    in_order = values.sort(2).values
    ranks = (torch.searchsorted(in_order, values) + torch.searchsorted(in_order, values, right=True)) // 2
    return reference.flatten(2).sort(2).values.gather(2, ranks).view(image.shape)


def _remove_shading(plane: Tensor) -> Tensor:
    """Subtract the best quadratic surface. Uneven lighting would otherwise look like detail along the border."""
    y, x = torch.meshgrid(torch.linspace(-1, 1, plane.shape[0]), torch.linspace(-1, 1, plane.shape[1]), indexing="ij")
    terms = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y]).flatten(1)
    coefficients = torch.linalg.solve(terms @ terms.T, terms @ plane.flatten())
    return plane - (coefficients @ terms).view(plane.shape)


def _extract_detail(plane: Tensor) -> tuple[Tensor, float]:
    """Band-pass a plane (H, W). Also return the share of the result's variance that is not noise."""
    sigmas = torch.tensor([FINE_SIGMA, COARSE_SIGMA])
    fine, coarse = gaussian_kernels(sigmas, sigmas, torch.zeros(2), KERNEL_SIZE)
    band_pass = fine - coarse
    detail = blur(_remove_shading(plane)[None, None], band_pass[None])[0, 0]

    # A second difference along both axes removes most of a scene, and multiplies white noise by 6 (Immerkær, 1996).
    grain = plane.diff(2, dim=0).diff(2, dim=1)
    noise = max(LEAST_NOISE, math.sqrt(math.pi / 2) * grain.abs().mean().item() / 6)
    noise_variance = NOISE_MARGIN * noise**2 * band_pass.square().sum().item()
    variance = max(noise_variance, detail.square().mean().item())
    return detail, 1 - noise_variance / variance


def _correlation(first: Tensor, second: Tensor) -> float:
    return ((first * second).sum() / _product_of_norms(first, second)).item()


def _product_of_norms(first: Tensor, second: Tensor) -> Tensor:
    # The floor keeps the rounding errors of two flat pictures from looking like a match.
    floor = 1e-5 * math.sqrt(first.numel())
    return first.norm().clamp(min=floor) * second.norm().clamp(min=floor)


def _find_shift(low_detail: Tensor, truth_detail: Tensor) -> tuple[float, float, float]:
    """Return how far right and down the input lies from its truth, and their correlation at that shift.

    The correlation falls with the overlap, so of the equal matches in a repeating pattern, the nearest wins.
    """
    height, width = low_detail.shape
    shape = 2 * height, 2 * width
    spectrum = torch.fft.rfft2(low_detail, s=shape) * torch.fft.rfft2(truth_detail, s=shape).conj()
    correlations = torch.fft.fftshift(torch.fft.irfft2(spectrum, s=shape)) / _product_of_norms(low_detail, truth_detail)
    row, column = divmod(int(correlations.argmax()), 2 * width)
    around_peak = F.pad(correlations, (1, 1, 1, 1))[row : row + 3, column : column + 3]
    extra_right, gain_right = _parabola_peak(*around_peak[1].tolist())
    extra_down, gain_down = _parabola_peak(*around_peak[:, 1].tolist())
    peak = around_peak[1, 1].item() + gain_right + gain_down
    return column - width + extra_right, row - height + extra_down, peak


def _parabola_peak(before: float, middle: float, after: float) -> tuple[float, float]:
    """Fit a parabola to three values, and return its peak's offset from the middle one and its height above it."""
    curvature = before - 2 * middle + after
    if curvature >= 0:
        return 0.0, 0.0
    offset = (before - after) / (2 * curvature)
    return offset, (after - before) * offset / 4


def _is_clearly_better(correlation: float, other: float, pixels: int) -> bool:
    """Tell whether one correlation exceeds another by more than chance would give over this many pixels."""

    def unexplained(value: float) -> float:
        # Without the floor, any difference between two nearly perfect matches would count.
        return max(0.02, 1 - max(0, value) ** 2)

    evidence = pixels / PIXELS_PER_SAMPLE * math.log(unexplained(other) / unexplained(correlation))
    return correlation > other + 0.01 and evidence > CLEAR_EVIDENCE


def _describe_shift(right: float, down: float) -> str:
    horizontal = "left" if right < -0.05 else "right"
    vertical = "up" if down < -0.05 else "down"
    return f"about {abs(right):.1f} of its pixels {horizontal} and {abs(down):.1f} {vertical}"
