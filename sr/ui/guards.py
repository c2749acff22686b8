"""What visitors may not make Gradio's own routes do."""

import anyio
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sr.errors import PictureError
from sr.ui.gradio_internals import CLOSED_ROUTES, UPLOAD_ROUTE
from sr.ui.store import Store


class GuardGradio:
    """Middleware that closes the routes that we do not want, and counts the API's uploads against the store's limit."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self.app = app
        self.store = store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if CLOSED_ROUTES.search(path):
            await PlainTextResponse("Not allowed", 403)(scope, receive, send)
        elif UPLOAD_ROUTE.search(path) and scope.get("method") == "POST":
            await self._upload(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _upload(self, scope: Scope, receive: Receive, send: Send) -> None:
        length = Headers(scope=scope).get("content-length", "")
        if not length.isdecimal():
            await PlainTextResponse("An upload must state its length", 411)(scope, receive, send)
            return
        try:
            await anyio.to_thread.run_sync(self.store.reserve, int(length))
        except PictureError as error:
            await PlainTextResponse(str(error), 507)(scope, receive, send)
            return
        try:
            await self.app(scope, receive, send)
        finally:
            self.store.release(int(length))
