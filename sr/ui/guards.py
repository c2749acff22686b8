"""What visitors may not make Gradio do, and how our errors reach them."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import gradio as gr
from gradio import processing_utils
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sr.errors import SRError

# Gradio's routes that fetch or redirect to a URL, run ffmpeg, or store things for good. The page needs none of them.
CLOSED_ROUTES = re.compile(r"/gradio_api/(file[=/]\s*https?:|proxy=|process_recording|deep_link|run-history)", re.I)


class CloseRoutes:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        closed = CLOSED_ROUTES.search(scope.get("path", ""))
        await (PlainTextResponse("Not allowed", 403) if closed else self.app)(scope, receive, send)


def refuse_urls() -> None:
    """Gradio downloads a file that is given as a URL before our code runs, and has no setting against that."""

    async def refuse(*arguments: Any, **options: Any) -> NoReturn:
        raise gr.Error("Upload the picture itself: this server fetches no addresses.", print_exception=False)

    processing_utils.async_ssrf_protected_get = refuse


@contextmanager
def explained() -> Iterator[None]:
    """Show our errors to the visitor. Gradio renders them as HTML, and they hold file names."""
    try:
        yield
    except SRError as error:
        raise gr.Error(html.escape(str(error)), title="Not done", print_exception=False) from error
