"""Where a result came from, and what that means for a file that lies in a new result's place."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sr.errors import PictureError
from sr.files import Header, Job, Origin, Picture, PictureLike, as_picture, origin_of, read_header
from sr.fingerprints import file_fingerprint, fingerprint

Source = Path | Picture


def source_and_header(picture: PictureLike) -> tuple[Source, Header]:
    """Return a picture as a path or a `Picture`, and its header. A file is not decoded."""
    if isinstance(picture, str | os.PathLike):
        return Path(picture), read_header(Path(picture))
    picture = as_picture(picture)
    return picture, Header.of(picture.sizes, picture.metadata)


def source_name(source: Source) -> str:
    """Return what messages call the source."""
    return source.name if isinstance(source, Path) else "picture"


def source_fingerprint(source: Source) -> str:
    """Hash a file's bytes, or a picture's pixels."""
    if isinstance(source, Picture):
        parts: list[str | memoryview] = []
        for frame in source.frames:
            parts += [str(frame.shape), np.ascontiguousarray(frame).data]
        return fingerprint(*parts)
    try:
        return file_fingerprint(source)
    except OSError as error:
        raise PictureError(f"{source.name}: {error.strerror}") from error


def is_done(job: Job, expected_origin: Callable[[], Origin | None], overwrite: bool) -> bool:
    """Tell whether the job's result is already there. Raise if another file is there, which may not be replaced."""
    if not os.path.lexists(job.target):
        return False
    expected = expected_origin()
    found = origin_of(job.target)
    if overwrite and (found or job.named):
        return False
    if found is None:
        remedy = "--overwrite replaces it" if job.named else "move it, or choose another folder"
        raise PictureError(f"{job.target} is in the way, and is not a result of SR Lab's; {remedy}")
    if not (expected and found.source):
        whose = "a result that does not say where it came from"
    elif found.source != expected.source:
        whose = "another source's result"
    elif (found.operation, found.settings) != (expected.operation, expected.settings):
        whose = "this source's result with other settings or weights"
    else:
        return True
    raise PictureError(f"{job.target} is in the way, and is {whose}; --overwrite replaces it")
