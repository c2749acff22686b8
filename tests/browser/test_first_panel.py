"""The page starts and draws: as it is, behind a proxy, and not at all. `make test-newest` runs this too."""

import threading
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from benchmarks.driving import Server, served

QUERY = "model=quick&region=128"


def test_the_first_panel_is_drawn(visit):
    expect(visit(QUERY).locator("#sr-compare-slider:not(.stale) .right")).to_have_text("quick")


def test_a_page_that_cannot_start_says_so(visit):
    page = visit(QUERY)
    page.route("**/sr/widgets/app.js", lambda route: route.fulfill(status=404))
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("SR Lab could not start")


class StrippingProxy(BaseHTTPRequestHandler):
    """Passes /demo/… on to the page's server as /…, and knows no other path."""

    def do_GET(self):
        if not self.path.startswith("/demo"):
            return self.send_error(404)
        upstream = HTTPConnection(self.server.upstream)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream.request(self.command, "/" + self.path.removeprefix("/demo").lstrip("/"), body, dict(self.headers))
        answer = upstream.getresponse()
        self.send_response(answer.status)
        for name, value in answer.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            while chunk := answer.read1():
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def proxied():
    with served(GRADIO_ROOT_PATH="/demo") as server, ThreadingHTTPServer(("127.0.0.1", 0), StrippingProxy) as proxy:
        proxy.upstream = server.url.removeprefix("http://")
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def test_the_page_works_behind_a_proxy_with_a_sub_path(visit, proxied):
    page = visit(wait=False, server=Server(proxied, 0))
    page.goto(f"{proxied}/demo/?{QUERY}")
    expect(page.locator("#sr-compare-slider:not(.stale) .right")).to_have_text("quick")
