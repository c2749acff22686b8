"""From a model's name to its file: shipped, on disk, or on the Hugging Face Hub."""

import os
import re
from collections.abc import Container
from functools import cache
from pathlib import Path

from sr.catalogue import BASELINES, NETWORKS
from sr.errors import ModelError, one_line
from sr.resources import shipped

FILE_NAME = "model.safetensors"
SUFFIXES = ".safetensors", ".onnx", ".pth", ".pt", ".ckpt"


@cache
def shipped_checkpoints(name: str) -> dict[int, Path]:
    """A shipped model's files, by native scale, smallest first."""
    paths = sorted(shipped("checkpoints").glob(f"{name}-x?.safetensors"))
    if not paths:
        raise ModelError(f"the weights of {name} are missing from {shipped('checkpoints')}; install SR Lab again")
    return {int(path.stem[-1]): path for path in paths}


def short_name(name: str) -> str:
    """A model's name without its folders. A run's checkpoint goes by the name of the run."""
    path = Path(name).absolute()
    return path.parent.name if path.name == FILE_NAME else path.stem if path.suffix.lower() in SUFFIXES else path.name


def is_hub_id(name: str) -> bool:
    """USER/REPO or USER/REPO/FILE. A mistyped path into a folder that exists is not worth a request to the Hub."""
    found = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*(/.+)?", name)
    return found is not None and bool(found[2]) == name.endswith(SUFFIXES) and not Path(found[1]).exists()


def unique(title: str, taken: Container[str]) -> str:
    while title in taken:
        title += "′"
    return title


def models_in(name: str) -> list[str]:
    """The models that `name` stands for: each in a folder of them, or else itself."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111
    if name in (*NETWORKS, *BASELINES) or not folder.is_dir() or (folder / FILE_NAME).exists():
        return [name]
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in SUFFIXES and path.name[0] != ".")
    # Of a training run's files, only one is a model.
    found = [str(path) for path in paths if path.name == FILE_NAME or not path.with_name(FILE_NAME).exists()]
    if not found:
        raise ModelError(f"{name}: no model in this folder ends in {', '.join(SUFFIXES)}")
    return found


def locate(name: str, scale: float) -> Path:
    """The file called `name`. Of a shipped model's, the nearest native scale from `scale` up, or the largest."""
    family, _, native = name.rpartition("-x")
    if name in NETWORKS:
        files = shipped_checkpoints(name)
        return files[next((native for native in files if native >= scale), max(files))]
    if family in NETWORKS and native.isdecimal() and int(native) in shipped_checkpoints(family):
        return shipped_checkpoints(family)[int(native)]
    path = Path(os.path.expanduser(name))  # noqa: PTH111  # pathlib's raises on an unknown user
    if path.is_dir():
        return path / FILE_NAME
    if is_hub_id(name):
        user, repo, *file = name.split("/", 2)
        return download(f"{user}/{repo}", file[0] if file else FILE_NAME)
    if path.suffix or len(path.parts) > 1 or path.exists():
        return path
    raise ModelError(f"no model is called {name!r}: use {', '.join([*NETWORKS, *BASELINES])}, a path or a Hub id")


@cache  # so that the weights cannot change in the middle of a run, and the Hub is asked only once
def download(repo: str, file: str) -> Path:
    """From the Hub, or from its cache when the file is unchanged or the Hub is out of reach."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repo, file))
    except errors.LocalEntryNotFoundError as error:
        raise ModelError(f"{repo}: not a path here, not downloaded yet, and the Hub cannot be reached") from error
    except errors.EntryNotFoundError as error:
        raise ModelError(f"{repo}: this Hub repository has no {file}; name one as {repo}/FILE") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(f"{repo}: no such path or Hub repository; for a private one, run `hf auth login`") from error
    except Exception as error:  # its HTTP library's errors come through too
        raise ModelError(f"{repo}: the download failed ({one_line(error)})") from error
