"""The models that SR Lab knows by name. This module does not import torch, so that `sr --help` is quick."""

from typing import NamedTuple

DEFAULT_MODEL = "photo"
QUICK_MODEL = "quick"  # what `fast` means for the default model, and what `anchor` takes coarse frequencies from
MERGING_MODEL = "freqnet"

# Each name, and what the model is for.
NETWORKS = {
    "photo": "photos, JPEGs, scans and screenshots",
    "quick": "the same as photo, far faster and a little softer",
    "schn-nf": "blurred pictures with no noise",
    "schn-an": "blurred and noisy pictures",
    "freqnet": "clean, sharp photographs",
}
BASELINES = {
    "bicubic": "no network: the usual smooth enlargement",
    "bilinear": "no network: softer than bicubic",
    "lanczos": "no network: sharper than bicubic",
    "nearest": "no network: square pixels, for pixel art",
}


class Download(NamedTuple):
    """Someone else's weights, which are fetched on first use."""

    purpose: str
    file: str  # under `RELEASES`
    size: int  # in bytes
    sha256: str

    @property
    def size_text(self) -> str:
        return f"{self.size / 1e6:.1f} MB"


RELEASES = "https://github.com/xinntao/Real-ESRGAN/releases/download"
DOWNLOADS = {
    "realesrgan": Download(
        "sharp photos, with invented detail",
        "v0.2.5.0/realesr-general-x4v3.pth",
        4_885_111,
        "8dc7edb9ac80ccdc30c3a5dca6616509367f05fbc184ad95b731f05bece96292",
    ),
    "realesrgan-large": Download(
        "sharp photos, with invented texture; very slow on a CPU",
        "v0.1.0/RealESRGAN_x4plus.pth",
        67_040_989,
        "4fa0d38905f75ac06eb49a7951b426670021be3018265fd191d2125df9d682f1",
    ),
    "realesrgan-anime": Download(
        "drawings and cartoons, with redrawn lines",
        "v0.2.2.4/RealESRGAN_x4plus_anime_6B.pth",
        17_938_799,
        "f872d837d3c90ed2e05227bed711af5671a6fd1c9f7d7e91c911a61f155e99da",
    ),
    "realesrgan-anime-fast": Download(
        "drawings and cartoons, far faster",
        "v0.2.5.0/realesr-animevideov3.pth",
        2_504_012,
        "b8a8376811077954d82ca3fcf476f1ac3da3e8a68a4f4d71363008000a18b75d",
    ),
}
MODEL_NAMES = (*NETWORKS, *DOWNLOADS, *BASELINES)

MODEL_HELP = (
    f"One of {', '.join(MODEL_NAMES)}. It may also be a training run, a file that ends in .safetensors, .pth or .onnx, "
    "FILE.py:NAME for your own code, or USER/REPO on the Hugging Face Hub."
)
