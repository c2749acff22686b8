"""GIF, by Pillow, a frame at a time: its own loops paint what should be clear, and merge frames that are alike."""

import struct
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from sr.files.animation import CLEAR, KEEP, RESTORE, SubFrame, composite, to_ticks
from sr.files.contents import Contents, frame_from_pillow
from sr.files.formats import FORMATS
from sr.files.metadata import SOFTWARE, Metadata
from sr.files.pixels import bands, colour_of, grey_to_rgb, has_alpha, to_image

_CLEAR = 255  # the palette index


def read(file: BinaryIO) -> Contents:
    image: Any = Image.open(file, formats=["GIF"])
    size, repeats, comment = image.size, image.info.get("loop"), image.info.get("comment", b"")
    software, _, comment = comment.partition(b"\n") if comment.startswith(SOFTWARE.encode()) else (b"", b"", comment)
    plays = 1 if repeats is None else repeats and repeats + 1
    metadata = Metadata(software=software.decode("latin-1"), comment=comment or None, loop=plays, format=FORMATS["gif"])
    return Contents.from_stored(size, image.n_frames, 1, metadata, composite(size, _patches(file)))


def _patches(file: BinaryIO) -> Iterator[SubFrame]:
    """Each frame, decoded as a GIF of its own."""

    def with_palette(head: bytes, flags: int) -> bytes:
        return head + file.read(6 << (head[flags] & 7) if head[flags] & 0x80 else 0)

    def blocks() -> bytes:
        return b"".join(length + file.read(length[0]) for length in iter(lambda: file.read(1) or b"\0", b"\0")) + b"\0"

    file.seek(10)
    screen, control = with_palette(file.read(3), 0), b""
    while (kind := file.read(1)) not in (b"", b";"):
        if kind == b"!" and (extension := kind + file.read(1) + blocks())[1] == 0xF9:
            control = extension
        elif kind == b",":
            place, rest = file.read(8), with_palette(file.read(1), 0) + file.read(1) + blocks()
            alone = b"".join([b"GIF89a", place[4:], screen, control, b",\0\0\0\0", place[4:], rest, b";"])
            image: Any = Image.open(BytesIO(alone), formats=["GIF"])
            disposal, control = {2: CLEAR, 3: RESTORE}.get(image.disposal_method, KEEP), b""
            left, top = struct.unpack_from("<HH", place)
            yield SubFrame(frame_from_pillow(image), left, top, image.info.get("duration", 0), disposal, blend=True)


def write(file: BinaryIO, frames: Sequence[np.ndarray], metadata: Metadata) -> list[str]:
    hundredths, notes = to_ticks(metadata.durations, 10), []
    header: dict[str, Any] = {"comment": b"\n".join(filter(None, [metadata.software.encode(), metadata.comment]))}
    if len(frames) > 1 and metadata.loop != 1:
        header["loop"] = min(max(metadata.loop - 1, 0), 65535)
    for index, frame in enumerate(frames):
        image, losses = _paletted(frame)
        notes += losses
        options: dict[str, Any] = {"transparency": _CLEAR, "disposal": 2} if has_alpha(frame) else {}
        if hundredths:
            options["duration"] = 10 * min(hundredths[index], 65535)
        if index == 0:
            file.writelines(GifImagePlugin.getheader(image, info=header)[0])
        file.writelines(GifImagePlugin.getdata(image, include_color_table=index > 0, **options))
    file.write(b";")
    return notes


def _paletted(frame: np.ndarray) -> tuple[Image.Image, list[str]]:
    if frame.shape[2] == 1:  # its levels are its palette
        return to_image(frame).convert("P"), []
    room, losses = 256 - has_alpha(frame), []
    image = to_image(grey_to_rgb(colour_of(frame)))
    if image.getcolors(room):
        image = image.quantize(room, Image.Quantize.MAXCOVERAGE)
    else:
        losses.append("GIF holds 256 colours a frame: the nearest were chosen")
        step = 1 + max(image.size) // 512
        sample = frame[::step, ::step].reshape(1, -1, frame.shape[2])
        if has_alpha(frame) and (seen := sample[0, :, -1] >= 128).any():
            sample = sample[:, seen]
        palette = to_image(grey_to_rgb(colour_of(sample))).quantize(room)
        image = image.quantize(palette=palette, dither=Image.Dither.NONE)
    image.putpalette(bytes(image.getpalette() or ()).ljust(768, b"\0"))
    if has_alpha(frame):
        alpha = frame[..., -1]
        image.paste(_CLEAR, mask=Image.fromarray(alpha < 128))
        if any((alpha[rows] % 255).any() for rows in bands(frame)):
            losses.append("GIF holds no partial transparency: each pixel is now clear or opaque")
    return image, losses
