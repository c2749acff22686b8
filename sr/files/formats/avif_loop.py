"""Read and set how many times an AVIF animation plays, which Pillow does not.

An edit list that is marked as repeating plays until its track's duration is up (ISO/IEC 23008-12, 9.6).
"""

import math

from sr.files.formats.boxes import VERSION_AND_FLAGS, find, find_all

# The bytes of a box's content that hold its duration, in version 0 of the box and in version 1.
_MOVIE_DURATION = (slice(16, 20), slice(24, 32))
_TRACK_DURATION = (slice(20, 24), slice(28, 36))
_EDIT_DURATION = (slice(8, 12), slice(8, 16))

_REPEATS = 1  # a flag of the edit list
_MOST_PLAYS = 65535  # "For ever" is stored as the longest duration, which comes to far more plays than this.


def read_play_count(data: bytes) -> int:
    """Return how many times the animation in a file plays. 0 is for ever."""
    track = find(data, b"moov", b"trak")
    edit_list = find(track, b"edts", b"elst")
    if not edit_list:
        return 0
    flags = int.from_bytes(edit_list[1:VERSION_AND_FLAGS])
    if not flags & _REPEATS:
        return 1
    one_play = int.from_bytes(_duration_field(edit_list, _EDIT_DURATION))
    all_plays = int.from_bytes(_duration_field(find(track, b"tkhd"), _TRACK_DURATION))
    plays = math.ceil(all_plays / max(one_play, 1))
    return plays if plays <= _MOST_PLAYS else 0


def set_play_count(data: memoryview, plays: int) -> None:
    """Change a file that plays for ever, as libavif writes it, in place so that it stops after so many plays."""
    edit_list = find(data, b"moov", b"trak", b"edts", b"elst")
    one_play = int.from_bytes(_duration_field(edit_list, _EDIT_DURATION))
    fields = [_duration_field(find(data, b"moov", b"mvhd"), _MOVIE_DURATION)]
    for track_header in find_all(data, b"moov", b"trak", b"tkhd"):
        fields.append(_duration_field(track_header, _TRACK_DURATION))
    for field in fields:
        field[:] = (one_play * plays).to_bytes(len(field))


def _duration_field(content: memoryview, places: tuple[slice, slice]) -> memoryview:
    """Return a view of the duration in a box's content, whose place depends on the box's version."""
    version = content[0]
    return content[places[version]]
