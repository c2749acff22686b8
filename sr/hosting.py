"""Staging a Hugging Face Space, and publishing weights."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import requires, version
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors, get_token

from sr.errors import ModelError, SettingError
from sr.resources import shipped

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
    from sr.models.checkpoint import is_guest
    from sr.models.names import is_hub_id, locate, models_in, short_name, unique

    files = {name: locate(name, 4) for given in models for name in models_in(given)}
    if missing := [path for path in files.values() if not path.is_file()]:
        raise ModelError(f"{missing[0]}: no such checkpoint")
    package = Path(__file__).parent
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingError(f"{folder} is not an empty folder")
    if package.resolve() in folder.resolve().parents:
        raise SettingError(f"{folder} lies inside the library that it would hold")
    shutil.copytree(package, folder / "sr", ignore=shutil.ignore_patterns("__pycache__", "checkpoints", "assets"))
    for name in ("checkpoints", "assets/examples"):
        shutil.copytree(shipped(name), folder / name)
    served: dict[str, str] = {}
    for name, path in files.items():
        title = unique(short_name(name), served)
        served[title] = name if is_hub_id(name) else f"models/{title}{path.suffix}"
        if not is_hub_id(name):
            (folder / "models").mkdir(exist_ok=True)
            shutil.copyfile(path, folder / served[title])
    requirements = [line for line in requires("sr-lab") or [] if "extra ==" not in line]
    if any(path.suffix.lower() != ".onnx" and is_guest(path) for path in files.values()):
        requirements += [line.partition(";")[0] for line in requires("sr-lab") or [] if line.startswith("spandrel")]
    texts = {
        "app.py": APP.format(models=served),
        "README.md": SPACE_CARD.format(gradio=version("gradio")),
        "requirements.txt": "".join(f"{line}\n" for line in [*requirements, "spaces"]),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def push_space(repo: str, hardware: str, models: Sequence[str] = ()) -> str:
    """Create the Space if it is new, and upload this version of SR Lab to it. Returns its address."""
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
    """Upload a checkpoint under the name that `--model USER/REPO` looks for. Returns the repository's address."""
    from sr.models.checkpoint import load_checkpoint
    from sr.models.names import FILE_NAME, locate
    from sr.nets import architecture

    path = locate(checkpoint, 4)
    card = load_checkpoint(path)[1]
    text = MODEL_CARD.format(
        repo=repo,
        architecture=architecture(card.settings),
        scale=card.settings.scale,
        trained_on=card.trained_on,
        description=json.dumps(asdict(card), indent=2, ensure_ascii=False),
    )
    with _hub(repo) as hub:
        address = hub.create_repo(repo, exist_ok=True)
        files = [CommitOperationAdd(FILE_NAME, path), CommitOperationAdd("README.md", text.encode())]
        hub.create_commit(repo, files, commit_message="Upload an SR Lab checkpoint")
    return str(address)


@contextmanager
def _hub(repo: str) -> Iterator[HfApi]:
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
