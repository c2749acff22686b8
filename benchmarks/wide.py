"""Every model and feature through Python, the command line and the page: python -m benchmarks.wide"""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Browser

import sr
from benchmarks.driving import SR, chromium, rest, run_sr, served, upload
from benchmarks.peer import stand_in
from benchmarks.pictures import collage, jpeg_file, small_files
from benchmarks.tables import publish, table
from benchmarks.timing import best_time

IS_DONE = "document.querySelector('#report').textContent"
SIZES = (128, 96), (1152, 864)
CASES: list[tuple[str, dict[str, Any]]] = [
    *((model, {}) for model in ("quick", "photo", "schn-nf", "freqnet", "bicubic", "general-x4v3")),
    *(("quick", {option: True}) for option in ("ensemble", "adapt", "wrap")),
    ("quick", {"denoise": 0.5}),
    ("quick", {"deblur": 2}),
    ("general-x4v3", {"anchor": True}),
]


def flags(options: dict[str, Any]) -> list[str]:
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]


def through_python(files: list[Path], out: Path, model: str | Path, options: dict[str, Any]) -> None:
    for file in files:
        sr.upscale(file, model, **options).save(out / file.name)


def through_page(browser: Browser, url: str, files: list[Path], model: str, options: dict[str, Any]) -> float:
    """From the press of Upscale until the downloads are offered."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.set_default_timeout(600_000)
        page.goto(f"{url}/?{urlencode({'tab': 'upscale', 'up_model': model} | options).lower()}")
        upload(page, "strip", *files)
        rest(page)
        page.click("#start")
        return best_time(partial(page.wait_for_function, IS_DONE, polling=20), 1)


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "out")
        peer = stand_in(folder / "general-x4v3.safetensors")
        inputs = [[jpeg_file(folder / f"{w}.jpg", w, h, 130)] for w, h in SIZES]
        clean = [[folder / f"{width}.png"] for width, _ in SIZES]  # adapting would decline a JPEG
        for (path,), (width, height) in zip(clean, SIZES, strict=True):
            sr.Degradation(scale=2, shrink="antialiased")(collage(2 * width, 2 * height)).save(path)
        inputs.append(small_files(folder / "small"))
        with chromium() as browser, served([*SR, "serve", "--model", str(peer)]) as server:
            for model, options in CASES:
                named, cells = peer if model == "general-x4v3" else model, []
                sr.upscale(inputs[0][0], named)
                for files in clean if "adapt" in options else inputs:
                    times = [best_time(partial(through_python, files, out, named, options), 1)]
                    shutil.rmtree(out)
                    times += [
                        best_time(partial(run_sr, "upscale", *files, "-o", out, "--model", named, *flags(options)), 1)
                    ]
                    times += [through_page(browser, server.url, files, model, options)]
                    cells.append(" / ".join(f"{seconds:.2f}" for seconds in times))
                rows.append([f"`{' '.join([model, *flags(options)])}`", *cells, *[""] * (3 - len(cells))])
    publish("wide", table(["Seconds: Python / command / page", "128 × 96", "1152 × 864", "200 small files"], rows))


if __name__ == "__main__":
    main()
