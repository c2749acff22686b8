"""Pictures and their errors, DCT channel by channel."""

import numpy as np
from matplotlib.colors import LogNorm, SymLogNorm

from sr.analysis.spectra import basis_pattern, by_ring, channel_errors, channels
from sr.imaging.dct import BLOCK
from sr.views.compare import planes_figure
from sr.views.sheet import (
    BAR,
    FAINT,
    HALF,
    LABEL,
    RULE,
    SEQUENTIAL,
    Box,
    Figure,
    Sheet,
    cells,
    coloured,
    symmetric,
)  # fmt: skip

LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # safe for colour blindness


def mosaic_figure(name: str, pixels: np.ndarray) -> Figure:
    maps = channels(pixels)
    mosaic = maps.transpose(0, 2, 1, 3).reshape(BLOCK * maps.shape[2], BLOCK * maps.shape[3])
    # Fixed, so that two pictures' mosaics can be compared.
    norm = SymLogNorm(2, 0.5, vmin=-1000, vmax=1000)
    sheet = Sheet("mosaic", f"All {BLOCK * BLOCK:,} DCT channels of {name}", HALF)
    side = sheet.body.width - 22
    area = Box(sheet.body.x + 22, sheet.body.y + LABEL, side, side)
    box = sheet.picture(area, coloured(mosaic, norm), stretch=True)
    for k in (0, 8, 16, 24, 31):
        at = (k + 0.5) / BLOCK * side
        sheet.text(box.x + at, box.y - 9, str(k) if k else "v 0", ha="center", size=11, color=FAINT)
        sheet.text(box.x - 4, box.y + at, str(k) if k else "u 0", ha="right", size=11, color=FAINT)
    ticks = (-1000, -100, -10, 0, 10, 100, 1000)
    sheet.bar(box._replace(y=box.bottom), norm, "coefficient, in grey levels (logarithmic)", ticks=ticks)
    caption = "Each cell maps one frequency over the picture. Detail gets finer down and to the right; pale means none."
    return sheet.finish(box.bottom + BAR, caption, grid=box)


def channel_figure(
    u: int, v: int, name: str, enlarged: np.ndarray, result: np.ndarray, truth: np.ndarray | None
) -> Figure:
    maps = {"Input (bicubic)": channels(enlarged)[u, v], "Result": channels(result)[u, v]}
    if truth is None:
        maps["Result less input (no truth)"] = maps["Result"] - maps["Input (bicubic)"]
    else:
        maps["Truth"] = channels(truth)[u, v]
        maps["Error: result less truth"] = maps["Result"] - maps["Truth"]
    sheet = Sheet(f"channel-{u}-{v}", f"Channel u = {u}, v = {v}, with {name}", HALF)
    norm, pattern = symmetric(*maps.values(), percentile=99), basis_pattern(u, v)
    key = Box(sheet.body.x, sheet.body.y + LABEL, 80, 80)
    sheet.picture(key, coloured(pattern, symmetric(pattern, percentile=100), "gray"), "Pattern")
    for index, line in enumerate((f"{BLOCK} × {BLOCK} px", "Periods:", f"{u / 2:g} down", f"{v / 2:g} across")):
        sheet.text(key.x, key.bottom + 12 + 15 * index, line, size=11, color=FAINT)
    boxes = cells(sheet.body._replace(x=key.right + 12, width=sheet.body.right - key.right - 12), 2, 2, result.shape)
    for box, (label, values) in zip(boxes, maps.items(), strict=False):
        sheet.picture(box, coloured(values, norm), label)
    bottom = max(boxes[-1].bottom, key.bottom + 20)
    sheet.bar(Box(boxes[0].x, bottom, boxes[1].right - boxes[0].x, BAR), norm, "coefficient, in grey levels")
    caption = (
        "Each square is a block of the picture, coloured by how much of the pattern it holds; blue is its negative."
    )
    return sheet.finish(bottom + BAR, caption)


def errors_figure(results: dict[str, np.ndarray], bicubic: np.ndarray, truth: np.ndarray | None) -> Figure:
    """Each model's error by channel and by ring; with no truth, how far it departs from bicubic."""
    if truth is None:
        what, title, reference = "change", "What each model adds to bicubic, by frequency", bicubic
        caption = "There is no truth, so this shows how much each model changes, and not which is right."
    else:
        what, title, reference = "error", "Error by frequency: where each model wins", truth
        caption = "Darker is closer to the truth. A ring is the channels with the same max(u, v); the top line wins it."
        results = {"bicubic": bicubic} | results
    errors = {name: np.maximum(channel_errors(result, reference), 0.01) for name, result in results.items()}
    top = max(1.0, float(f"{max(np.percentile(error, 99.5) for error in errors.values()):.1g}"))
    norm, sheet = LogNorm(top / 100, top), Sheet("errors", title)
    boxes = cells(sheet.body, 5, -(-len(errors) // 5), (1, 1))
    for box, (name, error) in zip(boxes, errors.items(), strict=False):
        sheet.picture(box, coloured(error, norm, SEQUENTIAL), name)
    unit = f"RMS {what} of each channel, in grey levels; (0, 0) is at the top left"
    sheet.bar(sheet.body._replace(y=boxes[-1].bottom), norm, unit, SEQUENTIAL)

    plot = Box(sheet.body.x + 36, boxes[-1].bottom + BAR + 2 * LABEL, sheet.body.width - 230, 190)
    axes = sheet.axes(plot)
    for index, (name, error) in enumerate(errors.items()):
        line = by_ring(error) if truth is None else 20 * np.log10(by_ring(errors["bicubic"]) / by_ring(error))
        colour = FAINT if name == "bicubic" else LINES[index % len(LINES)]
        axes.plot(line, color=colour, linewidth=2, marker="o", markersize=3)
        sheet.text(plot.right + 16, plot.y + 8 + 18 * index, f"● {name}", color=colour)
    axes.set(xlim=(-0.3, BLOCK - 0.7), xticks=range(0, BLOCK, 4))
    axes.grid(axis="y", color=RULE)
    measure = "RMS change by ring, in grey levels" if truth is None else "Gain over bicubic by ring, in dB"
    sheet.text(sheet.body.x, plot.y - LABEL * 0.7, measure)
    sheet.text(
        plot.x + plot.width / 2, plot.bottom + 28, "ring, from coarse to fine", ha="center", size=11, color=FAINT
    )
    return sheet.finish(plot.bottom + 32, caption)


def branches_figure(planes: dict[str, np.ndarray]) -> Figure:
    labelled = {"Spatial branch (SEN)": planes["spatial"], "Frequency branch (FRN)": planes["frequency"]}
    caption = "Both add to the bicubic enlargement: red lightens and blue darkens. Mind the two scales."
    if np.percentile(np.abs(planes["frequency"]), 99) < 0.5:
        caption += " The frequency branch adds under one grey level here, so switching it off hardly shows."
    return planes_figure(Sheet("branches", "What FreqNet's two branches add", HALF), labelled, caption, shared=False)
