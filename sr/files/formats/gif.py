"""Read and write GIF with Pillow, one frame at a time.

Pillow's own loops over the frames paint what should be transparent, and merge frames that are equal.
"""

import struct
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from sr.files.animation import Disposal, SubFrame, composite, to_ticks
from sr.files.contents import Contents, frame_from_pillow
from sr.files.formats import FORMATS
from sr.files.metadata import SOFTWARE, Metadata
from sr.files.pixels import UPRIGHT, as_colour, bands, colour_of, has_alpha, to_image

_SIGNATURE = b"GIF89a"
_SIZE = struct.Struct("<HH")
_RECTANGLE = struct.Struct("<HHHH")  # left, top, width and height

# The bytes that introduce each kind of block.
_EXTENSION = b"!"
_IMAGE = b","
_TRAILER = b";"
_GRAPHIC_CONTROL = b"\xf9"  # the extension with a frame's duration, disposal and transparency

# Fields of the flags that come before a palette.
_HAS_PALETTE = 0x80
_PALETTE_SIZE = 0x07

_RESTORE_BACKGROUND = 2
_RESTORE_PREVIOUS = 3
_DISPOSALS = {_RESTORE_BACKGROUND: Disposal.CLEAR, _RESTORE_PREVIOUS: Disposal.RESTORE_PREVIOUS}

_TICK_MILLISECONDS = 10
_LARGEST_NUMBER = 65535
_COLOURS = 256
_TRANSPARENT_INDEX = 255
_OPAQUE_FROM = 128  # of alpha
_SAMPLE_SIDE = 512  # A palette is chosen from a copy of the frame that is at most this large.


def read(file: BinaryIO) -> Contents:
    """Open a GIF still or animation."""
    image: Any = Image.open(file, formats=["GIF"])
    # GIF has no software tag, so ours is the first line of the comment.
    software = b""
    comment = image.info.get("comment", b"")
    if comment.startswith(SOFTWARE.encode()):
        software, _, comment = comment.partition(b"\n")
    metadata = Metadata(
        software=software.decode("latin-1"),
        comment=comment or None,
        loop=_play_count(image.info.get("loop")),
        format=FORMATS["gif"],
    )
    size = image.size  # Counting the frames enlarges Pillow's size if one of them overhangs the canvas.
    return Contents.from_stored(size, image.n_frames, UPRIGHT, metadata, composite(size, _sub_frames(file)))


def _play_count(repeats: int | None) -> int:
    """Convert GIF's count of repeats to a count of plays. In both, 0 is for ever."""
    if repeats is None:
        return 1
    return 0 if repeats == 0 else repeats + 1


def _sub_frames(file: BinaryIO) -> Iterator[SubFrame]:
    """Walk the file's blocks, and decode each frame as a GIF of its own."""
    file.seek(len(_SIGNATURE) + _SIZE.size)
    screen = file.read(3)  # flags, background colour and aspect ratio
    screen += _read_palette(file, flags=screen[0])
    control = b""
    while True:
        introducer = file.read(1)
        if introducer in (_TRAILER, b""):
            return
        if introducer == _EXTENSION:
            label = file.read(1)
            data = _read_sub_blocks(file)
            if label == _GRAPHIC_CONTROL:
                control = _EXTENSION + label + data
        elif introducer == _IMAGE:
            yield _read_sub_frame(file, screen, control)
            control = b""


def _read_sub_frame(file: BinaryIO, screen: bytes, control: bytes) -> SubFrame:
    """Decode the image block that comes next, given the file's `screen` descriptor and the frame's `control` block."""
    left, top, width, height = _RECTANGLE.unpack(file.read(_RECTANGLE.size))
    flags = file.read(1)
    palette = _read_palette(file, flags=flags[0])
    code_size = file.read(1)
    data = _read_sub_blocks(file)

    header = _SIGNATURE + _SIZE.pack(width, height) + screen
    descriptor = _IMAGE + _RECTANGLE.pack(0, 0, width, height) + flags + palette
    single_frame = b"".join([header, control, descriptor, code_size, data, _TRAILER])
    image: Any = Image.open(BytesIO(single_frame), formats=["GIF"])
    return SubFrame(
        pixels=frame_from_pillow(image),
        left=left,
        top=top,
        milliseconds=image.info.get("duration", 0),
        disposal=_DISPOSALS.get(image.disposal_method, Disposal.KEEP),
        blend=True,
    )


def _read_palette(file: BinaryIO, flags: int) -> bytes:
    """Read the palette that `flags` announce, if any."""
    if not flags & _HAS_PALETTE:
        return b""
    colours = 2 ** ((flags & _PALETTE_SIZE) + 1)
    return file.read(3 * colours)


def _read_sub_blocks(file: BinaryIO) -> bytes:
    """Read a run of sub-blocks as they are stored, each after its length, up to the empty one that ends the run."""
    parts = []
    while True:
        length = file.read(1) or b"\0"
        parts.append(length + file.read(length[0]))
        if length == b"\0":
            return b"".join(parts)


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    """Write a still or an animation, and return a line for each kind of loss."""
    comment_lines = [line for line in (metadata.software.encode(), metadata.comment) if line]
    header: dict[str, Any] = {"comment": b"\n".join(comment_lines)}
    if len(frames) > 1 and metadata.loop != 1:
        repeats = max(metadata.loop - 1, 0)
        header["loop"] = min(repeats, _LARGEST_NUMBER)

    ticks = to_ticks(metadata.durations, _TICK_MILLISECONDS)
    notes = []
    for index, frame in enumerate(frames):
        image, losses = _to_palette_image(frame)
        notes += losses
        options: dict[str, Any] = {}
        if has_alpha(frame):
            options.update(transparency=_TRANSPARENT_INDEX, disposal=_RESTORE_BACKGROUND)
        if ticks:
            options["duration"] = _TICK_MILLISECONDS * min(ticks[index], _LARGEST_NUMBER)
        if index == 0:
            header_blocks, _ = GifImagePlugin.getheader(image, info=header)
            file.writelines(header_blocks)
        file.writelines(GifImagePlugin.getdata(image, include_color_table=index > 0, **options))
    file.write(_TRAILER)
    return notes


def _to_palette_image(frame: np.ndarray) -> tuple[Image.Image, list[str]]:
    """Convert an 8-bit frame to a palette image, and return it with a line for each thing that was lost."""
    if frame.shape[2] == 1:  # The levels of grey are its palette.
        return to_image(frame).convert("P"), []

    notes = []
    colours = _COLOURS - 1 if has_alpha(frame) else _COLOURS
    image = to_image(as_colour(colour_of(frame)))
    has_few_colours = image.getcolors(colours) is not None
    if has_few_colours:
        image = image.quantize(colours, Image.Quantize.MAXCOVERAGE)  # This method keeps each of them exactly.
    else:
        image = image.quantize(palette=_choose_palette(frame, colours), dither=Image.Dither.NONE)
        notes.append("GIF holds 256 colours a frame: the nearest were chosen")
    # A full palette makes sure that the transparent index exists.
    image.putpalette(bytes(image.getpalette() or ()).ljust(3 * _COLOURS, b"\0"))

    if has_alpha(frame):
        alpha = frame[..., -1]
        image.paste(_TRANSPARENT_INDEX, mask=Image.fromarray(alpha < _OPAQUE_FROM))
        if any(np.any((alpha[rows] > 0) & (alpha[rows] < 255)) for rows in bands(frame)):
            notes.append("GIF holds no partial transparency: each pixel is now clear or opaque")
    return image, notes


def _choose_palette(frame: np.ndarray, colours: int) -> Image.Image:
    """Return an image whose palette of so many colours suits a sample of the frame's visible pixels."""
    step = 1 + max(frame.shape[:2]) // _SAMPLE_SIDE
    sample = frame[::step, ::step].reshape(1, -1, frame.shape[2])
    if has_alpha(frame):
        visible = sample[0, :, -1] >= _OPAQUE_FROM
        if visible.any():
            sample = sample[:, visible]
    return to_image(as_colour(colour_of(sample))).quantize(colours)
