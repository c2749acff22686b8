"""Time each model on a GPU, in a program that is already running: python -m benchmarks.gpu"""

import tempfile
from pathlib import Path

import torch

import sr
from benchmarks import peer
from benchmarks.pictures import jpeg_file
from benchmarks.tables import hardware, publish, table
from benchmarks.timing import best_time
from sr.files import read
from sr.tuning import tune_process

WIDTH, HEIGHT = 2048, 1536


def measure(source: Path, model: str | Path) -> list[str]:
    """Return the time from pixels to pixels, the time from JPEG to JPEG, and the most GPU memory that was in use."""
    picture = read(source)
    torch.cuda.reset_peak_memory_stats()
    in_memory = best_time(lambda: sr.upscale(picture, model, device="cuda"), 3)
    target = source.with_name("result.jpg")
    with_files = best_time(lambda: sr.upscale(source, model, device="cuda").save(target), 2)
    return [f"{in_memory:.2f} s", f"{with_files:.2f} s", f"{torch.cuda.max_memory_allocated() / 1e9:.1f} GB"]


def main() -> None:
    tune_process()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = jpeg_file(folder / "a.jpg", WIDTH, HEIGHT)
        models: dict[str, str | Path] = {name: name for name in ("quick", "photo", "freqnet")}
        models["realesrgan"] = peer.stand_in(folder / "compact.safetensors")
        models["realesrgan-large"] = peer.stand_in(folder / "large.safetensors", large=True)
        rows = [[f"`{name}`", *measure(source, model)] for name, model in models.items()]
    headings = [f"{WIDTH} × {HEIGHT} at ×4", "Pixels to pixels", "JPEG to JPEG", "GPU memory"]
    publish("gpu", f"{table(headings, rows)}\n\nThis table was measured on {hardware()}.")


if __name__ == "__main__":
    main()
