"""Serving the page."""

import contextvars
import os
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

import gradio as gr
import torch
from starlette.middleware import Middleware

from sr.files import LOCAL, SPACE
from sr.models import ModelLike
from sr.models.devices import ZERO_GPU
from sr.ui.api import add_endpoints
from sr.ui.guards import CloseRoutes, refuse_urls
from sr.ui.page import Page
from sr.ui.routes import QUEUE_LENGTH, Routes
from sr.ui.site import Site, offers_of
from sr.ui.store import LIFETIME, Store
from sr.ui.visitors import Visitors

MOUNT = """
const root = window.gradio_config.root.replace(/\\/$/, "");
import(`${root}/sr/widgets/app.js`).then((app) => app.start(element.querySelector("#sr"), root, %s));
"""


def build(site: Site, visitors: Visitors) -> gr.Blocks:
    def lend_context(event: gr.EventData, request: gr.Request) -> None:
        """ZeroGPU knows a visitor only by a request that went through Gradio's own client."""
        visitor = visitors.get(request.username, str(event._data)[:64])
        visitor.context = contextvars.copy_context()
        visitor.has_context.set()

    with gr.Blocks(title="SR Lab", analytics_enabled=False, fill_width=True) as blocks:
        script = MOUNT % ("(secret) => trigger('submit', secret)" if ZERO_GPU else "() => {}")
        holder = gr.HTML(html_template='<div id="sr"></div>', js_on_load=script, apply_default_css=False, padding=False)
        if ZERO_GPU:
            holder.submit(lend_context, api_visibility="private", show_progress="hidden", trigger_mode="multiple")
        add_endpoints(site)
    return blocks.queue(max_size=QUEUE_LENGTH, api_open=False)


def serve(
    models: Mapping[str, ModelLike] | Sequence[ModelLike] = (),
    *,
    host: str | None = None,
    port: int | None = None,
    share: bool = False,
    auth: tuple[str, str] | list[tuple[str, str]] | None = None,
    device: str | torch.device | None = None,
    lifetime: float = LIFETIME,
) -> gr.Blocks:
    """Open the page. In a script this returns when it is interrupted; in a notebook at once, and `.close()` stops it.

    Args:
        models: whatever `upscale` takes as a model, or folders of models: a list, or a dict by the names to show.
        auth: a user and password that visitors must log in with, or a list of such.
        lifetime: files are deleted so many seconds after their last use.
    """
    where = str(device) if device else None
    offers = offers_of([models] if isinstance(models, str | os.PathLike) else models, where)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the store is removed
    refuse_urls()
    site = Site(offers, SPACE if os.environ.get("SPACE_ID") else LOCAL, Store.open(lifetime), where)
    visitors = Visitors(site.store)
    # Gradio serves all that lies in its own folder, so the API's files lie there and the page's do not.
    os.environ["GRADIO_TEMP_DIR"] = str((public := Store.open(lifetime)).root)
    blocks = build(replace(site, store=public), visitors)
    blocks.launch(
        server_name=host,
        server_port=port,
        share=share,
        auth=auth,
        height=900,  # of the frame in a notebook
        max_file_size=site.limits.upload_bytes,
        app_kwargs={"middleware": [Middleware(CloseRoutes)], "routes": Routes(Page(site), visitors).all()},
        theme=gr.themes.Base(neutral_hue="slate", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
    )
    return blocks
