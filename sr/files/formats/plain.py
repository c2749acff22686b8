"""BMP, JPEG 2000, PNM, QOI and TGA, which are only read: by Pillow, and where it falls short by imagecodecs."""

import struct
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sr.files.contents import Contents, TimedFrames, pillow_frames, to_full_range
from sr.files.metadata import Metadata, extract_metadata


def read(file: BinaryIO) -> Contents:
    def whole() -> bytes:
        return file.read(file.seek(0) - 1)

    try:
        # An allow-list: some of Pillow's other plugins run outside programs. TGA has no signature, so it comes last.
        image: Any = Image.open(file, formats=("BMP", "PPM", "JPEG2000", "QOI", "TGA"))
    except OSError as error:
        if "BMP bitfields" not in str(error):
            raise
        header, width, height = struct.unpack_from("<Iii", data := whole(), 14)
        channels = 4 if header >= 56 and any(data[66:70]) else 3  # without a mask for alpha, spare bits are not alpha
        decoded = ((imagecodecs.bmp_decode(data)[..., :channels], None) for _ in range(1))
        return Contents(((width, abs(height)),), Metadata(), decoded)

    def frames() -> TimedFrames:
        colour, (_, _, start, layout) = image.mode in ("RGB", "RGBA", "LA"), image.tile[0]
        # The first component's depth lies in the SIZ marker.
        if colour and image.format == "JPEG2000" and 8 < (bits := whole().partition(b"\xffO\xffQ")[2][38] + 1) <= 16:
            yield to_full_range(imagecodecs.jpeg2k_decode(whole()), bits), None
        elif colour and image.tile[0].codec_name == "ppm" and layout[1] > 255:
            samples = np.frombuffer(whole(), ">u2", 3 * image.width * image.height, start)
            yield to_full_range(samples.reshape(image.height, -1, 3) / np.float32(layout[1])), None
        else:
            yield from pillow_frames(image)

    # A JPEG 2000's comment is its encoder's name.
    return Contents((image.size,), extract_metadata(image.info | {"comment": None})[0], frames())
