"""From a model's name to its checkpoint: shipped, on disk, or on the Hugging Face Hub."""

import re
from functools import cache
from pathlib import Path

from sr.catalogue import BASELINES, NETWORKS
from sr.errors import ModelError
from sr.resources import shipped

FILE_NAME = "model.safetensors"
HUB_ID = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.safetensors)(?:/(?P<file>.+\.safetensors))?")


def shipped_checkpoints(name: str) -> dict[int, Path]:
    """A shipped model's files, by native scale, smallest first."""
    paths = sorted(shipped("checkpoints").glob(f"{name}-x?.safetensors"))
    if not paths:
        raise ModelError(f"the weights of {name} are missing from {shipped('checkpoints')}; install SR Lab again")
    return {int(path.stem[-1]): path for path in paths}


def short_name(name: str) -> str:
    """A model's name without its folders. A run's checkpoint goes by the name of the run."""
    path = Path(name).absolute()
    return path.parent.name if path.name == FILE_NAME else path.name.removesuffix(".safetensors")


def locate(name: str, scale: float) -> Path:
    """The checkpoint called `name`. Of a shipped model's, the nearest native scale from `scale` up, or the largest."""
    family, _, native = name.rpartition("-x")
    if name in NETWORKS:
        files = shipped_checkpoints(name)
        return files[next((native for native in files if native >= scale), max(files))]
    if family in NETWORKS and native.isdecimal() and int(native) in shipped_checkpoints(family):
        return shipped_checkpoints(family)[int(native)]
    path = Path(name).expanduser()
    if path.is_dir():
        return path / FILE_NAME
    # A mistyped path into a folder that exists is not worth a request to the Hub.
    if (hub := HUB_ID.fullmatch(name)) and not Path(path.parts[0]).exists():
        return download(hub["repo"], hub["file"] or FILE_NAME)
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
        raise ModelError(f"{repo}: this Hub repository has no {file}; name one as {repo}/FILE.safetensors") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(f"{repo}: no such path or Hub repository; for a private one, run `hf auth login`") from error
    except (errors.HfHubHTTPError, OSError) as error:
        raise ModelError(f"{repo}: the download failed ({str(error).splitlines()[0]})") from error
