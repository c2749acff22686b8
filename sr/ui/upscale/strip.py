"""The Upscale tab's files. Every file that was added has a card until it is removed."""

import io
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

from sr.errors import PictureError, SettingError, shorten
from sr.files.naming import stem_of
from sr.ui import uploads
from sr.ui.site import Site
from sr.ui.store import GONE, safe_name
from sr.ui.upscale import runs
from sr.ui.visitors import Upload, Visitor

INTERRUPTED = "its upload was cut off; add it again"
LONGEST_ID = 64
ZIP_CHUNK = 2**20  # bytes


def card_for(visitor: Visitor, id: str, name: str) -> Upload:
    """Return the upload that has the card `id`, and make both if it is new. The page chooses the ids."""
    if id not in visitor.uploads:
        if len(id) > LONGEST_ID:
            raise SettingError("that is not the id of a card")
        uploads.check_count(visitor)
        taken = {upload.stem.casefold() for upload in visitor.uploads.values()}
        stem = stem_of(Path(name))
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        visitor.uploads[id] = Upload(name, stem=next(each for each in stems if each.casefold() not in taken))
        visitor.strip.append(id)
    return visitor.uploads[id]


def note_arriving(visitor: Visitor, files: list[Any]) -> None:
    """Give a card to each file that the page has still to send. One that it no longer lists was lost in a reload."""
    listed = set()
    for file in files:
        if isinstance(file, dict):
            id = str(file.get("id"))
            listed.add(id)
            upload = card_for(visitor, id, safe_name(str(file.get("name"))))
            if file.get("failure") and upload.is_arriving:
                upload.failure = shorten(str(file["failure"]), 200)
    for id in visitor.strip:
        upload = visitor.uploads[id]
        is_being_received = upload.size > 0
        if upload.is_arriving and id not in listed and not is_being_received:
            upload.failure = INTERRUPTED


def remove(site: Site, visitor: Visitor, ids: list[str]) -> None:
    """Delete files and their results. A run that still has others to do goes on with them."""
    for id in set(ids) & set(visitor.strip):
        visitor.strip.remove(id)
        uploads.discard(visitor.uploads.pop(id))
    run = visitor.run
    if run and ids and not any(upload.path for upload in run.pending):
        runs.cancel(site, visitor)
    if not visitor.strip:
        visitor.run = None


def describe(visitor: Visitor) -> dict[str, Any]:
    """Describe the files and the run for the browser."""
    for upload in list(visitor.uploads.values()):
        if upload.path and not upload.path.exists():
            uploads.discard(upload, GONE)
    run = visitor.run
    is_over = run is None or run.is_over  # read first, so that the cards are at least as new as the report
    description: dict[str, Any] = {
        "files": [_describe_card(id, visitor.uploads[id], run) for id in visitor.strip],
        "uploads": [id for id, upload in visitor.uploads.items() if upload.path],
        "run": None,
        "report": None,
    }
    if run and is_over:
        description["report"] = {"text": _report(visitor, run), "settings": run.settings}
    elif run:
        description["run"] = {
            "settings": run.settings,
            "done": run.progress and run.progress.done,
            "stage": _stage(run),
            "wantsContext": run.wants_context,
        }
    return description


def _stage(run: runs.BatchRun) -> str:
    pending = [upload for upload in run.pending if upload.path]
    if run.stopped_because:
        return "Stopping…"
    if run.progress is None:
        return "Waiting for other visitors' runs…"
    if len(pending) > 1:
        return f"Upscaling {pending[0].name}, then {len(pending) - 1} more"
    return f"Upscaling {pending[0].name}" if pending else "Finishing…"


def _describe_card(id: str, upload: Upload, run: runs.BatchRun | None) -> dict[str, Any]:
    card: dict[str, Any] = {
        "id": id,
        "name": upload.name,
        "size": upload.header and upload.header.size,
        "status": "arriving" if upload.is_arriving else "",
        "unusable": upload.failure,
        "failure": None,
        "result": None,
    }
    if run and upload in run.pending:
        if run.is_over:
            card["status"] = "stopped"
        else:
            card["status"] = "working" if run.progress and run.pending[:1] == [upload] else "waiting"
    elif run and upload in run.failures:
        card["failure"] = {"text": run.failures.get(upload, ""), "settings": run.settings}
    if result := upload.result:
        card["result"] = {
            "id": result.id,
            "name": result.path.name,
            "settings": result.settings,
            "label": str(result.description),
            "notes": result.notes,
        }
    return card


def _report(visitor: Visitor, run: runs.BatchRun) -> str:
    """Sum up the whole strip, though the last press may have had only some of it left to do."""
    cards = [visitor.uploads[id] for id in visitor.strip]
    results = [upload.result for upload in cards if upload.result and runs.has_result(upload, run.settings)]
    text = f"{len(results)} of {len(cards)} done"
    labels = {str(result.description) for result in results}
    if len(labels) == 1:
        text += f", {labels.pop()}"
    sentences = [f"{text}, in {run.seconds:.1f} s." if run.seconds else f"{text}."]
    if run.stopped_because and any(upload.path for upload in run.pending):
        sentences.insert(0, f"Stopped, because {run.stopped_because}.")
    return " ".join([*sentences, *dict.fromkeys(run.remarks)])


def result_paths(visitor: Visitor, ids: list[str]) -> list[Path]:
    paths = []
    for id in dict.fromkeys(ids):
        result = visitor.upload(id).result
        if result is None:
            raise PictureError("that picture has no result; press Upscale")
        paths.append(visitor.store.use(result.path))
    if not paths:
        raise PictureError("there is no result to download")
    return paths


class _Outlet(io.RawIOBase):
    """A stream that cannot seek, and holds what is written to it until that is taken."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        chunks, self.chunks = self.chunks, []
        return b"".join(chunks)


def zipped(paths: list[Path]) -> Iterator[bytes]:
    """Yield an uncompressed zip of the files piece by piece, so that it takes neither disk nor memory."""
    outlet = _Outlet()
    with ZipFile(outlet, "w") as archive:
        for path in paths:
            with path.open("rb") as source, archive.open(ZipInfo.from_file(path, path.name), "w") as entry:
                while chunk := source.read(ZIP_CHUNK):
                    entry.write(chunk)
                    yield outlet.take()
    yield outlet.take()
