"""A real server and a real Chromium, for the benchmarks, the browser tests and the screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from playwright.sync_api import Browser, Page, sync_playwright

SR = [sys.executable, "-m", "sr"]
QUIET_CHROMIUM = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def served(command: Sequence[str] = (*SR, "serve"), cwd: Path | None = None, **environment: str) -> Iterator[Server]:
    """Run a command that serves the page, on a free port of the loopback address, until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {**os.environ, "GRADIO_SERVER_PORT": str(port), **environment}
    with subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
            while not _answers(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("the server did not start")
                time.sleep(0.05)
            yield Server(url, process.pid)
        finally:
            process.terminate()


def _answers(url: str) -> bool:
    with suppress(OSError), urlopen(url, timeout=10):
        return True
    return False


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one that CHROMIUM names, or else the one on the PATH."""
    found = (
        shutil.which(name) for name in (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    )
    if not (path := next(filter(None, found), None)):
        raise RuntimeError("Chromium is not on the PATH: install it, or name it in the variable CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM.split())


@contextmanager
def redrawn(page: Page, *widgets: str) -> Iterator[None]:
    """At the end of the block, wait until each of these widgets shows a picture other than it did at the start."""
    # The end of a PNG file holds the checksum of its pixels.
    shown = "id => [...document.querySelectorAll(`#${id} img[src]`)].map(image => image.src.slice(-48)).join()"
    before = [page.evaluate(shown, widget) for widget in widgets]
    yield
    for widget, old in zip(widgets, before, strict=True):
        page.wait_for_function(f"([id, old]) => ![old, ''].includes(({shown})(id))", arg=[widget, old], polling=20)


def choose(page: Page, menu: str, option: str) -> None:
    page.get_by_label(menu, exact=True).locator("visible=true").click()
    page.get_by_role("option", name=option, exact=True).click()


def slide(page: Page, label: str, fraction: float) -> None:
    """Click on a slider, that far along it."""
    slider = page.get_by_label(f"range slider for {label}")
    box = slider.bounding_box()
    assert box is not None
    slider.click(position={"x": fraction * box["width"], "y": box["height"] / 2})


def upload(page: Page, control: str, *paths: Path) -> None:
    page.locator(f"#{control} input[type=file]").set_input_files(paths)
