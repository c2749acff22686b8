"""Draws the test chart among the examples: python -m assets.chart"""

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from sr.resources import shipped_folder

SIDE, OVERSAMPLING = 512, 4


def draw() -> Image.Image:
    half = SIDE * OVERSAMPLING // 2
    x, y = np.meshgrid(*[np.linspace(-1, 1, half)] * 2)
    star = np.where(np.hypot(x, y) < 0.95, np.sin(24 * np.arctan2(y, x)) > 0, 1)
    zones = 0.5 + 0.5 * np.cos(45 * (x * x + y * y))
    grey = np.block([[star, zones], [np.ones((half, 2 * half))]])
    chart = Image.fromarray((20 + 225 * grey).astype(np.uint8)).convert("RGB")
    pen, top = ImageDraw.Draw(chart), half + 40
    for size in (176, 136, 108, 88, 72, 60, 48, 40):
        pen.text(
            (48, top),
            "Sharp 0123 jigsaw, vex"[: 1700 // size],
            "#141414",
            ImageFont.truetype(findfont("DejaVu Sans"), size),
        )
        top += int(size * 1.25)
    for index, colour in enumerate(("#d62828", "#f7a400", "#2a9d4b", "#1d6fd6", "#7b2cbf", "#141414")):
        left = half + 110 + 140 * index
        pen.rectangle((left, half + 60, left + 139, half + 300), colour)
        for step in range(3):
            pen.line(
                (left + 46 * step, half + 360, left + 46 * step + 12 * index, 2 * half - 60), colour, 26 - 4 * index
            )
    return chart.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


if __name__ == "__main__":
    draw().save(shipped_folder("assets/examples") / "chart.png", optimize=True)
