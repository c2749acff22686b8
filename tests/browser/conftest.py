import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.driving import chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens the page for a new visitor. It must log no error, and ask nothing of any other host."""
    contexts, problems = [], []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def open_page(query="", width=1440, ready="#differences img[src]"):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.route(lambda url: url.startswith("http") and not url.startswith(server.url), refuse)
        page.goto(f"{server.url}/{query}")
        page.wait_for_selector(ready)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def saved(tmp_path):
    def save(pixels, name, **options):
        Image.fromarray(pixels).save(tmp_path / name, **options)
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
