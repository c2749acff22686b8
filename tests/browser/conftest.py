import sys
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.driving import chromium, rest, served

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def calls(tmp_path_factory):
    """A file that grows by a byte with each call of the model `slow`."""
    return tmp_path_factory.mktemp("slow") / "calls"


@pytest.fixture(scope="package")
def slow_server(calls):
    with served([sys.executable, Path(__file__).with_name("slow_server.py"), calls], GOMP_SPINCOUNT="1000") as running:
        yield running


@pytest.fixture
def visit(browser, slow_server):
    """Opens the page for a new visitor. No script of it may fail, and it may ask nothing of any other host."""
    contexts, problems = [], []

    def open_page(query="", width=1440, wait=True, server=slow_server, **options):
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 900 if width > 400 else 844}, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on(
            "request",
            lambda r: r.url.startswith("http") and not r.url.startswith(server.url) and problems.append(r.url),
        )
        page.goto(f"{server.url}/?{query}")
        if wait:
            rest(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def hold(calls):
    """While this file exists, a call of the model `slow` does not return."""
    yield (path := calls.with_name("hold"))
    path.unlink(missing_ok=True)


@pytest.fixture
def saved(tmp_path):
    def save(pixels, name, **options):
        Image.fromarray(np.asarray(pixels)).save(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.fixture
def download(tmp_path):
    """Clicks something, and returns the file that it downloads."""

    def click(target):
        with target.page.expect_download() as waiting:
            target.click()
        waiting.value.save_as(path := tmp_path / "downloads" / waiting.value.suggested_filename)
        return path

    return click


@pytest.fixture
def right_side():
    """The pixels that a slider shows on its right."""

    def pixels(page, slider):
        address = page.locator(f"#sr-{slider} img").last.get_attribute("src")
        return np.asarray(Image.open(BytesIO(b64decode(address.partition(",")[2]))))

    return pixels
