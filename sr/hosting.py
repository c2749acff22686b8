"""Staging a Hugging Face Space, and publishing weights."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import requires, version
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors, get_token

from sr.catalogue import MODEL_NAMES
from sr.errors import ModelError, SettingError
from sr.models.checkpoint import is_external, load_checkpoint
from sr.models.names import (
    FILE_NAME,
    is_hub_id,
    locate,
    locate_checkpoint,
    models_in,
    short_name,
    side_files,
    split_code_name,
)
from sr.models.weights import read_weights
from sr.nets import architecture, realesrgan
from sr.options import DEFAULT_SCALE
from sr.resources import shipped_folder
from sr.words import unique

APP = '''"""Serves the page. This is also the entry point of a Hugging Face Space."""

from sr.tuning import tune_process

if __name__ == "__main__":
    tune_process()
    from sr.ui import serve

    serve(models={models!r})
'''

SPACE_CARD = """---
title: SR Lab
emoji: 🔬
short_description: An upscaler that you can see into
sdk: gradio
sdk_version: {gradio}
python_version: "3.12"
app_file: app.py
license: mit
---

# SR Lab

Upscale pictures, or degrade one, restore it with SCHN or FreqNet, and see how they work.
The weights are described in `checkpoints/README.md`, and the examples are credited in `assets/examples/README.md`.
"""

MODEL_CARD = """---
library_name: sr-lab
pipeline_tag: image-to-image
tags: [super-resolution, {architecture}]
---

# {repo}

A ×{scale} super-resolution model for SR Lab, trained on {trained_on}.

```
sr upscale picture.png --model {repo}
```

Its settings, the degradations it saw, and its provenance, as the checkpoint states them:

```json
{description}
```
"""


def stage_space(folder: Path, models: Sequence[str] = ()) -> None:
    """Fill a new or empty folder with all that a Space needs. Files among `models` are copied, and Hub ids named."""
    # The Space has the models with a name already, and fetches other people's weights from their makers.
    names = [name for given in models for name in models_in(given) if name not in MODEL_NAMES]
    if code := next(filter(split_code_name, names), None):
        raise ModelError(f"{code}: a Space takes weights, and not code; export the network to ONNX")
    files = {name: locate(name, DEFAULT_SCALE) for name in names}
    for path in files.values():
        if not path.is_file():
            raise ModelError(f"{path}: no such checkpoint")
        side_files(path)  # which refuses a model that lacks one
    package = Path(__file__).parent
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingError(f"{folder} is not an empty folder")
    if package.resolve() in folder.resolve().parents:
        raise SettingError(f"{folder} lies inside the library that it would hold")

    left_out = shutil.ignore_patterns("__pycache__", "checkpoints", "assets", "training")
    shutil.copytree(package, folder / "sr", ignore=left_out)
    for name in ("checkpoints", "assets/examples"):
        shutil.copytree(shipped_folder(name), folder / name)
    served: dict[str, str] = {}
    for name, path in files.items():
        title = unique(short_name(name), served)
        served[title] = name if is_hub_id(name) else _copy_model(path, folder, title)
    texts = {
        "app.py": APP.format(models=served),
        "README.md": SPACE_CARD.format(gradio=version("gradio")),
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(files.values())),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def _copy_model(path: Path, space: Path, title: str) -> str:
    """Copy a model into a Space, and return its path there. One with side files gets a folder of its own."""
    place = Path("models", title) if side_files(path) else Path("models")
    copies = {path: place / f"{title}{path.suffix}"}
    copies |= {side_file: place / side_file.relative_to(path.parent) for side_file in side_files(path)}
    for source, target in copies.items():
        (space / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, space / target)
    return copies[path].as_posix()


def _requirements(models: Iterable[Path]) -> list[str]:
    """List what a Space must install, which includes spandrel if one of its models needs that."""
    declared = requires("sr-lab") or []
    requirements = [line for line in declared if "extra ==" not in line]
    weights = (read_weights(path) for path in models if path.suffix.lower() != ".onnx" and is_external(path))
    if any(realesrgan.from_weights(each) is None for each in weights):
        requirements += [line.partition(";")[0] for line in declared if line.startswith("spandrel")]
    return [*requirements, "spaces"]


def push_space(repo: str, hardware: str, models: Sequence[str] = ()) -> str:
    """Create the Space if it is new, and upload this version of SR Lab to it. Return its address."""
    with _hub(repo) as hub, tempfile.TemporaryDirectory() as folder:
        stage_space(Path(folder), models)
        address = hub.create_repo(repo, repo_type="space", space_sdk="gradio", space_hardware=hardware, exist_ok=True)  # type: ignore[arg-type]
        hub.upload_folder(
            repo_id=repo,
            repo_type="space",
            folder_path=folder,
            delete_patterns=["sr/*", "models/*"],
            commit_message="Upload SR Lab",
        )
    return str(address)


def publish_checkpoint(checkpoint: str, repo: str) -> str:
    """Upload a checkpoint under the name that `--model USER/REPO` looks for. Return the repository's address."""
    path = locate_checkpoint(checkpoint, DEFAULT_SCALE)
    _, info = load_checkpoint(path)
    text = MODEL_CARD.format(
        repo=repo,
        architecture=architecture(info.settings),
        scale=info.settings.scale,
        trained_on=info.trained_on,
        description=json.dumps(asdict(info), indent=2, ensure_ascii=False),
    )
    with _hub(repo) as hub:
        address = hub.create_repo(repo, exist_ok=True)
        files = [CommitOperationAdd(FILE_NAME, path), CommitOperationAdd("README.md", text.encode())]
        hub.create_commit(repo, files, commit_message="Upload an SR Lab checkpoint")
    return str(address)


@contextmanager
def _hub(repo: str) -> Iterator[HfApi]:
    """Yield a client that is logged in, and turn the Hub's errors into one line each."""
    if repo.count("/") != 1:
        raise SettingError(f"a Hub id is USER/NAME, not {repo!r}")
    if not get_token():
        raise SettingError("not logged in to Hugging Face: run `hf auth login`, or set HF_TOKEN to a write token")
    try:
        yield HfApi()
    except errors.HFValidationError as error:
        raise SettingError(str(error)) from error
    except errors.HfHubHTTPError as error:
        raise OSError(f"{repo}: the Hub refused: {error.server_message or error.response.status_code}") from error
    except errors.HTTPError as error:
        raise OSError(f"{repo}: the Hub cannot be reached ({error})") from error
