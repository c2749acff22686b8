"""Where a result came from, and what that means for a file that lies in its way."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sr.errors import PictureError
from sr.files import Job, Origin, Picture, origin_of
from sr.fingerprints import file_fingerprint, fingerprint


def source_fingerprint(source: Path | Picture) -> str:
    """Of the bytes of a file whose header has been read, or of a picture's pixels."""
    if isinstance(source, Picture):
        return fingerprint(*(part for f in source.frames for part in (str(f.shape), np.ascontiguousarray(f).data)))
    try:
        return file_fingerprint(source)
    except OSError as error:
        raise PictureError(f"{source.name}: {error.strerror}") from error


def is_done(job: Job, its_origin: Callable[[], Origin | None], overwrite: bool) -> bool:
    """Whether the job's result is there already. Raises if another file is, which may not be replaced."""
    if not os.path.lexists(job.target):
        return False
    wanted, found = its_origin(), origin_of(job.target)
    if overwrite and (found or job.named):
        return False
    if found is None:
        remedy = "--overwrite replaces it" if job.named else "move it, or choose another folder"
        raise PictureError(f"{job.target} is in the way, and is not a result of SR Lab's; {remedy}")
    if wanted and found[:3] == wanted[:3]:
        return True
    if not (found.source and wanted):
        whose = "a result that does not say where it came from"
    else:
        whose = (
            "this source's result with other settings" if found.source == wanted.source else "another source's result"
        )
    raise PictureError(f"{job.target} is in the way, and is {whose}; --overwrite replaces it")
