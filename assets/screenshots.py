"""Retakes the pictures of the README and the manual: python -m assets.screenshots DATA

DATA is the benchmarks' folder, for Real-ESRGAN's weights.
"""

import sys
from pathlib import Path
from typing import Any

import sr
from benchmarks.driving import chromium, rest, served, upload
from benchmarks.peer import Peer
from sr.resources import examples

FOLDER = Path(__file__).parent / "screenshots"
VIEWS = {  # each one's address, and the height to show
    "how": ("view=how&noise=6&jpeg=60&model=photo&module=2", 1290),
    "compare": ("", 780),
    "maps": ("view=maps&module=2&map=1", 780),
    "robustness": ("view=robustness", 780),
    "upscale": ("tab=upscale", 900),
}


def main(data: Path) -> None:
    models: dict[str, Any] = {"quick": "quick", "Real-ESRGAN": Peer(data)}
    crops, smooth = [(120, 70, 128, 128)], sr.Degradation(shrink="antialiased")
    sr.figure(examples()["cat"], FOLDER / "anchor.png", models, crops=crops, degradation=smooth, anchor=True)
    with served() as server, chromium() as browser:
        for name, (query, height) in VIEWS.items():
            page = browser.new_page(viewport={"width": 1440, "height": height})
            page.goto(f"{server.url}/?{query}")
            if name == "upscale":
                upload(page, "strip", examples()["cat"], examples()["rocket"], examples()["coffee"])
                rest(page)
                page.click("#start")
            rest(page)
            page.screenshot(path=FOLDER / f"{name}.jpg", quality=88)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
