import struct
import warnings
import zlib

import numpy as np
import pytest

ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


@pytest.fixture(autouse=True)
def no_noise(capfd):
    """Nothing here may warn, or print from C."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield
    assert capfd.readouterr().err == ""


@pytest.fixture
def file(tmp_path):
    """Gives a function from bytes to the path of a file that holds them."""

    def holding(content):
        (tmp_path / "a").write_bytes(content)
        return tmp_path / "a"

    return holding


@pytest.fixture
def noise():
    generator = np.random.default_rng(0)

    def make(channels=3, dtype=np.uint8, height=11, width=13):
        return generator.integers(0, np.iinfo(dtype).max, (height, width, channels), dtype, endpoint=True)

    return make


@pytest.fixture
def blocks():
    """Six flat colours, 48 × 32, which survive any lossy format and show any turn."""
    colours = [[(220, 40, 40), (40, 200, 40), (40, 40, 220)], [(220, 220, 40), (20, 20, 20), (240, 240, 240)]]
    return np.array(colours, np.uint8).repeat(16, 0).repeat(16, 1)


class HandMadePng:
    """PNG files of the kinds that no library writes."""

    @staticmethod
    def data(samples, bits, interlaced=False):
        rows = []
        for top, left, down, across in ADAM7 if interlaced else [(0, 0, 1, 1)]:
            for row in samples[top::down, left::across]:
                if row.size:
                    digits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view(np.uint8), axis=1)
                    rows.append(b"\0" + np.packbits(digits[:, 16 - bits :]).tobytes())
        return zlib.compress(b"".join(rows))

    @staticmethod
    def file(size, bits, colour_type, chunks, interlaced=False):
        header = struct.pack(">IIBBBBB", *size, bits, colour_type, 0, 0, interlaced)
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)
            for name, data in [(b"IHDR", header), *chunks, (b"IEND", b"")]
        )


@pytest.fixture
def png():
    return HandMadePng
