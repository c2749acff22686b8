"""How many times an AVIF animation plays, which Pillow neither reads nor writes.

An edit list that is marked as repeating plays until its track's duration is up (ISO/IEC 23008-12, 9.6).
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

# Where the duration lies in a box of version 0 and of version 1, counted from the version.
_DURATION_AT = {b"mvhd": (16, 24), b"tkhd": (20, 28), b"elst": (8, 8)}
_CONTAINERS = (b"moov", b"trak", b"edts")


def get(file: BinaryIO) -> int:
    """The number of plays; 0 is for ever."""
    boxes = {name: (repeats, duration) for name, repeats, duration, _ in _durations(file)}
    if b"elst" not in boxes:
        return 0
    (repeats, once), (_, total) = boxes[b"elst"], boxes[b"tkhd"]
    plays = -(-total // max(once, 1)) if repeats else 1
    return plays if plays < 2**16 else 0  # "for ever" is a duration of all ones


def put(file: BinaryIO, plays: int) -> None:
    """Make an animation that plays for ever, as libavif writes it, stop after so many plays."""
    boxes = list(_durations(file))
    once = next(duration for name, _, duration, _ in boxes if name == b"elst")
    for name, _, _, field in boxes:
        if name != b"elst":
            file.seek(field.start)
            file.write((once * plays).to_bytes(len(field)))


def _durations(file: BinaryIO) -> Iterator[tuple[bytes, bool, int, range]]:
    """Of each box that holds a duration: its name, its first flag, the duration, and the bytes where that lies."""
    file.seek(0)
    while len(head := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", head)
        if length < 8:  # the media data, which runs to the end or past 4 GB
            return
        if name in _CONTAINERS:
            continue
        start = file.tell()
        if name in _DURATION_AT:
            version, flag = struct.unpack("B2xB", file.read(4))
            at, width = file.seek(start + _DURATION_AT[name][version]), 8 if version else 4
            yield name, bool(flag & 1), int.from_bytes(file.read(width)), range(at, at + width)
        file.seek(start + length - 8)
