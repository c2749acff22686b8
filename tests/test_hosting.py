"""Uploads and downloads, against a stand-in for the Hub on the loopback address."""

import ast
import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from safetensors.numpy import save

import sr
from benchmarks.peer import faint_compact, to_onnx
from sr.hosting import APP, stage_space
from sr.nets.realesrgan import Compact


class Hub(BaseHTTPRequestHandler):
    def reply(self, status, body=b"{}", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        body, repos = self.rfile.read(int(self.headers["Content-Length"])), self.server.repos
        if self.path == "/api/validate-yaml":
            return self.reply(200)
        if self.headers["Authorization"] != "Bearer hf_good":
            return self.reply(401, {"error": "Invalid credentials"})
        if self.path == "/api/repos/create":
            self.server.created.append(asked := json.loads(body))
            repos.setdefault(name := f"{asked['organization']}/{asked['name']}", {})
            return self.reply(200, {"url": f"{self.server.url}/{'spaces/' * ('sdk' in asked)}{name}"})
        name, action = re.fullmatch(r"/api/\w+/(.+)/(\w+)/main", self.path).groups()
        if action == "preupload":
            files = [
                {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]
            ]
            return self.reply(200, {"files": files})
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                repos[name][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        return self.reply(200, {"commitUrl": f"{self.server.url}/{name}/commit/{'a' * 40}", "commitOid": "a" * 40})

    def do_GET(self):
        if "/resolve/main/" not in self.path:
            return self.reply(200, []) if "/tree/" in self.path else self.reply(404)
        name, file = self.path[1:].split("/resolve/main/")
        if name not in self.server.repos:
            return self.reply(404, X_Error_Code="RepoNotFound")
        if file == "broken.onnx" and self.command == "GET":  # hangs up half-way
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            return self.end_headers()
        if (content := self.server.repos[name].get(file)) is None:
            return self.reply(404, X_Error_Code="EntryNotFound")
        return self.reply(200, content, ETag=f'"{hashlib.sha256(content).hexdigest()}"', X_Repo_Commit="a" * 40)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, low):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.repos, server.created, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    Image.fromarray(low).save(tmp_path / "a.png")

    def run(command, **changes):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "home"), "HF_TOKEN": "hf_good"}
        environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", **changes}
        command = [sys.executable, "-m", "sr", *command.split()]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)

    server.run = run
    yield server
    server.shutdown()


def test_a_staged_space_is_whole(tmp_path):
    stage_space(tmp_path)
    front = yaml.safe_load((tmp_path / "README.md").read_text(encoding="utf-8").split("---")[1])
    assert (front["sdk"], front["python_version"]) == ("gradio", "3.12")
    assert (tmp_path / front["app_file"]).read_text() == Path("app.py").read_text() == APP.format(models={})
    assert len(list(tmp_path.glob("checkpoints/*.safetensors"))) == 7
    assert len(list(tmp_path.glob("assets/examples/*.png"))) == 6
    names = [
        {re.match(r"[\w-]+", line)[0] for line in (f / "requirements.txt").read_text().split()}
        for f in (tmp_path, Path())
    ]
    assert names[0] == names[1] | {"spaces"}
    with pytest.raises(sr.SettingError, match="not an empty folder"):
        stage_space(tmp_path)


def test_a_staged_space_carries_added_models(tmp_path):
    (tmp_path / "mine").mkdir()
    files = {"a": to_onnx(Compact(width=4, inner_convolutions=1), tmp_path / "mine/a.onnx")}
    files["b'"] = tmp_path / "mine/b'.pth"
    for number, weights in enumerate((Compact(width=4).state_dict(), {"other": torch.ones(1)})):
        torch.save(weights, files["b'"])
        stage_space(space := tmp_path / f"space{number}", [str(tmp_path / "mine"), "realesrgan"])
        named = ast.literal_eval(re.search(r"models=(.*)\)", (space / "app.py").read_text())[1])
        assert named.keys() == files.keys()
        assert all((space / path).read_bytes() == files[name].read_bytes() for name, path in named.items())
        assert ("spandrel" in (space / "requirements.txt").read_text()) == ("other" in weights)


@pytest.mark.slow
def test_an_external_model_comes_from_the_hub(hub, tmp_path, low):
    external = to_onnx(faint_compact(), tmp_path / "x4.onnx")
    hub.repos["someone/models"] = {"small/x4.onnx": external.read_bytes()}
    assert hub.run("upscale a.png -o b.png --model someone/models/small/x4.onnx").returncode == 0
    assert np.array_equal(Image.open(tmp_path / "b.png"), sr.upscale(low, external))


def test_push_creates_the_space_and_uploads_what_is_staged(hub, tmp_path):
    result = hub.run("space staged --push someone/lab")
    assert result.stdout.split()[-1] == f"{hub.url}/spaces/someone/lab", result.stderr
    assert hub.created[0].items() >= {"type": "space", "sdk": "gradio", "hardware": "zero-a10g"}.items()
    staged = {p.relative_to(tmp_path / "staged").as_posix(): p.read_bytes() for p in tmp_path.glob("staged/**/*.*")}
    assert hub.repos["someone/lab"] == staged


@pytest.mark.parametrize(("token", "message"), [("", "hf auth login"), ("hf_bad", "Invalid credentials")])
def test_without_a_good_token_nothing_is_made(hub, token, message):
    result = hub.run("space --push someone/lab", HF_TOKEN=token)
    assert result.returncode and message in result.stderr and "Traceback" not in result.stderr and not hub.repos


@pytest.mark.slow
def test_a_published_checkpoint_is_downloaded_and_then_works_offline(hub, tmp_path, low):
    assert hub.run("publish freqnet someone/weights").returncode == 0
    assert b"--model someone/weights" in hub.repos["someone/weights"]["README.md"]
    hub.run("upscale a.png -o online.png --model someone/weights")
    hub.run("upscale a.png -o offline.png --model someone/weights/model.safetensors", HF_HUB_OFFLINE="1")
    for name in ("online.png", "offline.png"):
        assert np.array_equal(Image.open(tmp_path / name), sr.upscale(low, "freqnet"))


@pytest.mark.parametrize(
    ("model", "offline", "message"),
    [
        ("someone/foreign", "1", "cannot be reached"),
        ("someone/wrong", "0", "no such path or Hub repository"),
        ("someone/foreign/other.safetensors", "0", "has no other.safetensors"),
        ("someone/foreign/broken.onnx", "0", "the download failed"),
        ("someone/foreign", "0", "not an SR Lab checkpoint"),
    ],
)
@pytest.mark.slow
def test_a_model_that_cannot_be_had_gets_a_message(hub, model, offline, message):
    hub.repos["someone/foreign"] = {"model.safetensors": save({"w": np.ones(1)}), "broken.onnx": bytes(1000)}
    result = hub.run(f"upscale a.png --model {model}", HF_HUB_OFFLINE=offline)
    assert result.returncode == 2 and message in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr
