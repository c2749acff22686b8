"""Reading and writing pictures with all that they carry, naming results, and the limits on their size."""

from sr.files.atomic import whole_file
from sr.files.formats import FORMATS, PICTURE_SUFFIXES, Format, format_named, format_of
from sr.files.limits import LOCAL, SPACE, Limits, check_result
from sr.files.metadata import Metadata
from sr.files.picture import Picture
from sr.files.planning import Job, originals_in, pictures_in, plan
from sr.files.reading import Header, PictureLike, as_picture, is_result, read, read_header
from sr.files.writing import write

__all__ = [
    "FORMATS",
    "LOCAL",
    "PICTURE_SUFFIXES",
    "SPACE",
    "Format",
    "Header",
    "Job",
    "Limits",
    "Metadata",
    "Picture",
    "PictureLike",
    "as_picture",
    "check_result",
    "format_named",
    "format_of",
    "is_result",
    "originals_in",
    "pictures_in",
    "plan",
    "read",
    "read_header",
    "whole_file",
    "write",
]
