import asyncio
import json
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import gradio as gr
import numpy as np
import pytest
from gradio import processing_utils
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

import sr
from sr.files import FORMATS, SPACE, Header
from sr.options import Options
from sr.ui.gradio_internals import refuse_urls
from sr.ui.store import safe_name
from sr.ui.upscale.request import UpscaleRequest


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    return Client(server.url, verbose=False, analytics_enabled=False, download_files=tmp_path_factory.mktemp("got"))


@pytest.fixture
def picture(tmp_path, low):
    Image.fromarray(low).save(tmp_path / "small.png")
    return tmp_path / "small.png"


def call(server, endpoint, *data):
    """Over plain HTTP, which checks nothing on the way. Returns the last event and its data."""
    address = f"{server.url}/gradio_api/call/{endpoint}"
    with urlopen(Request(address, json.dumps({"data": data}).encode(), {"Content-Type": "application/json"})) as reply:
        event = json.load(reply)["event_id"]
    with urlopen(f"{address}/{event}") as reply:
        return reply.read().decode().strip().split("\n\n")[-1]


def status(address):
    try:
        with urlopen(address) as reply:
            return reply.status
    except HTTPError as error:
        return error.code


def test_only_two_endpoints_are_listed(client):
    api = client.view_api(return_format="dict")
    assert set(api["named_endpoints"]) == {"/upscale", "/degrade"} and not api["unnamed_endpoints"]


def test_the_endpoints_give_the_librarys_pixels_under_the_files_name(client, picture, low):
    result, notes = client.predict(handle_file(picture), model="schn-an", scale=3, api_name="/upscale")
    assert (Path(result).name, notes) == ("small.png", "")
    assert np.array_equal(Image.open(result), sr.upscale(low, "schn-an", 3))
    result = client.predict(handle_file(picture), sigma_x=1, noise=9, scale=2, seed=4, api_name="/degrade")
    assert np.array_equal(Image.open(result), sr.Degradation(1, noise=9, scale=2)(low, seed=4))


@pytest.mark.parametrize(
    ("endpoint", "values", "message"),
    [
        ("/upscale", {"scale": 9}, "scale must be"),
        ("/upscale", {"scale": None}, "scale must be"),
        ("/upscale", {"model": "checkpoints/photo-x4.safetensors"}, "choices"),
        ("/degrade", {"sigma_x": 99}, "sigma_x must be"),
        ("/degrade", {"seed": -1}, "seed must be"),
    ],
)
def test_values_are_checked(client, picture, endpoint, values, message):
    with pytest.raises(AppError, match=message):
        client.predict(handle_file(picture), **values, api_name=endpoint)


def test_the_endpoint_takes_a_box_to_fit_and_deblurs(client, picture, low):
    result, _ = client.predict(handle_file(picture), model="quick", width=200, height=64, deblur=2, api_name="/upscale")
    assert np.array_equal(Image.open(result), sr.upscale(low, "quick", 2, deblur=2))


def test_a_bad_upload_is_named_with_its_cause(client, picture):
    picture.write_text("<html>")
    with pytest.raises(AppError, match=r"small\.png: not a picture"):
        client.predict(handle_file(picture), api_name="/upscale")


def test_the_servers_own_files_are_neither_input_nor_served(server, picture):
    named = {"path": str(picture), "meta": {"_type": "gradio.FileData"}}
    assert call(server, "upscale", named, "bicubic", 1, "png", [], 1, False, 0, 0, 1, 0).startswith("event: error")
    for path in (picture, Path("app.py").resolve()):
        assert status(f"{server.url}/gradio_api/file={path}") == 403


def test_a_result_cannot_be_found_without_its_address(server, picture):
    client = Client(server.url, verbose=False, analytics_enabled=False, download_files=False)
    first, second = (Path(client.predict(handle_file(picture), api_name="/upscale")[0]["path"]) for _ in range(2))
    assert first != second and len(first.parent.name) == 32
    assert [status(f"{server.url}/gradio_api/file={path}") for path in (first, *first.parents[:2])] == [200, 403, 403]


def test_the_server_takes_no_address_for_a_file(server):
    own = f"{server.url}/favicon.ico"
    named = {"path": own, "meta": {"_type": "gradio.FileData"}}
    assert "fetches no addresses" in call(server, "upscale", named, "bicubic", 1, "png", [], 1, False, 0, 0, 1, 0)
    assert status(f"{server.url}/gradio_api/file={own}") == 403


def test_gradio_still_downloads_through_the_function_that_we_replace(monkeypatch, tmp_path):
    monkeypatch.setattr(processing_utils, "async_ssrf_protected_get", lambda url: pytest.fail("fetched"))
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    refuse_urls()
    with pytest.raises(gr.Error, match="fetches no addresses"):
        asyncio.run(gr.File().async_move_resource_to_block_cache("http://127.0.0.1/a.png"))


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../../a.png", "_.._a.png"),
        (".hidden.png", "hidden.png"),
        ("CON.jpg", "_CON.jpg"),
        ("", "picture"),
        ("写" * 99 + ".png", "写" * 66 + ".png"),
    ],
)
def test_an_uploads_name_is_made_safe(given, name):
    assert safe_name(given) == name


def test_a_refusal_names_the_largest_scale_that_fits():
    request = UpscaleRequest(Options(), None)
    with pytest.raises(sr.PictureError, match=r"^a: too large.* fits is ×2\.25$"):
        request.result_sizes("a", Header(((4000, 3000),), FORMATS["jpeg"]), SPACE)
    with pytest.raises(sr.PictureError, match=r"the limit is 64\.0$"):
        request.result_sizes("a", Header(((9000, 9000),), FORMATS["png"]), SPACE)


def test_the_endpoint_takes_no_effort_a_hidden_name_and_the_controls(client, picture, low):
    hidden = handle_file(picture.rename(picture.with_name(".hidden.png")))
    result, _ = client.predict(hidden, model="quick", effort=None, denoise=0, wrap=True, api_name="/upscale")
    assert np.array_equal(Image.open(result), sr.upscale(low, "quick", denoise=0, wrap=True))
    sizes = [
        Path(client.predict(hidden, effort=["fast"], format="jpeg", quality=q, api_name="/upscale")[0]).stat().st_size
        for q in (20, 0)
    ]
    assert sizes[0] < sizes[1] / 2
