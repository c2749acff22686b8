"""Retakes the pictures of the README and the manual: python -m assets.screenshots DATA

DATA is the benchmarks' folder, for Real-ESRGAN's weights.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

import sr
from benchmarks.driving import chromium, rest, served, upload
from benchmarks.peer import WEIGHTS
from sr.analysis.inspection import maps_task
from sr.analysis.sample import Sample
from sr.files import read
from sr.inference.progress import finish
from sr.options import Options
from sr.resources import examples
from sr.views.drawing import draw
from sr.views.figure import Figure, Gallery, Image
from sr.views.maps import Colouring, MapPainter

FOLDER = Path(__file__).parent / "screenshots"
HERO_MAPS = (0, 0), (2, 1), (4, 0), (6, 1)  # the module and the map, from 0
VIEWS = {  # each one's address, and the height to show
    "how": ("view=how&noise=6&jpeg=60&model=photo&module=2", 1290),
    "compare": ("", 780),
    "maps": ("view=maps&module=2&map=1", 780),
    "attribution": ("view=attribution", 780),
    "upscale": ("tab=upscale", 900),
}


def draw_hero() -> None:
    """Draw the README's first picture: a damaged input, its restoration, and four hallucination maps."""
    truth = read(examples()["coffee"]).rgb()[8:392, 110:494]
    sample = Sample(sr.Degradation(2, 2, noise=5)(truth).frames[0], 4)
    maps = finish(maps_task(sample, Options("schn-an")))
    painter = MapPainter(maps, Colouring(gain=0.6, shared=False))
    some = [painter.colours(module, index, "").pixels for module, index in HERO_MAPS]
    mosaic = np.vstack([np.hstack(some[:2]), np.hstack(some[2:])])
    images = [
        Image("A small, blurred and noisy input", sample.low),
        Image("SCHN's restoration, at ×4", maps.results[-1]),
        Image("Four of its hallucination maps", mosaic),
    ]
    (FOLDER / "hero.png").write_bytes(draw(Figure("hero", "", [Gallery(images, 3)], ""), "png"))


def main(data: Path) -> None:
    draw_hero()
    models: dict[str, Any] = {"quick": "quick", "realesrgan": data / WEIGHTS}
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
