"""What one visitor can reach of another's, over plain HTTP."""

import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest

import sr
from benchmarks.driving import served
from sr.ui.store import PREFIX

ANN, BOB = "a" * 32, "b" * 32
ROUTES = "site", "draw", "values", "download", "upload", "visit", "start", "result"


@pytest.fixture(scope="module")
def guarded():
    with served(
        [sys.executable, "-c", "import benchmarks, sr; sr.serve(auth=[('ann', 'one'), ('bob', 'two')])"]
    ) as server:
        yield server


def visitor(server, secret, *login):
    client = httpx.Client(base_url=server.url, headers={"SR-Visitor": secret}, trust_env=False, timeout=60)
    if login:
        client.post("/login", data=dict(zip(("username", "password"), login, strict=True))).raise_for_status()
    return client


def look(client, **changes):
    return client.post("/sr/visit", json={"arriving": [], "remove": [], "cancel": False} | changes).json()


def test_nobody_reaches_anothers_files_or_jobs(guarded, low):
    ann = visitor(guarded, ANN, "ann", "one")
    id = ann.post("/sr/upload?card=own", content=sr.Picture((low,)).to_png(), headers={"SR-Name": "own.png"}).json()[
        "id"
    ]
    ann.post("/sr/start", json={"state": {"upscale_model": "nearest"}})
    while look(ann)["run"]:
        time.sleep(0.02)
    state = {"picture": "upload", "upload": id, "file": id, "files": [id], "whole_input": True}

    # Another tab of hers, another user, and another user who has somehow got her tab's secret.
    for other in (
        visitor(guarded, BOB, "ann", "one"),
        visitor(guarded, BOB, "bob", "two"),
        visitor(guarded, ANN, "bob", "two"),
    ):
        assert look(other, remove=[id], cancel=True)["files"] == []
        assert other.post("/sr/result", json={"files": [id]}).status_code == 422
        assert other.post("/sr/download", json={"state": state, "panel": "input", "format": "png"}).status_code == 422
        drawn = other.post(
            "/sr/draw", json={"state": state, "panels": ["picker", "sources", "preview", "thumbnail", "forecast"]}
        ).text
        assert "base64" not in drawn and "own.png" not in drawn and "megapixels" not in drawn
        (path,) = Path(tempfile.gettempdir()).glob(f"{PREFIX}*/page/*/own.png")
        assert other.get(f"/gradio_api/file={path}").status_code == 403
    stranger = visitor(guarded, ANN)
    assert {stranger.post(f"/sr/{route}", json={"files": [id]}).status_code for route in ROUTES} == {401}
    assert ann.post("/sr/result", json={"files": [id]}).content.startswith(b"\x89PNG")


@pytest.mark.parametrize("body", [b"", b"[]", b'{"state": 1, "panels": 1}', b"[" * 10**5])
def test_a_message_that_makes_no_sense_is_refused(server, body):
    client = visitor(server, ANN)
    assert {client.post(f"/sr/{route}", content=body).status_code for route in ROUTES[1:]} == {422}


def test_only_the_widgets_scripts_are_served(server):
    client = visitor(server, ANN)
    assert [client.get(f"/sr/widgets/{name}").status_code for name in ("app.js", "__init__.py", "..%2Fsite.py")] == [
        200,
        404,
        404,
    ]
