"""Data of 10, 12 or 14 bits that a file stores in 16, as microscopes and other instruments write it."""

import numpy as np

from sr.files.pixels import by_bands, colour_of

DEPTHS = (8, 10, 12, 14, 16)


def significant_bits(*frames: np.ndarray) -> int:
    """Return the smallest usual depth that holds every colour value of the frames. Alpha does not count."""
    brightest = max(int(colour_of(frame).max()) for frame in frames)
    return next(bits for bits in DEPTHS if brightest < 2**bits)


def stretched(frame: np.ndarray, bits: int) -> np.ndarray:
    """Scale a 16-bit frame whose colours use only `bits` bits, so that their white becomes 65535.

    An 8-bit frame is returned as it is.
    """
    if frame.dtype == np.uint8 or bits == 16:
        return frame

    def stretch(band: np.ndarray) -> np.ndarray:
        band = band.copy()
        colour = colour_of(band)
        colour[:] = np.rint(colour * (65535 / (2**bits - 1))).clip(max=65535)
        return band

    return by_bands(stretch, frame)
