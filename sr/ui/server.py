"""Building the page, and serving it."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from sr.files import LOCAL, SPACE
from sr.ui.api import add_endpoints
from sr.ui.guards import CloseRoutes, refuse_urls
from sr.ui.lab import Lab
from sr.ui.site import Site, model_menu
from sr.ui.store import LIFETIME, open_store
from sr.ui.upscale import UpscaleTab

STATIC = Path(__file__).parent / "static"
SCRIPTS = "core.js", "controls.js", "panels.js", "slider.js"
QUEUE_LENGTH = 64


def build(site: Site) -> gr.Blocks:
    with gr.Blocks(title="SR Lab", analytics_enabled=False, fill_width=True) as page:
        gr.HTML("<h1>SR Lab</h1><p>An upscaler that you can see into</p>", elem_id="masthead", js_on_load=None)
        with gr.Tabs(elem_id="tabs"):
            with gr.Tab("Lab"):
                Lab(site, page)
            with gr.Tab("Upscale"):
                UpscaleTab(site)
        add_endpoints(site)
    return page.queue(max_size=QUEUE_LENGTH, api_open=False)


def serve(
    *,
    host: str | None = None,
    port: int | None = None,
    share: bool = False,
    auth: tuple[str, str] | None = None,
    checkpoints: Sequence[str] = (),
    lifetime: float = LIFETIME,
) -> None:
    """Serve until interrupted. Files are deleted `lifetime` seconds after their last use."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the store is removed
    refuse_urls()
    with open_store(lifetime) as store:
        site = Site(model_menu(checkpoints), SPACE if os.environ.get("SPACE_ID") else LOCAL, store)
        scripts = (path.read_text(encoding="utf-8") for path in map(STATIC.joinpath, SCRIPTS))
        build(site).launch(
            server_name=host,
            server_port=port,
            share=share,
            auth=auth,
            max_file_size=site.limits.upload_bytes,
            app_kwargs={"middleware": [Middleware(CloseRoutes)]},
            theme=gr.themes.Base(
                primary_hue="blue",
                neutral_hue="slate",
                spacing_size="sm",
                font=["Inter", "system-ui", "sans-serif"],
                font_mono=["ui-monospace", "monospace"],
            ),
            css=(STATIC / "page.css").read_text(encoding="utf-8"),
            head="".join(f"<script>{script}</script>" for script in scripts),
            footer_links=["api"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
        )
