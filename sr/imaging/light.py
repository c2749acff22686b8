"""Convert between a signal and light: primaries, transfer functions and tone mapping, on NumPy arrays."""

from collections.abc import Sequence

import numpy as np

# Files name their primaries and their transfer function by the code points of ITU-T H.273.
BT709_PRIMARIES = 1  # These are also sRGB's.
BT2020_PRIMARIES = 9
DCI_P3_PRIMARIES = 11
DISPLAY_P3_PRIMARIES = 12

LINEAR_TRANSFER = 8
SRGB_TRANSFER = 13
PQ = 16
HLG = 18

# Chromaticities: the (x, y) of white, red, green and blue.
SRGB = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
PRIMARIES = {
    BT2020_PRIMARIES: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    DCI_P3_PRIMARIES: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    DISPLAY_P3_PRIMARIES: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}
# The transfer functions that are a plain power, with its exponent.
GAMMAS = {
    4: 2.2,  # BT.470 System M
    5: 2.8,  # BT.470 Systems B and G
    LINEAR_TRANSFER: 1.0,
    17: 2.6,  # digital cinema
}

_WHITE_NITS = 203  # HDR's reference white (ITU-R BT.2408)
_KNEE = 0.8  # Light up to this share of white is kept. The rest of SDR's range holds all the highlights.

Hdr = tuple[int, int]  # the code points of the primaries, and PQ or HLG


def srgb_to_linear(signal: np.ndarray) -> np.ndarray:
    """Decode sRGB's curve (IEC 61966-2-1). Signal and light both run from 0 to 1."""
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(light: np.ndarray) -> np.ndarray:
    """Encode with sRGB's curve (IEC 61966-2-1). Light and signal both run from 0 to 1."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def tone_map_to_srgb(rgb: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    """Convert PQ or HLG pixels, (H, W, 3) of uint8 or uint16, to sRGB in uint8, rolling off the highlights."""
    signal = rgb / np.float32(np.iinfo(rgb.dtype).max)
    to_xyz = _rgb_to_xyz_matrix(PRIMARIES.get(primaries, SRGB))
    nits = _pq_to_nits(signal) if transfer == PQ else _hlg_to_nits(signal, luminance_weights=to_xyz[1])
    to_srgb_primaries = np.linalg.solve(_rgb_to_xyz_matrix(SRGB), to_xyz)
    light = (nits @ to_srgb_primaries.T).clip(min=0) / _WHITE_NITS
    return np.rint(255 * linear_to_srgb(_roll_off_highlights(light))).astype(np.uint8)


def _pq_to_nits(signal: np.ndarray) -> np.ndarray:
    """Decode PQ to cd/m². The constants are named as in ITU-R BT.2100, Table 4."""
    m1 = 0.1593017578125
    m2 = 78.84375
    c1 = 0.8359375
    c2 = 18.8515625
    c3 = 18.6875
    root = signal ** (1 / m2)
    return 10000 * ((root - c1).clip(min=0) / (c2 - c3 * root)) ** (1 / m1)


def _hlg_to_nits(signal: np.ndarray, luminance_weights: np.ndarray) -> np.ndarray:
    """Decode HLG to cd/m² on the reference display. The constants are named as in ITU-R BT.2100, Table 5."""
    a = 0.17883277
    b = 0.28466892
    c = 0.55991073
    peak_nits = 1000
    system_gamma = 1.2
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    luminance = (scene @ luminance_weights)[..., None]
    return peak_nits * scene * luminance ** (system_gamma - 1)


def _roll_off_highlights(light: np.ndarray) -> np.ndarray:
    """Compress light (H, W, 3) above the knee so that it stays under 1. A pixel's channels keep their ratios."""
    headroom = 1 - _KNEE
    peak = light.max(axis=2, keepdims=True).clip(min=_KNEE)
    # This hyperbola leaves the knee with a slope of 1, and approaches white.
    compressed = 1 - headroom**2 / (peak - _KNEE + headroom)
    return light * (compressed / peak)


def _rgb_to_xyz_matrix(chromaticities: Sequence[float]) -> np.ndarray:
    """Return the 3 × 3 matrix from linear RGB to CIE XYZ, scaled so that white has a luminance of 1."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    xyz = np.stack([x, y, 1 - x - y], dtype=np.float32)
    white = xyz[:, 0] / xyz[1, 0]
    primaries = xyz[:, 1:]
    return primaries * np.linalg.solve(primaries, white)
