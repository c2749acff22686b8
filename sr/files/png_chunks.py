"""PNG's container, shared by its reader and its writer."""

import struct
import zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
IHDR = struct.Struct(">IIBBBBB")  # width, height, bits, colour type, compression, filter, interlace
FCTL = struct.Struct(">IIIIIHHBB")  # sequence, width, height, left, top, delay as a fraction, disposal, blending
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by number of channels
COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")


def chunk(name: bytes, data: bytes) -> bytes:
    return b"".join([len(data).to_bytes(4), name, data, zlib.crc32(data, zlib.crc32(name)).to_bytes(4)])
