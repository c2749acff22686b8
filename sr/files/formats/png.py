"""Read and write PNG and APNG.

The libraries code the pixels of one frame at a time. The chunks are handled here, so that all metadata is found
without decoding any pixel, and so that an animation can have 16 bits.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from itertools import count
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import Image

from sr.files.animation import Disposal, SubFrame, composite
from sr.files.colour import profile_from
from sr.files.contents import Contents, TimedFrames, Unreadable, frame_from_pillow
from sr.files.formats import FORMATS
from sr.files.formats.png_chunks import Chunk, read_chunks, write_chunks
from sr.files.metadata import Metadata, extract_metadata
from sr.files.pixels import Size, size_of, squeeze_grey
from sr.imaging.light import SRGB

_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")
# Text with these keywords has a field of its own in `Metadata`, or is reported as left out.
_SPECIAL_KEYWORDS = (b"Software\0", b"Comment\0", b"XML:com.adobe.xmp\0", b"Raw profile type", b"exif:")
_IPTC_KEYWORDS = ("Raw profile type iptc", "Raw profile type 8bim")

_IHDR = struct.Struct(">IIBBBBB")
_FCTL = struct.Struct(">IIIIIHHBB")
_ACTL = struct.Struct(">II")  # the numbers of frames and of plays
_CICP = struct.Struct("BBBB")  # primaries, transfer function, matrix, and whether the range is full
_CHRM = struct.Struct(">8I")  # the chromaticities
_PHYS = struct.Struct(">IIB")  # pixels in a unit across and down, and the unit
_SEQUENCE_NUMBER_BYTES = 4  # These begin each chunk of an animation's later frames.
_FIXED_POINT = 100_000  # Gamma and chromaticities are stored times this.

_GREY_TYPES = (0, 4)  # without alpha and with it
_PALETTE_TYPE = 3
_DISPOSALS = {0: Disposal.KEEP, 1: Disposal.CLEAR, 2: Disposal.RESTORE_PREVIOUS}
_METRE = 1
_METRES_IN_AN_INCH = 0.0254
_LARGEST_DELAY_TERM = 65535


class _ImageHeader(NamedTuple):
    """The fields of the chunk IHDR."""

    width: int
    height: int
    bits: int
    colour_type: int
    compression: int
    filtering: int
    interlacing: int


class _FrameControl(NamedTuple):
    """The fields of the chunk fcTL, which comes before each frame of an animation."""

    sequence_number: int
    width: int
    height: int
    left: int = 0
    top: int = 0
    delay_numerator: int = 0
    delay_denominator: int = 1
    disposal: int = 0
    blend: int = 0


def read(file: BinaryIO) -> Contents:
    """Open a PNG still or animation."""
    chunks = list(read_chunks(file, skip_pixels=True))
    by_name = dict(chunks)
    if b"IDAT" not in by_name:
        raise Unreadable("truncated")
    header = _ImageHeader(*_IHDR.unpack_from(by_name[b"IHDR"]))
    size = (header.width, header.height)
    metadata, orientation = _read_metadata(header, chunks)

    promised_frames, plays = _ACTL.unpack(by_name[b"acTL"]) if b"acTL" in by_name else (0, 0)
    if promised_frames == 0:
        return Contents.from_stored(size, 1, orientation, metadata, _still_frame(file, header, by_name))
    frame_count = sum(name == b"fcTL" for name, _ in chunks)
    if frame_count < promised_frames:
        raise Unreadable("truncated")
    frames = composite(size, _sub_frames(file, header, by_name))
    return Contents.from_stored(size, frame_count, orientation, replace(metadata, loop=plays), frames)


def text_keywords(chunks: Iterable[Chunk]) -> list[str]:
    """Return the keyword of each chunk of text."""
    return [data.partition(b"\0")[0].decode("latin-1") for name, data in chunks if name in _TEXT_CHUNKS]


def _read_metadata(header: _ImageHeader, chunks: list[Chunk]) -> tuple[Metadata, int]:
    """Return the metadata in a file's chunks, and the picture's EXIF orientation."""
    # On opening a file, Pillow parses only the chunks before the pixels. So it gets one that has them all there.
    descriptive = [(name, data) for name, data in chunks if name in (*_TEXT_CHUNKS, b"iCCP", b"eXIf", b"pHYs")]
    stand_in = _make_file(header, (1, 1), [*descriptive, (b"IDAT", b"")])
    info = Image.open(stand_in, formats=["PNG"]).info
    metadata, orientation = extract_metadata(info | {"comment": info.get("Comment")})

    carried = tuple(
        (name, data)
        for name, data in chunks
        if name in (*_TEXT_CHUNKS, *_COLOUR_CHUNKS) and not data.startswith(_SPECIAL_KEYWORDS)
    )
    by_name = dict(chunks)
    metadata = replace(metadata, format=FORMATS["png"], png_chunks=carried)
    metadata = _with_stated_colours(metadata, header, by_name)
    if b"caBX" in by_name:
        metadata = metadata.with_left_out("the content credentials")
    if any(keyword in info for keyword in _IPTC_KEYWORDS):
        metadata = metadata.with_left_out("the IPTC record")
    return metadata, orientation


def _with_stated_colours(metadata: Metadata, header: _ImageHeader, by_name: dict[bytes, bytes]) -> Metadata:
    """Add the colours that the file states in numbers. Each way to state them overrides those after it."""
    if len(by_name.get(b"cICP", b"")) == _CICP.size:
        primaries, transfer, _, _ = _CICP.unpack(by_name[b"cICP"])
        return metadata.with_code_points(primaries, transfer)
    if metadata.icc or b"sRGB" in by_name:
        return metadata

    encoding_gamma = int.from_bytes(by_name.get(b"gAMA", b"")) / _FIXED_POINT
    is_plausible = 0.1 < encoding_gamma < 10
    stands_for_srgb = abs(encoding_gamma - 1 / 2.2) <= 0.01
    gamma = 1 / encoding_gamma if is_plausible and not stands_for_srgb else None
    chromaticities: Sequence[float] = SRGB
    if len(by_name.get(b"cHRM", b"")) == _CHRM.size:
        chromaticities = [number / _FIXED_POINT for number in _CHRM.unpack(by_name[b"cHRM"])]
    return replace(metadata, icc=profile_from(chromaticities, gamma, grey=header.colour_type in _GREY_TYPES))


def _still_frame(file: BinaryIO, header: _ImageHeader, by_name: dict[bytes, bytes]) -> TimedFrames:
    """Decode a file that is no animation."""
    compressed = b"".join(data for name, data in read_chunks(file) if name == b"IDAT")
    yield _decode(header, by_name, (header.width, header.height), compressed), None


def _sub_frames(file: BinaryIO, header: _ImageHeader, by_name: dict[bytes, bytes]) -> Iterator[SubFrame]:
    """Decode the frames of an animation as they are stored, one at a time."""
    for control, compressed in _compressed_frames(file):
        if control.left + control.width > header.width or control.top + control.height > header.height:
            raise Unreadable("damaged: a frame lies outside the picture")
        yield SubFrame(
            pixels=_decode(header, by_name, (control.width, control.height), compressed),
            left=control.left,
            top=control.top,
            milliseconds=1000 * control.delay_numerator / (control.delay_denominator or 100),  # APNG reads 0 as 100.
            disposal=_DISPOSALS.get(control.disposal, Disposal.KEEP),
            blend=bool(control.blend),
        )


def _compressed_frames(file: BinaryIO) -> Iterator[tuple[_FrameControl, bytes]]:
    """Yield each frame's control and data. Pixels before the first control are for viewers that cannot animate."""
    control = None
    parts: list[bytes] = []
    for name, data in read_chunks(file):
        if name == b"fcTL":
            if control is not None:
                yield control, b"".join(parts)
            control = _FrameControl(*_FCTL.unpack(data))
            parts = []
        elif name == b"IDAT":
            parts.append(data)
        elif name == b"fdAT":
            parts.append(data[_SEQUENCE_NUMBER_BYTES:])
    if control is not None:
        yield control, b"".join(parts)


def _decode(header: _ImageHeader, by_name: dict[bytes, bytes], size: Size, compressed: bytes) -> np.ndarray:
    """Decode one frame's data, by handing a library a file that holds only that frame."""
    has_palette = header.colour_type == _PALETTE_TYPE
    needed = (b"iCCP", b"PLTE", b"tRNS") if has_palette else (b"tRNS",)
    chunks = [(name, by_name[name]) for name in needed if name in by_name]
    single_frame = _make_file(header, size, [*chunks, (b"IDAT", compressed)])
    # Pillow narrows 16-bit colour, and misses a transparent colour of under 8 bits.
    if header.bits == 16 or (b"tRNS" in by_name and not has_palette):
        return np.atleast_3d(imagecodecs.png_decode(single_frame.getvalue()))
    return frame_from_pillow(Image.open(single_frame, formats=["PNG"]))


def _make_file(header: _ImageHeader, size: Size, chunks: list[Chunk]) -> BytesIO:
    """Make a file in memory, with this header at another size."""
    width, height = size
    file = BytesIO()
    write_chunks(file, [(b"IHDR", _IHDR.pack(*header._replace(width=width, height=height))), *chunks])
    file.seek(0)
    return file


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write a still or an animation, without loss."""
    write_chunks(file, _all_chunks(frames, metadata))
    return []


def _all_chunks(frames: Sequence[np.ndarray], metadata: Metadata) -> Iterator[Chunk]:
    """Yield the chunks of a file, encoding each frame when its turn comes."""
    is_animation = len(frames) > 1
    sequence_numbers = count()
    for index, frame in enumerate(frames):
        encoded = _encode_frame(frame)
        header = next(encoded)
        if index == 0:
            yield header
            yield from _metadata_chunks(metadata)
            if is_animation:
                yield b"acTL", _ACTL.pack(len(frames), metadata.loop)
        if is_animation:
            yield _frame_control(next(sequence_numbers), size_of(frame), metadata.durations[index])
        for name, data in encoded:
            if name != b"IDAT":
                continue
            if index == 0:
                yield b"IDAT", data
            else:
                yield b"fdAT", next(sequence_numbers).to_bytes(_SEQUENCE_NUMBER_BYTES) + data


def _encode_frame(frame: np.ndarray) -> Iterator[Chunk]:
    """Encode a frame as a file of its own, and return that file's chunks."""
    # What Paeth's filter leaves of a photograph has no repeats worth searching for. Runs alone do as well, much faster.
    encoded = imagecodecs.png_encode(
        squeeze_grey(frame), level=1, strategy=imagecodecs.PNG.STRATEGY.RLE, filter=imagecodecs.PNG.FILTER.PAETH
    )
    return read_chunks(BytesIO(encoded))


def _frame_control(sequence_number: int, size: Size, milliseconds: float) -> Chunk:
    """Make the chunk for a frame that replaces the whole picture."""
    seconds = min(milliseconds / 1000, _LARGEST_DELAY_TERM)
    # The numerator must fit 16 bits too, so a delay of over a second gets a smaller denominator.
    largest_denominator = int(_LARGEST_DELAY_TERM / max(seconds, 1))
    delay = Fraction(seconds).limit_denominator(largest_denominator)
    width, height = size
    control = _FrameControl(
        sequence_number, width, height, delay_numerator=delay.numerator, delay_denominator=delay.denominator
    )
    return b"fcTL", _FCTL.pack(*control)


def _metadata_chunks(metadata: Metadata) -> Iterator[Chunk]:
    """Yield the chunks that hold the metadata."""
    yield b"tEXt", b"Software\0" + metadata.software.encode("latin-1", "replace")
    yield from metadata.png_chunks
    if metadata.hdr and b"cICP" not in dict(metadata.png_chunks):
        primaries, transfer = metadata.hdr
        rgb_matrix = 0
        full_range = 1
        yield b"cICP", _CICP.pack(primaries, transfer, rgb_matrix, full_range)
    if metadata.icc:
        deflate_method = b"\0"
        yield b"iCCP", b"ICC profile\0" + deflate_method + zlib.compress(metadata.icc)
    if metadata.dpi:
        across, down = (round(dots / _METRES_IN_AN_INCH) for dots in metadata.dpi)
        yield b"pHYs", _PHYS.pack(across, down, _METRE)
    if metadata.exif:
        yield b"eXIf", metadata.exif_block()
    if metadata.xmp:
        yield _utf8_text(b"XML:com.adobe.xmp", metadata.xmp)
    if metadata.comment:
        yield _utf8_text(b"Comment", metadata.comment.decode(errors="replace").encode())


def _utf8_text(keyword: bytes, text: bytes) -> Chunk:
    # The zeros end the keyword, say twice that nothing is compressed, and end an empty language and translation.
    return b"iTXt", keyword + bytes(5) + text
