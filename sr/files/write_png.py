"""Writing PNG and APNG of every depth and kind, a band of rows at a time on several threads."""

import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from itertools import count
from typing import BinaryIO

import numpy as np

from sr.files.metadata import Metadata, pack_exif
from sr.files.pixels import bands, size_of
from sr.files.png_chunks import COLOUR_TYPES, FCTL, IHDR, SIGNATURE, chunk

_PAETH = 4
_ADLER_MODULUS = 65521


def write_png(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    first = frames[0]
    header = IHDR.pack(*size_of(first), 8 * first.itemsize, COLOUR_TYPES[first.shape[2]], 0, 0, 0)
    file.write(SIGNATURE + chunk(b"IHDR", header))
    file.writelines(chunk(name, data) for name, data in _metadata_chunks(metadata))
    if len(frames) > 1:
        file.write(chunk(b"acTL", struct.pack(">II", len(frames), metadata.loop)))
    sequence = count()
    for index, frame in enumerate(frames):
        if len(frames) > 1:
            control = FCTL.pack(next(sequence), *size_of(frame), 0, 0, *_delay(metadata.durations[index]), 0, 0)
            file.write(chunk(b"fcTL", control))
        for data in _zlib_stream(frame):
            file.write(chunk(b"fdAT", next(sequence).to_bytes(4) + data) if index else chunk(b"IDAT", data))
    file.write(chunk(b"IEND", b""))
    return []


def _metadata_chunks(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    yield b"tEXt", b"Software\0" + metadata.software.encode("latin-1", "replace")
    yield from metadata.png_chunks
    if metadata.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)
    if metadata.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in metadata.dpi), 1)
    if metadata.exif:
        yield b"eXIf", pack_exif(metadata.exif_to_write()).removeprefix(b"Exif\0\0")
    if metadata.xmp:
        yield b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + metadata.xmp


def _delay(milliseconds: float) -> tuple[int, int]:
    """Seconds as a fraction of two 16-bit numbers."""
    seconds = min(milliseconds / 1000, 65535)
    return Fraction(seconds).limit_denominator(int(65535 / max(seconds, 1))).as_integer_ratio()


def _zlib_stream(frame: np.ndarray) -> Iterator[bytes]:
    """Bands that are deflated apart, each ending on a byte, join into one stream, as in pigz."""
    checksum = zlib.adler32(b"")
    yield b"\x78\x01"
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        for data, band_checksum, length in pool.map(partial(_deflate, frame), bands(frame)):
            checksum = _adler_joined(checksum, band_checksum, length)
            yield data
    finally:
        pool.shutdown(cancel_futures=True)
    yield b"\x03\x00" + checksum.to_bytes(4)  # an empty last block


def _deflate(frame: np.ndarray, rows: slice) -> tuple[bytes, int, int]:
    filtered = _paeth(frame, rows)
    # What Paeth leaves of a photograph has no repeats worth searching for: runs alone do as well, five times as fast.
    deflater = zlib.compressobj(1, wbits=-15, memLevel=9, strategy=zlib.Z_RLE)
    return deflater.compress(filtered) + deflater.flush(zlib.Z_SYNC_FLUSH), zlib.adler32(filtered), len(filtered)


def _paeth(frame: np.ndarray, rows: slice) -> bytes:
    """The rows as PNG stores them: each byte less the neighbour that is nearest to left + above - corner."""
    band = frame[max(rows.start - 1, 0) : rows.stop]
    stored = np.ascontiguousarray(band, frame.dtype.newbyteorder(">")).view(np.uint8).reshape(len(band), -1)
    step = frame.shape[2] * frame.itemsize
    padded = np.pad(stored, ((int(rows.start == 0), 0), (step, 0))).astype(np.int16)
    corner = padded[:-1, :-step]
    here, left, above = padded[1:, step:] - corner, padded[1:, :-step] - corner, padded[:-1, step:] - corner
    to_left, to_above, to_corner = np.abs(above), np.abs(left), np.abs(left + above)
    take_left = to_left <= np.minimum(to_above, to_corner)
    here -= left * take_left + above * (~take_left & (to_above <= to_corner))
    return np.pad(here.astype(np.uint8), ((0, 0), (1, 0)), constant_values=_PAETH).tobytes()


def _adler_joined(first: int, second: int, second_length: int) -> int:
    total = (first & 0xFFFF) - 1
    low = (total + (second & 0xFFFF)) % _ADLER_MODULUS
    high = ((first >> 16) + (second >> 16) + total * second_length) % _ADLER_MODULUS
    return high << 16 | low
