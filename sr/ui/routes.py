"""How the widgets reach the server. Every call needs the login, if any, and the secret of the visitor's tab."""

import json
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import anyio
import numpy as np
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from sr.errors import PictureError, SettingError, SRError
from sr.files import Picture, read_header
from sr.files.limits import check_pixels
from sr.ui.lab.experiment import subject_line
from sr.ui.page import Page
from sr.ui.upscale import orders
from sr.ui.visitors import MOST_UPLOADS, Upload, Visitor, Visitors
from sr.views.drawing import FORMATS, drawn
from sr.views.figure import Figure

T = TypeVar("T")
WORKERS, QUEUE_LENGTH = 4, 64  # for short work; more visitors than that waiting are refused
LONGEST_MESSAGE = 2**20  # bytes
PRIVATE = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


class Widgets(StaticFiles):
    async def get_response(self, path: str, scope: Any) -> Response:
        if not (kind := {".js": "text/javascript", ".css": "text/css"}.get(Path(path).suffix)):
            return PlainTextResponse("Not found", 404)
        response = await super().get_response(path, scope)
        # The type that Windows' registry gives for a script is often one that browsers refuse.
        response.headers.update({"Content-Type": f"{kind}; charset=utf-8", "Cache-Control": "no-cache"})
        return response


class Routes:
    def __init__(self, page: Page, visitors: Visitors) -> None:
        self.page, self.visitors, self.workers = page, visitors, anyio.CapacityLimiter(WORKERS)

    def all(self) -> list[BaseRoute]:
        calls = self.site, self.draw, self.values, self.figure, self.upload, self.visit, self.start, self.result
        routes = [Route(f"/sr/{call.__name__}", partial(self.guarded, call), methods=["POST"]) for call in calls]
        return [*routes, Mount("/sr/widgets", Widgets(directory=Path(__file__).parent / "widgets"))]

    async def guarded(self, call: Callable[[Request, Visitor], Awaitable[Response]], request: Request) -> Response:
        if not await request.app.is_authenticated(request):
            return PlainTextResponse("your login has ended; reload the page, and log in again", 401)
        if not 32 <= len(secret := request.headers.get("sr-visitor", "")) <= 64:
            return PlainTextResponse("the page is out of date; reload it", 400)
        if self.workers.statistics().tasks_waiting > QUEUE_LENGTH:
            return PlainTextResponse("the server is too busy", 503)
        try:
            response = await call(request, self.visitors.get(await request.app.get_current_user(request), secret))
        except (SRError, ClientDisconnect) as error:
            return PlainTextResponse(str(error), 422)
        response.headers.update(PRIVATE)
        return response

    async def short_work(self, visitor: Visitor, work: Callable[..., T], *arguments: Any) -> T:
        async with visitor.turn:
            return await anyio.to_thread.run_sync(work, *arguments, limiter=self.workers)

    async def site(self, request: Request, visitor: Visitor) -> Response:
        return JSONResponse(self.page.described())

    async def draw(self, request: Request, visitor: Visitor) -> Response:
        """Panels as lines of JSON. Starlette stops taking them when the browser hangs up, and so the work stops."""
        asked = await _message(request, state=dict, panels=list)
        lines = (_json(line) for line in self.page.draw(visitor, asked["state"], asked["panels"][:200]))

        async def taken() -> AsyncIterator[str]:
            while not await request.is_disconnected() and (line := await self.short_work(visitor, next, lines, "")):
                yield line

        return StreamingResponse(taken(), media_type="application/x-ndjson")

    async def values(self, request: Request, visitor: Visitor) -> Response:
        """The numbers behind one picture of a figure, as float32, for when a visitor points at it."""
        asked = await _message(request, state=dict, panel=str, image=int)
        figure = await self.short_work(
            visitor, self.page.whole, asked["panel"], self.page.state(visitor, asked["state"])
        )
        images = figure.images[asked["image"] :] if isinstance(figure, Figure) else []
        if not images or images[0].values is None:
            raise SettingError("that picture has no values")
        return Response(np.ascontiguousarray(images[0].values, "<f4").tobytes(), media_type="application/octet-stream")

    async def figure(self, request: Request, visitor: Visitor) -> Response:
        asked = await _message(request, state=dict, panel=str, format=str)

        def file() -> bytes:
            value = self.page.whole(asked["panel"], state := self.page.state(visitor, asked["state"]))
            if isinstance(value, Picture):
                return value.to_png()
            if not isinstance(value, Figure) or asked["format"] not in FORMATS:
                raise SettingError("there is no such figure")
            return drawn(value, asked["format"], subject_line(state, value.title))

        return Response(await self.short_work(visitor, file), media_type="application/octet-stream")

    async def upload(self, request: Request, visitor: Visitor) -> Response:
        """The body is the file. One for the Upscale tab joins its strip even if it cannot be read, to say why there."""
        site, size = self.page.site, 0
        if len(visitor.uploads) >= MOST_UPLOADS:
            raise PictureError(f"one visit may upload {MOST_UPLOADS:,} pictures; remove some, or open a new tab")
        folder = site.store.new_folder()
        path = folder / site.store.safe_name(unquote(request.headers.get("sr-name", "")))
        try:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in request.stream():
                    if (size := size + len(chunk)) > site.limits.upload_bytes:
                        raise PictureError(
                            f"{path.name}: larger than the limit of {site.limits.upload_bytes // 10**6} MB"
                        )
                    await file.write(chunk)
            upload = await anyio.to_thread.run_sync(self.checked_upload, path)
            if upload.header is None and "strip" not in request.query_params:
                raise PictureError(upload.failure)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        visitor.uploads[folder.name] = upload
        visitor.strip += [folder.name] * ("strip" in request.query_params)
        return JSONResponse({"id": folder.name, "size": upload.header and upload.header.size})

    def checked_upload(self, path: Path) -> Upload:
        try:
            header = read_header(path)
            check_pixels(f"{path.name}: too large: it has", header.sizes, self.page.site.limits.result_pixels)
        except PictureError as error:
            return Upload(path, None, str(error))
        return Upload(path, header)

    async def visit(self, request: Request, visitor: Visitor) -> Response:
        """The Upscale tab's files and run, after any removal or cancel."""
        asked = await _message(request, remove=list, cancel=bool)
        orders.remove(visitor, list(map(str, asked["remove"])))
        if asked["cancel"]:
            orders.cancel(visitor)
        return JSONResponse(orders.described(visitor))

    async def start(self, request: Request, visitor: Visitor) -> Response:
        state = self.page.state(visitor, (await _message(request, state=dict))["state"])
        return JSONResponse({"answer": orders.start(state)} | orders.described(visitor))

    async def result(self, request: Request, visitor: Visitor) -> Response:
        """One result, or several as a zip."""
        ids = (await _message(request, files=list))["files"]
        path = await anyio.to_thread.run_sync(orders.download, visitor, list(map(str, ids)))
        afterwards = BackgroundTask(path.unlink, missing_ok=True) if path.suffix == ".zip" else None
        return FileResponse(path, media_type="application/octet-stream", background=afterwards)


async def _message(request: Request, **kinds: type) -> dict[str, Any]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LONGEST_MESSAGE:
            break
    try:
        message = json.loads(body, parse_constant=str)
        if all(isinstance(message[name], kind) for name, kind in kinds.items()):
            return message
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise SettingError("the page is out of date; reload it")


def _json(line: dict[str, Any]) -> str:
    return json.dumps(line, separators=(",", ":")) + "\n"
