"""Call libjxl directly, for the three things that the old imagecodecs does not pass on.

These are a file's ICC profile, a lossy picture in colours of our choice, and 16 bits that are marked as sRGB. The
copy of libjxl is the one that imagecodecs has loaded. This module can go when Python 3.11 does.
"""

import ctypes
import importlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_uint8, c_uint32, c_void_p
from functools import cache

import numpy as np

from sr.files.formats.jxl_header import Header
from sr.files.pixels import bit_depth, colour_of, has_alpha, is_grey, size_of

# The structures and constants here are those of libjxl's C headers from version 0.9 until before 1.0.
_VERSIONS = range(9_000, 1_000_000)

_SUCCESS = 0
_ENCODER_NEEDS_MORE_OUTPUT = 2
_DECODER_NEEDS_BUFFER = 5
_COLOUR_ENCODING_EVENT = 0x100
_FULL_IMAGE_EVENT = 0x1000
_ORIGINAL_PROFILE = 0
_EFFORT_SETTING = 0
_DATA_TYPES = {8: 2, 16: 3}  # by the bits of an unsigned integer

_OUTPUT_CHUNK_BYTES = 2**20


class _PixelFormat(ctypes.Structure):
    _fields_ = (("num_channels", c_uint32), ("data_type", c_int), ("endianness", c_int), ("align", c_size_t))


class _ColorEncoding(ctypes.Structure):
    _fields_ = (
        ("color_space", c_int),
        ("white_point", c_int),
        ("white_point_xy", c_double * 2),
        ("primaries", c_int),
        ("primaries_xy", c_double * 6),
        ("transfer_function", c_int),
        ("gamma", c_double),
        ("rendering_intent", c_int),
    )


class _BasicInfo(ctypes.Structure):
    _fields_ = (
        ("have_container", c_int),
        ("xsize", c_uint32),
        ("ysize", c_uint32),
        ("bits_per_sample", c_uint32),
        ("exponent_bits_per_sample", c_uint32),
        ("intensity_target", c_float),
        ("min_nits", c_float),
        ("relative_to_max_display", c_int),
        ("linear_below", c_float),
        ("uses_original_profile", c_int),
        ("have_preview", c_int),
        ("have_animation", c_int),
        ("orientation", c_int),
        ("num_color_channels", c_uint32),
        ("num_extra_channels", c_uint32),
        ("alpha_bits", c_uint32),
        ("alpha_exponent_bits", c_uint32),
        ("alpha_premultiplied", c_int),
        ("later_fields", c_uint8 * 512),  # We use none of them, and this is more room than they take.
    )


def is_available() -> bool:
    """Tell whether libjxl can be called. It cannot where imagecodecs links it statically, as on Windows."""
    try:
        return _library().JxlDecoderVersion() in _VERSIONS
    except (ImportError, OSError, AttributeError):
        return False


def read_profile(data: bytes) -> bytes:
    """Return the ICC profile that a file embeds."""
    library = _library()
    with _decoder(data, _COLOUR_ENCODING_EVENT) as decoder:
        _check(library.JxlDecoderProcessInput(decoder), _COLOUR_ENCODING_EVENT)
        length = c_size_t()
        _check(library.JxlDecoderGetICCProfileSize(decoder, _ORIGINAL_PROFILE, byref(length)))
        profile = ctypes.create_string_buffer(length.value)
        _check(library.JxlDecoderGetColorAsICCProfile(decoder, _ORIGINAL_PROFILE, profile, length))
    return profile.raw


def decode_lossy(data: bytes, header: Header, primaries: int) -> np.ndarray:
    """Decode a lossy file to these primaries with sRGB's curve. The frame is as it is stored, in its type's range."""
    library = _library()
    width, height = header.size
    channels = 1 if header.grey else 3
    if header.has_alpha:
        channels += 1
    frame = np.empty((height, width, channels), np.uint8 if header.bits <= 8 else np.uint16)
    colours = _srgb_encoding(header.grey)
    colours.primaries = primaries

    with _decoder(data, _COLOUR_ENCODING_EVENT | _FULL_IMAGE_EVENT) as decoder:
        _check(library.JxlDecoderProcessInput(decoder), _COLOUR_ENCODING_EVENT)
        _check(library.JxlDecoderSetPreferredColorProfile(decoder, byref(colours)))
        _check(library.JxlDecoderProcessInput(decoder), _DECODER_NEEDS_BUFFER)
        _check(library.JxlDecoderSetImageOutBuffer(decoder, *_describe_buffer(frame)))
        _check(library.JxlDecoderProcessInput(decoder), _FULL_IMAGE_EVENT)
    return frame


def encode_lossless(frame: np.ndarray, effort: int) -> bytes:
    """Encode a frame without loss, marked as sRGB, in a container to which further boxes can be added."""
    library = _library()
    frame = np.ascontiguousarray(frame)
    with ExitStack() as cleanup:
        threads = _checked_pointer(library.JxlThreadParallelRunnerCreate(None, c_size_t(os.cpu_count() or 1)))
        cleanup.callback(library.JxlThreadParallelRunnerDestroy, threads)
        encoder = _checked_pointer(library.JxlEncoderCreate(None))
        cleanup.callback(library.JxlEncoderDestroy, encoder)

        _check(library.JxlEncoderSetParallelRunner(encoder, library.JxlThreadParallelRunner, threads))
        _check(library.JxlEncoderUseContainer(encoder, True))
        _check(library.JxlEncoderSetBasicInfo(encoder, byref(_basic_info(frame))))
        _check(library.JxlEncoderSetColorEncoding(encoder, byref(_srgb_encoding(is_grey(frame)))))
        settings = _checked_pointer(library.JxlEncoderFrameSettingsCreate(encoder, None))
        _check(library.JxlEncoderSetFrameLossless(settings, True))
        _check(library.JxlEncoderFrameSettingsSetOption(settings, _EFFORT_SETTING, ctypes.c_int64(effort)))
        _check(library.JxlEncoderAddImageFrame(settings, *_describe_buffer(frame)))
        library.JxlEncoderCloseInput(encoder)
        return b"".join(_output_chunks(encoder))


@cache
def _library() -> ctypes.CDLL:
    """Open imagecodecs' extension module. The system then finds symbols in the libraries that it depends on too."""
    library = ctypes.CDLL(importlib.import_module("imagecodecs._jpegxl").__file__)
    library.JxlDecoderCreate.restype = c_void_p
    library.JxlEncoderCreate.restype = c_void_p
    library.JxlEncoderFrameSettingsCreate.restype = c_void_p
    library.JxlThreadParallelRunnerCreate.restype = c_void_p
    return library


@contextmanager
def _decoder(data: bytes, events: int) -> Iterator[c_void_p]:
    """Yield a decoder for a whole file, which stops at each of the `events` and does not turn the picture."""
    library = _library()
    decoder = _checked_pointer(library.JxlDecoderCreate(None))
    try:
        _check(library.JxlDecoderSubscribeEvents(decoder, events))
        _check(library.JxlDecoderSetKeepOrientation(decoder, True))
        _check(library.JxlDecoderSetInput(decoder, data, c_size_t(len(data))))
        library.JxlDecoderCloseInput(decoder)
        yield decoder
    finally:
        library.JxlDecoderDestroy(decoder)


def _output_chunks(encoder: c_void_p) -> Iterator[bytes]:
    """Run the encoder, and yield its output piece by piece."""
    buffer = ctypes.create_string_buffer(_OUTPUT_CHUNK_BYTES)
    status = _ENCODER_NEEDS_MORE_OUTPUT
    while status == _ENCODER_NEEDS_MORE_OUTPUT:
        position = c_void_p(ctypes.addressof(buffer))
        room = c_size_t(len(buffer))
        status = _library().JxlEncoderProcessOutput(encoder, byref(position), byref(room))
        yield ctypes.string_at(buffer, len(buffer) - room.value)
    _check(status)


def _basic_info(frame: np.ndarray) -> _BasicInfo:
    """Describe a frame that is to be encoded without loss."""
    info = _BasicInfo()
    _library().JxlEncoderInitBasicInfo(byref(info))
    info.xsize, info.ysize = size_of(frame)
    info.bits_per_sample = bit_depth(frame)
    info.num_color_channels = colour_of(frame).shape[2]
    info.uses_original_profile = True
    if has_alpha(frame):
        info.num_extra_channels = 1
        info.alpha_bits = bit_depth(frame)
    return info


def _srgb_encoding(grey: bool) -> _ColorEncoding:
    encoding = _ColorEncoding()
    _library().JxlColorEncodingSetToSRGB(byref(encoding), grey)
    return encoding


def _describe_buffer(frame: np.ndarray) -> tuple[object, c_void_p, c_size_t]:
    """Return the three arguments by which libjxl takes a contiguous frame: its format, address and length."""
    pixel_format = _PixelFormat(num_channels=frame.shape[2], data_type=_DATA_TYPES[bit_depth(frame)])
    return byref(pixel_format), c_void_p(frame.ctypes.data), c_size_t(frame.nbytes)


def _checked_pointer(address: int | None) -> c_void_p:
    """Wrap the address of a new object, which ctypes would otherwise cut to 32 bits when it is passed back."""
    if address is None:
        raise MemoryError
    return c_void_p(address)


def _check(status: int, expected: int = _SUCCESS) -> None:
    if status != expected:
        raise RuntimeError(f"libjxl failed with status {status}")
