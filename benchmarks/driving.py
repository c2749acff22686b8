"""A real server and a real Chromium, for the benchmarks, the browser tests and the screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from playwright.sync_api import Browser, Page, sync_playwright

SR = [sys.executable, "-m", "sr"]
QUIET_CHROMIUM = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
AT_REST = """() => {
    const sought = '[data-state="busy"], [aria-busy], .running, .held';
    const uploading = /Uploading/.test(document.querySelector("#sr")?.innerText);
    return document.querySelector("#sr [data-state]") && !uploading
        && ![...document.querySelectorAll(`#sr :is(${sought})`)].some((element) => !element.closest("[hidden]"));
}"""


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
    url = f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(command, cwd=cwd, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _answers(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    output.seek(0)
                    raise RuntimeError(f"the server did not start. It said:\n{output.read()}")
                time.sleep(0.05)
            yield Server(url, process.pid)
        finally:
            process.terminate()
            process.wait()
            output.seek(0)
            if "Traceback" in (said := output.read()):
                print(said, file=sys.stderr)


def run_sr(*arguments: object, **environment: str) -> None:
    """Run the command in a new process, as a user does."""
    subprocess.run([*SR, *map(str, arguments)], env=os.environ | environment, check=True, capture_output=True)


def _answers(url: str) -> bool:
    with suppress(OSError), urlopen(url, timeout=10):
        return True
    return False


def find_chromium() -> str | None:
    """The one that CHROMIUM names, or else one on the PATH."""
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_CHROMIUM.split())


def rest(page: Page) -> None:
    """Wait until the tab in sight has nothing left to draw, send or run."""
    page.wait_for_function(AT_REST, polling=20)


def choose(page: Page, menu: str, value: object) -> None:
    page.get_by_label(menu, exact=True).locator("visible=true").select_option(str(value))


def enter(page: Page, label: str, text: object) -> None:
    """Type into a box, or into the one beside a slider."""
    box = page.get_by_role("textbox", name=label).locator("visible=true").first
    box.fill(str(text))
    box.press("Enter")


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("navigation").get_by_role("button", name=name, exact=True).click()


def upload(page: Page, panel: str, *paths: Path) -> None:
    page.locator(f"#sr-{panel} input[type=file]").set_input_files(paths)


if __name__ == "__main__":  # `make test` runs this, to get a Chromium if there is none
    if not find_chromium() and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(
            "apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium",
            shell=True,
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )
    if not find_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
