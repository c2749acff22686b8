"""All that we use of Gradio that it does not document, because it has nothing documented for these jobs.

That is why `requirements.txt` allows only the release of Gradio that the tests ran on.
"""

import re
from typing import Any, NoReturn

import gradio as gr
from gradio import processing_utils
from starlette.requests import Request

# Its routes that fetch or redirect to a URL, run ffmpeg, or store things for good. The page needs none of them.
CLOSED_ROUTES = re.compile(r"/gradio_api/(file[=/]\s*https?:|proxy=|process_recording|deep_link|run-history)", re.I)
UPLOAD_ROUTE = re.compile(r"/gradio_api/upload/?$")


async def is_logged_in(request: Request) -> bool:
    """Tell whether a request to one of our own routes has Gradio's login, or needs none."""
    return await request.app.is_authenticated(request)


async def user_of(request: Request) -> str | None:
    return await request.app.get_current_user(request)


def refuse_urls() -> None:
    """Stop Gradio from downloading a file that is given as a URL, which it does before our code runs."""

    async def refuse(*arguments: Any, **options: Any) -> NoReturn:
        raise gr.Error("Upload the picture itself: this server fetches no addresses.", print_exception=False)

    processing_utils.async_ssrf_protected_get = refuse
