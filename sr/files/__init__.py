"""Read and write pictures with all that they carry, name results, and limit their size."""

from sr.files.formats import FORMATS, Format, format_named, format_of
from sr.files.limits import LOCAL, SPACE, Limits, check_result
from sr.files.metadata import Metadata, Origin
from sr.files.naming import Job, pictures_in, plan
from sr.files.picture import Picture
from sr.files.reading import Header, PictureLike, as_picture, origin_of, read, read_header

__all__ = [
    "FORMATS", "LOCAL", "SPACE", "Format", "Header", "Job", "Limits", "Metadata", "Origin", "Picture", "PictureLike",
    "as_picture", "check_result", "format_named", "format_of", "origin_of", "pictures_in", "plan",
    "read", "read_header",
]  # fmt: skip
