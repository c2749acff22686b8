"""ICC profiles for files that state their colours in numbers, so that those colours can go to any format."""

import struct
from collections.abc import Mapping, Sequence

import numpy as np

# Chromaticities (x, y) of white, red, green and blue; keyed by the code points of ITU-T H.273.
_SRGB = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_WIDE_PRIMARIES = {
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
_SHOWN_AS_SRGB = (1, 2, 6, 13, 14, 15)  # transfer functions; PQ and HLG are beyond a plain profile

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def from_code_points(primaries: int, transfer: int) -> bytes | None:
    """The profile for a HEIC's or an AVIF's `nclx` box, or a PNG's cICP chunk."""
    if primaries in _WIDE_PRIMARIES and transfer in _SHOWN_AS_SRGB:
        return _profile(_WIDE_PRIMARIES[primaries], gamma=None)
    return None


def from_png_chunks(chunks: Mapping[bytes, bytes], *, grey: bool) -> bytes | None:
    """The profile that cICP, or else gAMA and cHRM, amount to; None if that is sRGB or near enough."""
    if b"sRGB" in chunks:
        return None
    if len(code_points := chunks.get(b"cICP", b"")) == 4:
        return from_code_points(code_points[0], code_points[1])
    stored = int.from_bytes(chunks.get(b"gAMA", b"")) / 1e5
    gamma = 1 / stored if 0.1 < stored < 10 and abs(stored - 1 / 2.2) > 0.01 else None
    points = [n / 1e5 for n in struct.unpack(">8I", chunks[b"cHRM"])] if len(chunks.get(b"cHRM", b"")) == 32 else _SRGB
    if gamma is None and (grey or np.allclose(points, _SRGB, atol=0.005)):
        return None
    try:
        with np.errstate(all="raise"):
            return _profile(None if grey else points, gamma)
    except (np.linalg.LinAlgError, FloatingPointError):  # no colours have these coordinates
        return None


def _profile(chromaticities: Sequence[float] | None, gamma: float | None) -> bytes:
    """A version 2 display profile: grey without chromaticities, and with sRGB's curve without a gamma."""
    levels = np.linspace(0, 1, 1024)
    light = levels**gamma if gamma else np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    curve = struct.pack(">4s4xI", b"curv", len(light)) + np.rint(light * 65535).astype(">u2").tobytes()
    tags = {
        b"desc": struct.pack(">4s4xI16s80x", b"desc", 16, b"Source's colour"),
        b"cprt": struct.pack(">4s4x16s", b"text", b"No copyright"),
        b"wtpt": _xyz(_D50),
    }
    if chromaticities is None:
        tags[b"kTRC"] = curve
    else:
        for channel, colorant in zip((b"r", b"g", b"b"), _colorants(chromaticities).T, strict=True):
            tags |= {channel + b"XYZ": _xyz(colorant), channel + b"TRC": curve}
    table, end = len(tags).to_bytes(4), 132 + 12 * len(tags)
    for name, data in tags.items():
        table += struct.pack(">4sII", name, end, len(data))
        end += len(data)
    space = b"GRAY" if chromaticities is None else b"RGB "
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x12s48x", end, 0x0210_0000, b"mntr", space, b"XYZ ", b"acsp", _xyz(_D50)[8:]
    )
    return b"".join([header, table, *tags.values()])


def _colorants(chromaticities: Sequence[float]) -> np.ndarray:
    """The matrix from linear RGB to XYZ under D50."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    points = np.stack([x, y, 1 - x - y])
    white, primaries = points[:, 0] / y[0], points[:, 1:]
    adaptation = np.linalg.inv(_BRADFORD) @ np.diag(_BRADFORD @ _D50 / (_BRADFORD @ white)) @ _BRADFORD
    return adaptation @ (primaries * np.linalg.solve(primaries, white))


def _xyz(values: np.ndarray) -> bytes:
    return b"XYZ " + bytes(4) + np.rint(values * 65536).astype(">i4").tobytes()
