"""Serving the page."""

import contextvars
import os
import queue
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

import gradio as gr
import torch
from starlette.middleware import Middleware

from sr.models import ModelLike
from sr.models.devices import ZERO_GPU
from sr.ui.api import add_endpoints
from sr.ui.gradio_internals import refuse_urls
from sr.ui.guards import GuardGradio
from sr.ui.limits import LOCAL_SERVER, QUEUE_LENGTH, SPACE_SERVER
from sr.ui.page import Page
from sr.ui.routes import Routes
from sr.ui.site import Site, served_models
from sr.ui.store import LIFETIME, Store
from sr.ui.visitors import Visitors

# Only the browser knows the page's real address: a proxy may hide its scheme, its port and a sub-path from the server.
START_SCRIPT = """
const holder = element.querySelector("#sr");
const address = new URL(document.baseURI);
const root = address.origin + address.pathname.replace(/\\/+$/, "");
import(`${root}/sr/widgets/app.js`)
  .then((app) => app.start(holder, root, (secret) => trigger("submit", { secret })))
  .catch((error) => {
    holder.role = "alert";
    holder.textContent = `SR Lab could not start: ${error.message}. Reload the page. `
      + `If it is behind a proxy, that must pass ${root}/sr/ on to the server.`;
  });
"""
LOGIN_MESSAGE = "<b>SR Lab</b>: an upscaler that you can see into"


def build(site: Site, visitors: Visitors) -> gr.Blocks:
    """Build Gradio's part: an element for our scripts to fill, and the API."""

    def lend_context(event: gr.EventData, request: gr.Request) -> None:
        """ZeroGPU knows a visitor only by a request that went through Gradio's own client."""
        with suppress(queue.Full):
            visitors.get(request.username, str(event.secret)[:64]).contexts.put_nowait(contextvars.copy_context())

    with gr.Blocks(title="SR Lab", analytics_enabled=False, fill_width=True) as blocks:
        holder = gr.HTML(
            html_template='<div id="sr"></div>', js_on_load=START_SCRIPT, apply_default_css=False, padding=False
        )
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
    """Open the page. In a script, this returns when it is interrupted. In a notebook it returns at once.

    For example, `sr.serve(models={"mine": net})`. In a notebook, `.close()` on what it returns stops the server.

    Args:
        models: whatever `upscale` takes as a model, or folders of models: a list, or a dict by the names to show.
        auth: a user and password that visitors must log in with, or a list of such.
        lifetime: files are deleted so many seconds after their last use. An open tab keeps using its files.
    """
    device_name = str(device) if device else None
    served = served_models([models] if isinstance(models, str | os.PathLike) else models, device_name)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the store is removed
    refuse_urls()
    limits = SPACE_SERVER if os.environ.get("SPACE_ID") else LOCAL_SERVER
    store = Store.open(limits.total_bytes, lifetime)
    os.environ["GRADIO_TEMP_DIR"] = str(store.api)
    site = Site(served, limits, store, device_name)
    visitors = Visitors(store)
    blocks = build(site, visitors)
    blocks.launch(
        server_name=host,
        server_port=port,
        share=share,
        auth=auth,
        auth_message=LOGIN_MESSAGE,
        height=900,  # of the frame in a notebook
        max_file_size=limits.files.upload_bytes,
        app_kwargs={"middleware": [Middleware(GuardGradio, store)], "routes": Routes(Page(site), visitors).all()},
        theme=gr.themes.Base(neutral_hue="slate", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
    )
    return blocks
