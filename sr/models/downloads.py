"""Other people's weights that have a name here. They are downloaded from their makers once, and cached."""

import hashlib
import logging
import os
import sys
import threading
from functools import lru_cache
from pathlib import Path

import torch.hub

from sr.catalogue import DOWNLOADS, RELEASES, Download
from sr.errors import ModelError
from sr.fingerprints import file_fingerprint

PATIENCE = 30  # seconds without a byte, after which a download is given up

log = logging.getLogger("sr")
_locks = {name: threading.Lock() for name in DOWNLOADS}  # so that two visitors do not fetch one file twice


class DownloadError(ModelError):
    """The weights could not be had this time. Trying again may help."""


def cached_path(name: str) -> Path:
    """Return where the weights lie once they are downloaded: in torch's own cache, which TORCH_HOME moves."""
    return Path(torch.hub.get_dir(), "checkpoints", Path(DOWNLOADS[name].file).name)


def needs_download(name: object) -> bool:
    return isinstance(name, str) and name in DOWNLOADS and not cached_path(name).is_file()


def fetch(name: str) -> Path:
    """Return the checked file of weights, and download it first if it is not in the cache."""
    download = DOWNLOADS[name]
    path = cached_path(name)
    with _locks[name]:
        if not path.is_file():
            _download(name, download, path)
    if _sha256(path, file_fingerprint(path)) != download.sha256:
        raise ModelError(f"{path} is not the file that its makers published; delete it, and try again")
    return path


def _download(name: str, download: Download, path: Path) -> None:
    import pooch
    import requests

    address = f"{os.environ.get('SR_RELEASES', RELEASES).rstrip('/')}/{download.file}"
    by_hand = f"Download {address} yourself, and put it in {path.parent}"
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        raise DownloadError(f"{name} is not downloaded yet, and HF_HUB_OFFLINE is set. {by_hand}")
    # As a warning of the log, this shows in Python too unless the caller has set logging up otherwise.
    log.warning(f"Downloading {name} ({download.size_text}; Real-ESRGAN, BSD 3-Clause licence) from {address}")
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr is not None and sys.stderr.isatty(), timeout=PATIENCE)
    try:
        pooch.retrieve(address, download.sha256, path.name, path.parent, downloader=downloader)
    except requests.HTTPError as error:
        raise DownloadError(f"{name} could not be downloaded ({error}). {by_hand}") from error
    except requests.RequestException as error:
        raise DownloadError(f"{name} could not be downloaded: the connection failed or stalled. {by_hand}") from error
    except ValueError as error:  # pooch's, for a wrong sum
        raise DownloadError(f"{name}: the download is the wrong file, so it was deleted. {by_hand}") from error
    except OSError as error:
        raise DownloadError(f"{name} could not be saved ({error.strerror}). {by_hand}") from error


@lru_cache(maxsize=16)
def _sha256(path: Path, fingerprint: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
