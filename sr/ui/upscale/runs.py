"""Runs of the Upscale tab. They go on in the server's queue, so that they outlast a reload or a lost connection."""

import queue
import shutil
import threading
import time
import traceback
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from sr.errors import SettingError, SRError
from sr.files import Header, Job, format_of
from sr.inference.jobs import Outcome
from sr.inference.progress import Progress
from sr.ui import gpu, uploads
from sr.ui.site import Site
from sr.ui.state import State
from sr.ui.store import FULL, GONE
from sr.ui.upscale.request import UpscaleRequest
from sr.ui.visitors import FileResult, Upload, Visitor

ABANDONED_AFTER = 30 * 60  # seconds without a word from the visitor, after which nobody is waiting any more
CONTEXT_WAIT = 10  # seconds for the page to send what ZeroGPU needs
CANCELLED = "you cancelled it"
ABANDONED = f"this tab was not heard from for {ABANDONED_AFTER // 60} minutes"


@dataclass(eq=False)
class BatchRun:
    site: Site
    visitor: Visitor
    request: UpscaleRequest
    settings: dict[str, Any]  # the keys of the state that it came from
    pending: list[Upload]  # the first is being worked on, once the run has its turn
    progress: Progress | None = None  # None until then
    failures: dict[Upload, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    stopped_because: str = ""
    is_over: bool = False
    wants_context: bool = False
    seconds: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)  # for `pending` and `is_over`

    def add(self, more: list[Upload]) -> bool:
        """Add files to a run that is still going, and tell whether it was."""
        with self.lock:
            if self.is_over or self.stopped_because:
                return False
            self.pending = [*self.pending, *more]
            return True

    def execute(self) -> None:
        """Do all that is pending, and whatever is added meanwhile."""
        started = time.monotonic()
        self.progress = Progress(0)
        while batch := self._next_batch():
            try:
                self._do_batch(batch)
            except Exception as error:  # whatever it is, no file may wait for ever
                if not isinstance(error, SRError):
                    traceback.print_exc()
                cause = str(error) if isinstance(error, SRError) else "something went wrong on the server"
                for upload in self.pending:
                    self._settle(upload, self.site.without_paths(cause))
            self.seconds = time.monotonic() - started

    def _next_batch(self) -> list[Upload]:
        with self.lock:
            self.pending = [upload for upload in self.pending if upload.path]
            self.is_over = self._should_stop() or not self.pending
            return [] if self.is_over else self.pending

    def _should_stop(self) -> bool:
        if not self.stopped_because and time.monotonic() > self.visitor.last_seen + ABANDONED_AFTER:
            self.stopped_because = ABANDONED
        return bool(self.stopped_because)

    def _do_batch(self, batch: list[Upload]) -> None:
        if not self._check_room():
            return
        jobs, headers = {}, []
        for upload in batch:
            path, header = upload.path, upload.header
            if path and header:
                jobs[Job(path, path.parent / uuid4().hex / self._result_name(upload, header))] = upload
                headers.append(header)
        booking = self.request.seconds_to_book(headers)
        context = self._borrow_context() if booking else copy_context()
        if context is None:
            self.remarks.append(gpu.NO_GPU)
            booking, context = 0, copy_context()
        context.run(self._follow, jobs, booking)

    def _borrow_context(self) -> Context | None:
        """Ask the page for a context now that the run has its turn, because the token in one soon expires."""
        with suppress(queue.Empty):
            self.visitor.contexts.get_nowait()
        self.wants_context = True
        try:
            return self.visitor.contexts.get(timeout=CONTEXT_WAIT)
        except queue.Empty:
            return None
        finally:
            self.wants_context = False

    def _result_name(self, upload: Upload, header: Header) -> str:
        format = self.request.format_for(header)
        own_suffix = upload.name[upload.name.rfind(".") :]
        suffix = own_suffix if format_of(upload.name) == format else format.suffix
        return f"{upload.stem}-{self.request.options.name_ending}{suffix}"

    def _follow(self, jobs: dict[Job, Upload], booking: int) -> None:
        limits = self.site.limits.files
        kept_at = 0.0
        for event in gpu.upscale_batch(list(jobs), self.request.options, limits, booking, self._should_stop):
            if isinstance(event, Outcome):
                self._record(jobs[event.job], event)
                self._check_room()
                if time.monotonic() > kept_at + 1:  # not after every small file, since it touches them all
                    self.visitor.keep_files()
                    kept_at = time.monotonic()
            else:
                self.progress = event
                if event.remark:
                    self.remarks.append(event.remark)

    def _record(self, upload: Upload, outcome: Outcome) -> None:
        target = outcome.job.target
        if upload.path is None:  # it was removed meanwhile, and writing its result made its folder again
            shutil.rmtree(outcome.job.source.parent, ignore_errors=True)
            self._settle(upload)
        elif outcome.status == "failed":
            self._settle(upload, uploads.plain_cause(upload.name, outcome.notes[0]) if upload.path.exists() else GONE)
        else:
            earlier = upload.result
            size = target.stat().st_size
            self.site.store.count(size)
            upload.result = FileResult(uuid4().hex, target, size, self.settings, outcome.description, outcome.notes)
            if earlier:
                shutil.rmtree(earlier.path.parent, ignore_errors=True)
            self._settle(upload)

    def _settle(self, upload: Upload, failure: str = "") -> None:
        with self.lock:
            self.pending = [other for other in self.pending if other is not upload]
            self.failures = {other: cause for other, cause in self.failures.items() if other is not upload}
            if failure:
                self.failures = self.failures | {upload: failure}

    def _check_room(self) -> bool:
        """Stop the run if it has more to do and the disk space is used up."""
        if self.pending and self.visitor.bytes_on_disk > self.site.limits.visitor_bytes:
            self.stopped_because = uploads.visitor_is_full(self.site)
        elif self.pending and not self.site.store.has_room():
            self.stopped_because = FULL
        return not self.stopped_because


def start(state: State) -> str:
    """Upscale every file that has no such result yet. Return the answer to the press, unless the strip shows it."""
    site, visitor = state.site, state.visitor
    request = UpscaleRequest.from_state(state)
    settings = dict(state.read)
    readable = [visitor.uploads[id] for id in visitor.strip if visitor.uploads[id].path]
    if not readable:
        raise SettingError("add a picture that can be read first")
    wanted = [upload for upload in readable if not has_result(upload, settings)]

    run = visitor.run
    is_running = run is not None and not run.is_over and not run.stopped_because
    if run and is_running and run.settings == settings:
        more = [upload for upload in wanted if upload not in run.pending]
        if not more:
            return "These pictures are being upscaled with these settings."
        if run.add(more):
            return "Queued after the pictures that are running."
    if not wanted:
        cancel(site, visitor)
        return "These results are ready to download."
    new_run = BatchRun(site, visitor, request, settings, wanted)
    site.queue.submit(new_run.execute)  # If the queue is full, this refuses, and the old run goes on.
    cancel(site, visitor)
    visitor.run = new_run
    return "The run was replaced by one with these settings." if is_running else ""


def has_result(upload: Upload, settings: dict[str, Any]) -> bool:
    return upload.result is not None and upload.result.settings == settings and upload.result.path.exists()


def cancel(site: Site, visitor: Visitor) -> None:
    """Stop the visitor's run at its next step. A file that is being written is still kept."""
    run = visitor.run
    if run and not run.is_over:
        run.stopped_because = run.stopped_because or CANCELLED
        if site.queue.withdraw(run.execute):
            run.is_over = True
