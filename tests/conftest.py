import os
from pathlib import Path

import benchmarks  # noqa: F401  # isort: skip  # tunes the process before torch is imported, as the commands do
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import sr
from sr.cli import main
from sr.resources import examples

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def no_downloads(tmp_path_factory):
    """No test, and no server that one starts, may reach the network or read the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_HOME", str(tmp_path_factory.mktemp("torch")))
        patch.setenv("SR_RELEASES", "http://127.0.0.1:1")
        yield


@pytest.fixture(scope="session")
def data():
    """The folder that holds bench/Set5, bench/Set14 and peer/."""
    if "SR_DATA" not in os.environ:
        pytest.skip("SR_DATA does not name the folder of benchmark sets")
    return Path(os.environ["SR_DATA"])


@pytest.fixture(scope="session")
def photo():
    """RGB bytes, 160 × 128, with a face in them."""
    return np.array(Image.open(examples()["astronaut"]))[40:168, 140:300]


@pytest.fixture(scope="session")
def low(photo):
    """`photo` at a quarter of its size."""
    return np.asarray(sr.Degradation(shrink="antialiased")(photo))


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process. Returns its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["sr", *map(str, arguments)])
        monkeypatch.setenv("COLUMNS", "160")
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The page, with a small checkpoint added to it as `mine`."""
    from benchmarks.driving import SR, served
    from sr.models.checkpoint import save_checkpoint
    from sr.nets import SCHN, SCHNSettings
    from sr.nets.network import TrainingRange

    folder = tmp_path_factory.mktemp("server") / "mine"
    net = SCHN(SCHNSettings(modules=3, maps=1, width=8))
    save_checkpoint(folder / "model.safetensors", net, TrainingRange(), {})
    with served([*SR, "serve", "--model", str(folder)]) as running:
        yield running


@pytest.fixture(scope="session")
def raw():
    """What a model itself makes of a picture, as the Lab and the scores have it."""
    from sr.inference.progress import finish
    from sr.inference.upscale import upscale_task
    from sr.options import Options

    def run(picture, *how, **more):
        return np.asarray(finish(upscale_task(picture, Options(*how, raw=True, **more))).picture)

    return run


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The page with no server or browser. Calling one gives a panel's value under changes of the state."""
    from sr.inference.progress import TaskLoop
    from sr.ui.limits import LOCAL_SERVER
    from sr.ui.page import Page
    from sr.ui.site import Site, served_models
    from sr.ui.store import Store
    from sr.ui.upscale.strip import card_for
    from sr.ui.visitors import Visitor

    class Lab:
        def __init__(self, models=()):
            store = Store(tmp_path_factory.mktemp("store"), LOCAL_SERVER.total_bytes)
            self.page = Page(Site(served_models(models, None), LOCAL_SERVER, store))
            self.visitor = Visitor(store)

        def __call__(self, panel, **state):
            loop = TaskLoop(self.page.panel_task(panel, self.page.state(self.visitor, state)))
            self.steps = list(loop)
            return loop.result

        def upload(self, pixels, name):
            """Give the visitor a picture, with a card in the Upscale tab. Return its id."""
            path = self.visitor.store.new_folder() / name
            sr.Picture((np.asarray(pixels),)).save(path)
            upload = card_for(self.visitor, path.parent.name, name)
            upload.path, upload.header = path, sr.files.read_header(path)
            return path.parent.name

    return Lab
