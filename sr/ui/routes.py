"""How the widgets reach the server. Every call needs the login, if any, and the secret of the visitor's tab."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from uuid import uuid4

import anyio
import numpy as np
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sr.errors import PictureError, SettingError, SRError
from sr.inference.progress import TaskLoop
from sr.ui import gradio_internals, uploads
from sr.ui.limits import QUEUE_LENGTH, REQUESTS_PER_VISITOR, WORKERS
from sr.ui.page import OUT_OF_DATE, Page
from sr.ui.store import safe_name
from sr.ui.upscale import runs, strip
from sr.ui.visitors import Upload, Visitor, Visitors
from sr.ui.widgets import Download
from sr.views.drawing import FORMATS, draw
from sr.views.figure import Figure

Handler = Callable[[Request, Visitor], Awaitable[Response]]

LONGEST_MESSAGE = 2**20  # bytes
MOST_PANELS = 200  # in one request
PRIVATE = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
# We state the types ourselves, since the one that Windows' registry gives for a script is often refused by browsers.
WIDGET_TYPES = {".js": "text/javascript", ".css": "text/css"}
WIDGETS = {path.name: path for path in (Path(__file__).parent / "widgets").iterdir() if path.suffix in WIDGET_TYPES}


class Endpoint:
    """Checks the login and the limits, and turns our errors into one line. A request counts until all is sent."""

    def __init__(self, routes: "Routes", handler: Handler, is_queued: bool) -> None:
        self.routes = routes
        self.handler = handler
        self.weight = 1 if is_queued else 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        routes, request = self.routes, Request(scope, receive)
        secret = request.headers.get("sr-visitor", "")
        if not await gradio_internals.is_logged_in(request):
            return await PlainTextResponse("your login has ended; reload the page", 401)(scope, receive, send)
        if not 32 <= len(secret) <= 64:
            return await PlainTextResponse(OUT_OF_DATE, 400)(scope, receive, send)
        visitor = routes.visitors.get(await gradio_internals.user_of(request), secret)
        if self.weight and (routes.requests >= WORKERS + QUEUE_LENGTH or visitor.requests >= REQUESTS_PER_VISITOR):
            return await PlainTextResponse("the server is too busy", 503)(scope, receive, send)

        routes.requests += self.weight
        visitor.requests += self.weight
        try:
            response = await self._respond(request, visitor)
            response.headers.update(PRIVATE)
            await response(scope, receive, send)
        finally:
            routes.requests -= self.weight
            visitor.requests -= self.weight

    async def _respond(self, request: Request, visitor: Visitor) -> Response:
        try:
            return await self.handler(request, visitor)
        except (SRError, ClientDisconnect) as error:
            return PlainTextResponse(self.routes.page.site.without_paths(str(error)), 422)


class Routes:
    def __init__(self, page: Page, visitors: Visitors) -> None:
        self.page = page
        self.visitors = visitors
        self.workers = anyio.CapacityLimiter(WORKERS)
        self.requests = 0  # for short work, that are waiting or being answered

    def all(self) -> list[Route]:
        queued = self.draw, self.values, self.download, self.upload, self.result
        routes = [
            Route(f"/sr/{handler.__name__}", Endpoint(self, handler, handler in queued), methods=["POST"])
            for handler in (*queued, self.site, self.visit, self.start)
        ]
        # Not a `Mount`, which finds nothing behind a proxy that strips a sub-path.
        return [*routes, Route("/sr/widgets/{name}", _widget_file)]

    async def short_work[T](self, visitor: Visitor, work: Callable[..., T], *arguments: Any) -> T:
        """Do one step of work on one of the workers."""
        async with visitor.turn:
            return await anyio.to_thread.run_sync(work, *arguments, limiter=self.workers)

    async def panel_value(self, request: Request, visitor: Visitor, asked: dict[str, Any]) -> Any:
        """Make a panel's value step by step, and stop if the browser hangs up."""
        loop = TaskLoop(self.page.panel_task(asked["panel"], self.page.state(visitor, asked["state"])))
        steps = iter(loop)
        while await self.short_work(visitor, next, steps, None) is not None:
            if await request.is_disconnected():
                raise ClientDisconnect
        return loop.result

    async def site(self, request: Request, visitor: Visitor) -> Response:
        return JSONResponse(self.page.describe() | {"user": await gradio_internals.user_of(request)})

    async def draw(self, request: Request, visitor: Visitor) -> Response:
        """Send panels as lines of JSON. The work stops when the browser hangs up."""
        asked = await _read_message(request, state=dict, panels=list)
        lines = self.page.draw(visitor, asked["state"], asked["panels"][:MOST_PANELS])
        texts = (json.dumps(line, separators=(",", ":")) + "\n" for line in lines)

        async def stream() -> AsyncIterator[str]:
            while not await request.is_disconnected():
                text = await self.short_work(visitor, next, texts, "")
                if not text:
                    return
                yield text

        return StreamingResponse(stream(), media_type="application/x-ndjson")

    async def values(self, request: Request, visitor: Visitor) -> Response:
        """Send the numbers behind one picture of a figure, as float32, for when a visitor points at it."""
        asked = await _read_message(request, state=dict, panel=str, image=int)
        figure = await self.panel_value(request, visitor, asked)
        images = dict(enumerate(figure.images)) if isinstance(figure, Figure) else {}
        image = images.get(asked["image"])
        if image is None or image.values is None:
            raise SettingError("that picture has no values")
        return Response(np.ascontiguousarray(image.values, "<f4").tobytes(), media_type="application/octet-stream")

    async def download(self, request: Request, visitor: Visitor) -> Response:
        """Send a panel as a file, with the name to save it under."""
        asked = await _read_message(request, state=dict, panel=str, format=str)
        value = await self.panel_value(request, visitor, asked)
        if isinstance(value, Figure) and asked["format"] in FORMATS:
            content = await self.short_work(visitor, draw, value, asked["format"])
            value = Download(f"{value.file_stem}.{asked['format']}", content)
        if not isinstance(value, Download):
            raise SettingError("there is no such figure")
        return Response(value.content, media_type="application/octet-stream", headers={"SR-Name": quote(value.name)})

    async def upload(self, request: Request, visitor: Visitor) -> Response:
        """Take the body as a file. With `?card=ID` it is for the Upscale tab, whose card also shows a failure."""
        name = safe_name(unquote(request.headers.get("sr-name", "")))
        length = request.headers.get("content-length", "")
        if not length.isdecimal():
            raise PictureError("an upload must state its length")
        card = request.query_params.get("card")
        id = card or uuid4().hex
        if card:
            upload = strip.card_for(visitor, card, name)
        else:
            uploads.check_count(visitor)
            upload = visitor.uploads[id] = Upload(name)
        if not upload.is_arriving or upload.size:
            raise PictureError(f"{name}: it was sent twice")
        try:
            await uploads.receive(self.page.site, visitor, upload, int(length), request.stream())
        except (PictureError, ClientDisconnect) as error:
            uploads.discard(upload, str(error) or strip.INTERRUPTED)
            if not card:
                del visitor.uploads[id]
                raise PictureError(f"{name}: {upload.failure}") from error
        if visitor.uploads.get(id) is not upload:  # its card was removed meanwhile
            uploads.discard(upload)
        header = upload.header
        return JSONResponse({"id": id, "size": header and header.size})

    async def visit(self, request: Request, visitor: Visitor) -> Response:
        """Apply the page's changes to the Upscale tab's files and run, keep the files alive, and describe them."""
        asked = await _read_message(request, arriving=list, remove=list, cancel=bool)
        strip.note_arriving(visitor, asked["arriving"])
        strip.remove(self.page.site, visitor, [str(id) for id in asked["remove"]])
        if asked["cancel"]:
            runs.cancel(self.page.site, visitor)
        visitor.keep_files()
        return JSONResponse(strip.describe(visitor))

    async def start(self, request: Request, visitor: Visitor) -> Response:
        asked = await _read_message(request, state=dict)
        answer = runs.start(self.page.state(visitor, asked["state"]))
        return JSONResponse({"answer": answer} | strip.describe(visitor))

    async def result(self, request: Request, visitor: Visitor) -> Response:
        """Send one result, or several as a zip."""
        asked = await _read_message(request, files=list)
        paths = strip.result_paths(visitor, [str(id) for id in asked["files"]])
        if len(paths) == 1:
            return FileResponse(paths[0], media_type="application/octet-stream")
        return StreamingResponse(strip.zipped(paths), media_type="application/zip")


async def _widget_file(request: Request) -> Response:
    path = WIDGETS.get(request.path_params["name"])
    if path is None:
        return PlainTextResponse("Not found", 404)
    return FileResponse(path, media_type=WIDGET_TYPES[path.suffix], headers={"Cache-Control": "no-cache"})


async def _read_message(request: Request, **kinds: type) -> dict[str, Any]:
    """Read a body of JSON, which must have these fields with these types."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LONGEST_MESSAGE:
            raise SettingError(OUT_OF_DATE)
    try:
        message = json.loads(body, parse_constant=str)
        if all(isinstance(message[name], kind) for name, kind in kinds.items()):
            return message
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise SettingError(OUT_OF_DATE)
