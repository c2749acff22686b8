"""From a model's name to its file: shipped, downloaded from its makers, on disk, or on the Hugging Face Hub."""

import os
import re
from functools import cache
from pathlib import Path

from sr.catalogue import DOWNLOADS, MODEL_NAMES, NETWORKS
from sr.errors import ModelError, one_line
from sr.fingerprints import file_fingerprint, fingerprint
from sr.models import downloads
from sr.models.onnx import read_contents
from sr.resources import shipped_folder

FILE_NAME = "model.safetensors"  # of the checkpoint in a training run, and in a repository on the Hub
FOREIGN_SUFFIXES = ".onnx", ".pth", ".pt", ".ckpt"
SUFFIXES = ".safetensors", *FOREIGN_SUFFIXES


@cache
def shipped_checkpoints(name: str) -> dict[int, Path]:
    """Return a shipped model's files by their native scale, smallest first."""
    folder = shipped_folder("checkpoints")
    paths = sorted(folder.glob(f"{name}-x?.safetensors"))
    if not paths:
        raise ModelError(f"the weights of {name} are missing from {folder}; install SR Lab again")
    return {int(path.stem[-1]): path for path in paths}


def split_code_name(name: str) -> tuple[Path, str] | None:
    """Split FILE.py:NAME into its parts. Return None for any other name."""
    found = re.fullmatch(r"(.+\.py):(\w+)", name)
    return (_expand_home(found[1]), found[2]) if found else None


def short_name(name: str) -> str:
    """Return a model's name without its folders. A run's checkpoint goes by the name of the run."""
    if code := split_code_name(name):
        return code[1]
    path = Path(name).absolute()
    if path.name == FILE_NAME:
        return path.parent.name
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def is_hub_id(name: str) -> bool:
    """Tell whether `name` is USER/REPO or USER/REPO/FILE.

    A mistyped path into a folder that exists is not worth a request to the Hub.
    """
    found = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*(/.+)?", name)
    if found is None or Path(found[1]).exists():
        return False
    names_a_file = bool(found[2])
    return names_a_file == name.endswith(SUFFIXES)


def models_in(name: str) -> list[str]:
    """List the models in the folder `name`. Any other name stands for itself."""
    folder = _expand_home(name)
    if name in MODEL_NAMES or not folder.is_dir() or (folder / FILE_NAME).exists():
        return [name]
    found = []
    for path in sorted(folder.rglob("*")):
        is_part_of_a_run = path.name != FILE_NAME and path.with_name(FILE_NAME).exists()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not is_part_of_a_run:
            found.append(str(path))
    if not found:
        raise ModelError(f"{name}: no model in this folder ends in {', '.join(SUFFIXES)}")
    return found


def locate(name: str, scale: float) -> Path:
    """Find the file of the model `name`, and download it if need be.

    Of a shipped model's files, this is the one with the nearest native scale from `scale` up, or else the largest.
    """
    if name in NETWORKS:
        files = shipped_checkpoints(name)
        return files[min((native for native in files if native >= scale), default=max(files))]
    if name in DOWNLOADS:
        return downloads.fetch(name)
    family, _, native = name.rpartition("-x")
    if family in NETWORKS and native.isdecimal() and int(native) in shipped_checkpoints(family):
        return shipped_checkpoints(family)[int(native)]
    if code := split_code_name(name):
        return code[0]
    path = _expand_home(name)
    if path.suffix == ".py":
        raise ModelError(f"{name}: say which module or function in it to use, as {name}:NAME")
    if path.is_dir():
        return path / FILE_NAME
    if is_hub_id(name):
        user, repo, *file = name.split("/", 2)
        return download_from_hub(f"{user}/{repo}", file[0] if file else FILE_NAME)
    if path.suffix or len(path.parts) > 1 or path.exists():
        return path
    raise ModelError(f"no model is called {name!r}: use {', '.join(MODEL_NAMES)}, a path or a Hub id")


def locate_checkpoint(name: str, scale: float) -> Path:
    """Find one of our own checkpoints. Refuse other people's weights, and download none of them."""
    if name in DOWNLOADS or name.lower().endswith(FOREIGN_SUFFIXES) or split_code_name(name):
        raise ModelError(f"{name} is an external model, and not an SR Lab checkpoint")
    return locate(name, scale)


def side_files(path: Path) -> list[Path]:
    """List the further files that hold a model's weights. Only ONNX has such."""
    if path.suffix.lower() != ".onnx":
        return []
    paths = [path.parent / name for name in read_contents(path).side_files]
    for side_file in paths:
        if not side_file.is_file():
            raise ModelError(f"{path}: its weights are in a second file, {side_file.name}, which must lie beside it")
    return paths


def model_fingerprint(path: Path) -> str:
    """Hash a model's file, with its side files."""
    fingerprints = [file_fingerprint(each) for each in (path, *side_files(path))]
    return fingerprints[0] if len(fingerprints) == 1 else fingerprint(*fingerprints)


@cache  # so that the weights cannot change in the middle of a run, and the Hub is asked only once
def download_from_hub(repo: str, file: str) -> Path:
    """Fetch a file from the Hub, or from its cache when the file is unchanged or the Hub is out of reach."""
    from huggingface_hub import errors, hf_hub_download

    try:
        path = Path(hf_hub_download(repo, file))
        if path.suffix.lower() == ".onnx":
            for name in read_contents(path).side_files:
                hf_hub_download(repo, Path(file).parent.joinpath(name).as_posix())
    except errors.LocalEntryNotFoundError as error:
        raise ModelError(f"{repo}: not a path here, not downloaded yet, and the Hub cannot be reached") from error
    except errors.EntryNotFoundError as error:
        raise ModelError(f"{repo}: this Hub repository has no {file}; name one as {repo}/FILE") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(f"{repo}: no such path or Hub repository; for a private one, run `hf auth login`") from error
    except Exception as error:  # its HTTP library's errors come through too
        raise ModelError(f"{repo}: the download failed ({one_line(error)})") from error
    return path


def _expand_home(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  # pathlib's raises on an unknown user
