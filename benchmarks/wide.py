"""Every model and feature through Python, the command line and the page: python -m benchmarks.wide"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import sr  # isort: skip  # before torch, whose settings it makes
from playwright.sync_api import Page

from benchmarks.driving import SR, choose, chromium, redrawn, served, upload
from benchmarks.peer import best_time
from benchmarks.pictures import jpeg_file
from benchmarks.tables import publish, table
from sr.catalogue import BASELINES, NETWORKS

EFFORTS = {"fast": "Fast", "ensemble": "Ensemble", "adapt": "Adapt"}


def command(*arguments: object) -> None:
    subprocess.run([*SR, *map(str, arguments)], check=True, capture_output=True)


def once(work: Callable[[], object]) -> str:
    return f"{best_time(work, 1):.2f}"


def through_page(page: Page, url: str, files: list[Path], model: str, effort: str) -> str:
    """From the click on Upscale to the download's link."""
    page.goto(url)
    page.get_by_role("tab", name="Upscale").click()
    page.get_by_label("Model", exact=True).locator("visible=true").click()
    page.get_by_role("option", name=model).click()
    choose(page, "Format", "PNG")
    if effort:
        page.locator("#upscale").get_by_label(EFFORTS[effort]).check()
    with redrawn(page, "preview"):
        upload(page, "upscale-files", *files)

    def run() -> None:
        page.locator("#start").click()
        page.wait_for_selector(f"#downloads a[download$='{'.zip' if files[1:] else '.png'}']", timeout=600_000)

    return once(run)


def upscaling_row(page: Page, url: str, inputs: dict[str, list[Path]], out: Path, model: str, effort: str) -> list[str]:
    options: dict[str, Any] = {effort: True} if effort else {}
    flags = ["--model", model, *(f"--{name}" for name in options)]
    sr.upscale(inputs["thumbnail"][0], model)

    def in_python(files: list[Path]) -> None:
        for path in files:
            sr.upscale(path, model, **options).save(out / "result.png")

    row = [f"`{' '.join(flags[1:])}`"]
    for kind, files in inputs.items():
        if effort == "adapt" and kind == "folder":  # 200 adaptations say no more than one
            row.append("")
            continue
        in_shell = partial(command, "upscale", files[0].parent, "-o", out, "--format", "png", "--overwrite", *flags)
        row.append(
            " / ".join([once(partial(in_python, files)), once(in_shell), through_page(page, url, files, model, effort)])
        )
    return row


def other_rows(inputs: dict[str, list[Path]], out: Path) -> list[list[str]]:
    """The features whose part of the page is the Lab, which `benchmarks.page` times."""
    rows: dict[str, list[str]] = {name: [] for name in ("degrade", "inspect", "merge")}
    degradation, spoil = (
        sr.Degradation(2, 2, noise=5, jpeg=70),
        ["--sigma-x", "2", "--sigma-y", "2", "--noise", "5", "--jpeg", "70"],
    )

    def degrade(files: list[Path]) -> None:
        for path in files:
            degradation(path).save(out / "low.png")

    def merge(low: Path, other: Path) -> None:
        sr.merge(low, other).save(out / "merged.png")

    for files in inputs.values():
        shutil.rmtree(out)
        low, other = files[0], out / "other.png"
        ways: dict[str, Any] = {
            "degrade": (partial(degrade, files), partial(command, "degrade", low.parent, "-o", out, *spoil))
        }
        if len(files) == 1:
            sr.upscale(low, "lanczos").save(other)
            ways["merge"] = partial(merge, low, other), partial(command, "merge", low, other, "-o", out / "both.png")
        if files == inputs["thumbnail"]:  # the photo is too large to inspect
            ways["inspect"] = partial(sr.inspect, low), partial(command, "inspect", low, "-o", out)
        for name, row in rows.items():
            row.append(" / ".join(map(once, ways.get(name, ()))))
    return [[name, *row] for name, row in rows.items()]


def start_up(inputs: dict[str, list[Path]], out: Path) -> str:
    def to_png(kind: str) -> float:
        return best_time(partial(command, "upscale", inputs[kind][0], "-o", out / "a.png", "--overwrite"))

    thumbnail, photo = to_png("thumbnail"), to_png("photo")
    network = best_time(partial(sr.upscale, sr.upscale(inputs["photo"][0], "bicubic", 1)))
    rows = [
        ["`sr --help`", f"{best_time(partial(command, '--help')):.2f} s"],
        ["`sr upscale` of the thumbnail, which is nearly all start-up", f"{thumbnail:.2f} s"],
        ["`sr upscale` of the photo, from JPEG to PNG, less that", f"{photo - thumbnail:.2f} s"],
        ["… over the network's own time", f"{(photo - thumbnail) / network:.2f}×"],
    ]
    return table(["", "Best of three"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "out")
        inputs = {
            "thumbnail": [jpeg_file(folder / "thumbnail/a.jpg", 128, 96, 130)],
            "photo": [jpeg_file(folder / "photo/a.jpg", 1152, 864)],
            "folder": [jpeg_file(folder / f"folder/{n}.jpg", 64 + n % 33, 48 + n % 17, 11 * n) for n in range(200)],
        }
        publish("start-up", start_up(inputs, out))
        cases = [*((model, "") for model in (*NETWORKS, *BASELINES)), *(("photo", effort) for effort in EFFORTS)]
        with chromium() as browser, served() as server:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            rows = [upscaling_row(page, server.url, inputs, out, *case) for case in cases]
        headings = ["Seconds: Python / command / page", "Thumbnail, 128 × 96", "Photo, 1152 × 864", "200 small files"]
        publish("wide", table(headings, rows + other_rows(inputs, out)))


if __name__ == "__main__":
    main()
