"""The one writer: it fits a picture to a format, says what was lost, and hands it to the format's encoder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sr.errors import PictureError
from sr.files.atomic import whole_file
from sr.files.colour import profile_for, profile_mode, to_srgb
from sr.files.formats import Format, format_to_write
from sr.files.limits import check_sides
from sr.files.metadata import SOFTWARE, Metadata
from sr.files.pillow_state import quiet_pillow
from sr.files.pixels import alike, by_bands, has_alpha, is_opaque, on_white, size_of, to_8_bits
from sr.files.write_pillow import write_avif, write_gif, write_jpeg, write_webp
from sr.files.write_png import write_png
from sr.files.write_tiff import write_tiff

if TYPE_CHECKING:  # Picture.save calls this module
    from sr.files.picture import Picture

_ENCODERS = {
    "png": write_png,
    "jpeg": write_jpeg,
    "webp": write_webp,
    "avif": write_avif,
    "tiff": write_tiff,
    "gif": write_gif,
}
_PAGE_MILLISECONDS = 1000.0


def write(picture: "Picture", path: str | Path) -> list[str]:
    """Write the picture whole, in the format of the suffix. Returns a line for each thing that it could not hold."""
    path = Path(path)
    format = format_to_write(path)
    kept, durations, notes = _fit_frames(picture.frames, picture.metadata.durations, format)
    check_sides(path.name, [size_of(frame) for frame in kept], format)
    try:
        fitted = [_fit_pixels(frame, picture.metadata.of_frame(index), format) for index, frame in enumerate(kept)]
        frames, pages, losses = zip(*fitted, strict=True)
        metadata = replace(pages[0], durations=durations, later_pages=pages[1:])
        with quiet_pillow(), whole_file(path) as partial, partial.open("wb+") as file:
            notes += [note for lost in losses for note in lost]
            notes += _ENCODERS[format.name](file, frames if format.pages else alike(frames), metadata)
    except (OSError, ValueError, RuntimeError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "not enough memory"
        raise PictureError(f"{path.name}: cannot be written: {cause[0].lower()}{cause[1:]}") from error
    return list(dict.fromkeys(notes))


def _fit_frames(
    frames: Sequence[np.ndarray], durations: tuple[float, ...], format: Format
) -> tuple[Sequence[np.ndarray], tuple[float, ...], list[str]]:
    count, label = len(frames), format.label
    if count == 1:
        return frames, (), []
    if format.pages:
        return frames, (), [f"{label} holds no timing: the {count} frames are now pages"] if durations else []
    if not format.animation:
        return frames[:1], (), [f"{label} holds one picture: only the first of {count} was written"]
    if len(set(map(size_of, frames))) > 1:
        return frames[:1], (), [f"{label} holds no pages of different sizes: only the first of {count} was written"]
    if len(durations) != count:
        return frames, (_PAGE_MILLISECONDS,) * count, [f"{label} holds no pages: the {count} are now an animation"]
    return frames, durations, []


def _fit_pixels(frame: np.ndarray, metadata: Metadata, format: Format) -> tuple[np.ndarray, Metadata, list[str]]:
    icc, notes = profile_for(frame, metadata.icc), []
    flatten = has_alpha(frame) and not format.alpha
    narrow = 8 * frame.itemsize > format.bits
    convert = icc is not None and profile_mode(icc) not in format.profiles
    if flatten and not is_opaque(frame):
        notes.append(f"{format.label} holds no transparency: the picture was put on white")
    if narrow:
        notes.append(f"{format.label} is written with 8 bits a channel: 16 were rounded to 8")
    if convert:
        notes.append(f"{format.label} is written without this colour profile: the colours were converted to sRGB")

    def fit(band: np.ndarray) -> np.ndarray:
        band = on_white(band) if flatten else band
        band = to_8_bits(band) if narrow else band
        return to_srgb(band, icc) if convert else band

    software = metadata.software if metadata.software.startswith(SOFTWARE) else SOFTWARE
    metadata = replace(metadata, icc=None if convert else icc, software=software)
    return by_bands(fit, frame) if flatten or narrow or convert else frame, metadata, notes
