"""From a signal to light: primaries, transfer functions and tone mapping, on NumPy arrays (H, W, 3)."""

from collections.abc import Sequence

import numpy as np

# By the code points of ITU-T H.273: (x, y) of white, red, green and blue; and transfer functions.
SRGB = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
PRIMARIES = {
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # DCI-P3
    12: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}  # viewers show all others, but for HDR's, with sRGB's curve
PQ, HLG = 16, 18
_WHITE_NITS = 203  # HDR's reference white (ITU-R BT.2408)
_KNEE = 0.8  # of white; the rest of SDR's range holds all the highlights

Hdr = tuple[int, int]  # the code points of the primaries, and PQ or HLG


def tone_map_to_srgb(rgb: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    """BT.2100's signal as light, with the highlights rolled off above the knee, and then as sRGB bytes."""
    signal, to_xyz = rgb / np.float32(np.iinfo(rgb.dtype).max), _to_xyz(PRIMARIES.get(primaries, SRGB))
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene * (scene @ to_xyz[1])[..., None] ** 0.2
    light = (nits @ np.linalg.solve(_to_xyz(SRGB), to_xyz).T).clip(0) / _WHITE_NITS
    peak = light.max(2, keepdims=True).clip(_KNEE)
    light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    return np.rint(255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)).astype("u1")


def _to_xyz(points: Sequence[float]) -> np.ndarray:
    x, y = np.reshape(points, (4, 2)).T
    xyz = np.stack([x, y, 1 - x - y], dtype=np.float32)
    return xyz[:, 1:] * np.linalg.solve(xyz[:, 1:], xyz[:, 0] / xyz[1, 0])
