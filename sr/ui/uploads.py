"""Taking a visitor's file into the store, within the limits."""

import shutil
from collections.abc import AsyncIterator
from pathlib import Path

import anyio

from sr.errors import PictureError
from sr.files import Header, read_header
from sr.files.limits import check_pixels
from sr.ui.limits import MOST_UPLOADS
from sr.ui.site import Site
from sr.ui.visitors import Upload, Visitor


def check_count(visitor: Visitor) -> None:
    if len(visitor.uploads) >= MOST_UPLOADS:
        raise PictureError(f"one tab may hold {MOST_UPLOADS:,} pictures; remove some, or open a new tab")


def visitor_is_full(site: Site) -> str:
    return f"your uploads and results may take up {site.limits.visitor_bytes / 1e9:g} GB; remove some"


async def receive(site: Site, visitor: Visitor, upload: Upload, length: int, chunks: AsyncIterator[bytes]) -> None:
    """Save a file of `length` bytes, and read its header. One that cannot be used is not kept."""
    limits = site.limits
    if length > limits.files.upload_bytes:
        raise PictureError(f"larger than the limit of {limits.files.upload_bytes / 1e6:g} MB")
    if visitor.bytes_on_disk + length > limits.visitor_bytes:
        raise PictureError(visitor_is_full(site))
    upload.size = length  # it counts from now on, so that several uploads at once cannot pass the limit together
    folder = site.store.new_folder()
    try:
        await anyio.to_thread.run_sync(site.store.reserve, length, folder)
        try:
            upload.header = await _save(site, folder / upload.name, chunks)
            upload.path = folder / upload.name
        finally:
            site.store.release(length, folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        upload.size = 0
        raise


async def _save(site: Site, path: Path, chunks: AsyncIterator[bytes]) -> Header:
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in chunks:
            await file.write(chunk)
    header = await anyio.to_thread.run_sync(read_header, path)
    check_pixels(f"{path.name}: too large: it has", header.sizes, site.limits.files.result_pixels)
    return header


def discard(upload: Upload, failure: str = "") -> None:
    """Delete an upload's file and its result. With a `failure`, its card goes on to say why."""
    if upload.path:
        shutil.rmtree(upload.path.parent, ignore_errors=True)
    upload.path = upload.header = upload.result = None
    upload.size = 0
    upload.failure = plain_cause(upload.name, failure)


def plain_cause(name: str, message: str) -> str:
    """Turn an error about a file into the words for its card."""
    cause = message.removeprefix(f"{name}: ")
    return "the file ends too early; copy or download it again" if cause == "truncated" else cause
