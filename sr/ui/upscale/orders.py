"""Runs of the Upscale tab. Each goes on in a thread of its own, so that it outlasts a reload or a lost connection."""

import shutil
import threading
import time
import traceback
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZipFile

from sr.errors import PictureError, SettingError, SRError
from sr.files import Job, plan
from sr.inference.jobs import Outcome
from sr.inference.progress import Progress
from sr.ui import gpu
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.store import GONE
from sr.ui.upscale.settings import Wish, wish_of
from sr.ui.visitors import Result, Upload, Visitor

ABANDONED_AFTER = 300  # seconds without a word from the visitor, after which nobody is waiting any more


@dataclass(eq=False)
class Order:
    wish: Wish
    settings: dict[str, Any]  # the keys of the state that it came from
    jobs: dict[Job, Upload]
    pending: list[Upload]  # the first is being worked on, once the order has its turn
    progress: Progress | None = None  # None until then
    failures: dict[Upload, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    cancelled: bool = False
    seconds: float = 0.0

    @property
    def active(self) -> bool:
        return bool(self.pending) and not self.cancelled

    def run(self, site: Site, visitor: Visitor) -> None:
        try:
            booking = gpu.booking_for(self.wish.cpu_seconds([u.header for u in self.pending if u.header]))
            lent = booking and visitor.has_context.wait(10) and visitor.context
            visitor.has_context.clear()  # each press lends its own
            with gpu.ONE_AT_A_TIME:
                lent.copy().run(self._work, site, visitor, booking) if lent else self._work(site, visitor, 0)
        except Exception as error:  # whatever it is, no file may wait for ever
            if not isinstance(error, SRError):
                traceback.print_exc()
            cause = str(error) if isinstance(error, SRError) else "something went wrong on the server"
            self.failures |= dict.fromkeys(self.pending, cause)
            self.pending = []

    def _work(self, site: Site, visitor: Visitor, booking: int) -> None:
        if self.cancelled:
            return
        started, self.progress = time.monotonic(), Progress(0)
        with closing(gpu.upscale_batch(list(self.jobs), self.wish.choice.options, site.limits, booking)) as events:
            for event in events:
                self.seconds = time.monotonic() - started
                if isinstance(event, Outcome):
                    self._record(event)
                else:
                    self.progress, self.remarks = event, self.remarks + [event.remark] * bool(event.remark)
                self.cancelled |= time.monotonic() > visitor.seen + ABANDONED_AFTER
                if self.cancelled:
                    return

    def _record(self, outcome: Outcome) -> None:
        upload = self.jobs[outcome.job]
        if outcome.status == "failed":
            self.failures[upload] = _in_plain_words(outcome.notes[0]) if upload.path.exists() else GONE
        else:
            upload.result = Result(uuid4().hex, outcome.job.target, self.settings, self.wish.label, outcome.notes)
        self.pending = [other for other in self.pending if other is not upload]


def start(state: State) -> str:
    """Upscale every file that has no such result yet. Returns the answer to the press, unless the strip shows it."""
    visitor, wish = state.visitor, wish_of(state)
    uploads = [upload for upload in map(visitor.upload, visitor.strip) if upload.header]
    if not uploads:
        raise SettingError("add a picture that can be read first")
    running = [order for order in visitor.orders if order.active]
    same = [order for order in running if order.wish == wish]
    if len(same) < len(running):
        cancel(visitor)
    busy = {upload for order in same for upload in order.pending}
    done = {u for u in uploads if u.result and u.result.settings == state.read and u.result.path.exists()}
    if not (wanted := {upload.path: upload for upload in uploads if upload not in busy | done}):
        return (
            "These pictures are being upscaled with these settings." if busy else "These results are ready to download."
        )
    # Planned together, so that two uploads of one name never give two results of one name.
    jobs = plan(
        [u.path for u in uploads],
        state.site.store.new_folder(),
        tag=wish.choice.options.tag,
        format=wish.format,
        always_tag=True,
    )
    order = Order(
        wish, dict(state.read), {job: wanted[job.source] for job in jobs if job.source in wanted}, list(wanted.values())
    )
    visitor.orders = [*same, order]
    threading.Thread(target=order.run, args=(state.site, visitor), daemon=True).start()
    if running:
        return (
            "Queued after the pictures that are running."
            if same
            else "The run was replaced by one with these settings."
        )
    return ""


def cancel(visitor: Visitor) -> None:
    for order in visitor.orders:
        order.cancelled |= order.active


def remove(visitor: Visitor, ids: list[str]) -> None:
    """A run that still has such a file to do finds it gone, and goes on with the rest."""
    for id in set(ids) & set(visitor.strip):
        visitor.strip.remove(id)
        upload = visitor.uploads.pop(id)
        shutil.rmtree(upload.path.parent, ignore_errors=True)
        if upload.result:
            upload.result.path.unlink(missing_ok=True)
    left = set(visitor.uploads.values())
    for order in visitor.orders:
        order.cancelled |= order.active and not left.intersection(order.pending)
    visitor.orders = visitor.orders if visitor.strip else []


def described(visitor: Visitor) -> dict[str, Any]:
    """The strip and the run, for the browser."""
    active = [order for order in visitor.orders if order.active]
    for order in active:  # a long run's files must outlive it
        visitor.store.keep(path for job in order.jobs for path in (job.source, job.target))
    now = next((order for order in active if order.progress), None)
    return {
        "files": [_file(id, visitor.uploads[id], visitor.orders) for id in visitor.strip],
        "run": active
        and {
            "settings": active[0].settings,
            "done": now and now.progress and now.progress.done,
            "stage": now and now.progress and now.progress.stage,
        },
        "report": None if active or not visitor.orders else _report(visitor),
    }


def _file(id: str, upload: Upload, orders: list[Order]) -> dict[str, Any]:
    order = next((order for order in reversed(orders) if upload in order.pending or upload in order.failures), None)
    failure = upload.failure or ("" if upload.path.exists() else GONE)
    result = upload.result if upload.result and upload.result.path.exists() else None
    status = ""
    if order and upload in order.pending:
        working = order.progress and order.pending[:1] == [upload]
        status = "cancelled" if order.cancelled else "working" if working else "waiting"
    return {
        "id": id,
        "name": upload.path.name,
        "size": upload.header and upload.header.size,
        "status": status,
        "unreadable": _in_plain_words(failure.removeprefix(f"{upload.path.name}: ")),
        "failure": order and upload in order.failures and {"text": order.failures[upload], "settings": order.settings},
        "result": result and vars(result) | {"path": None, "name": result.path.name},
    }


def _in_plain_words(cause: str) -> str:
    return "the file ends too early; copy or download it again" if cause == "truncated" else cause


def _report(visitor: Visitor) -> dict[str, Any]:
    """Of the whole strip, though the last press may have had only some of it left to do."""
    orders, uploads = visitor.orders, [visitor.uploads[id] for id in visitor.strip]
    settings, seconds = orders[-1].settings, sum(order.seconds for order in orders)
    done = sum(bool(upload.result and upload.result.settings == settings) for upload in uploads)
    failed = [u.path.name for u in uploads if u.failure or any(u in order.failures for order in orders)]
    cancelled = any(upload in order.pending for order in orders for upload in uploads)
    text = f"{'Cancelled: ' * cancelled}{done} of {len(uploads)} done, {orders[-1].wish.label}, in {seconds:.1f} s."
    text += f" {len(failed)} failed: {', '.join(failed[:4])}{', …' if failed[4:] else '.'}" * bool(failed)
    remarks = dict.fromkeys(remark for order in orders for remark in order.remarks)
    return {"text": " ".join([text, *remarks]), "settings": settings}


def download(visitor: Visitor, ids: list[str]) -> Path:
    """One result, or a new zip of several."""
    results = [visitor.upload(id).result for id in dict.fromkeys(ids)]
    if not results or not all(result and result.path.exists() for result in results):
        raise PictureError(
            "that result is no longer here, since results are deleted after an hour; press Upscale again"
        )
    paths = [visitor.store.use(result.path) for result in results if result]
    if len(paths) == 1:
        return paths[0]
    names = set[str]()
    with ZipFile(target := paths[0].parent / f"{uuid4().hex}.zip", "w") as archive:  # uncompressed
        for path in paths:
            name = path.name if path.name not in names else f"{path.stem}-{len(names) + 1}{path.suffix}"
            archive.write(path, name)
            names.add(name)
    return target
