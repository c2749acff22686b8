"""The lesson's figures: the degradation and both networks, step by step, on a close-up. The drawings are our own."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sr.analysis.attribution import detailed_spot
from sr.analysis.inspection import MapSet, WarpedChannel, interior
from sr.analysis.layers import Activations
from sr.analysis.region import box_around
from sr.analysis.sample import Result, Sample, luma_difference
from sr.analysis.spectra import Branches, basis_pattern, dct_channels
from sr.files.pixels import size_of
from sr.imaging.dct import BLOCK
from sr.imaging.degrade import blur
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.description import Box
from sr.views.compare import psnr_text
from sr.views.figure import Card, Cards, ColourBar, Figure, Gallery, Image, symmetric_norm
from sr.views.frequencies import mosaic_image, pattern_pixels
from sr.views.maps import Colouring, MapPainter, feature_bar, map_name
from sr.words import counted, size_text

CLOSE_UP_SIDE = 32  # input pixels: few enough that a thumbnail shows each one
PATTERNS_PER_SIDE = 8
PATTERN_COUNTS = 1, 4, 16, 64


def close_up(sample: Sample) -> Box:
    """Choose the detailed part of the input that all of the lesson's figures show."""
    x, y = detailed_spot(sample)
    return box_around(x // sample.scale, y // sample.scale, CLOSE_UP_SIDE, size_of(sample.low))


def _large(box: Box, scale: int) -> tuple[slice, slice]:
    """Return the rows and columns of the same place in a picture that is `scale` times as large."""
    return Box(*(edge * scale for edge in box)).slices


def problem_figure(sample: Sample, box: Box, shrunk: np.ndarray | None, noisy: np.ndarray | None) -> Figure:
    """Show each step that damages the truth. `shrunk` and `noisy` are the input before its noise and before JPEG."""
    degradation = sample.description.degradation
    described = sample.cropped(box).description
    if degradation is None or sample.truth is None or shrunk is None or noisy is None:
        card = Card("Input", [Image("", sample.low[box.slices])], "This is all that the network gets.")
        caption = "This picture is already small, so its truth and its damage are unknown."
        return Figure("problem", "A real input", [Cards([card])], caption, input=described)

    large = _large(box, sample.scale)
    cards = [Card("Truth", [Image("", sample.truth[large])], "The sharp original.")]

    def add_step(title: str, pixels: np.ndarray, note: str, sweep: str = "") -> None:
        pick = {"view": "robustness", "sweep": sweep} if sweep else None
        cards.append(Card(title, [Image("", pixels)], note, pick, "Vary it"))

    if degradation.blurs:
        blurred = to_pixels(blur(to_tensor(sample.truth), degradation.kernel()))
        widths = f"{degradation.sigma_x:g} × {degradation.sigma_y:g}"
        add_step("Blur", blurred[large], f"A soft lens or a shaking hand, of width σ = {widths} pixels.", "sigma")
    add_step("Shrink", shrunk[box.slices], f"One pixel is left of every {degradation.scale**2}.")
    if degradation.noise:
        add_step("Noise", noisy[box.slices], f"The sensor's grain, of {degradation.noise:g} grey levels.", "noise")
    if degradation.jpeg:
        add_step("JPEG", sample.low[box.slices], f"Compression, at quality {degradation.jpeg}.", "jpeg")
    cards[-1] = replace(cards[-1], note=f"{cards[-1].note} This is the input: all that the network gets.")
    caption = f"A close-up of {size_text((box.width, box.height))} input pixels. Unused steps are left out."
    return Figure("problem", "From the truth to the input", [Cards(cards)], caption, input=described)


def features_figure(sample: Sample, box: Box, activations: Activations) -> Figure:
    """Show a few features beside the input. `activations` are of the close-up."""
    images = [Image("The input", sample.low[box.slices])]
    for number in _unlike_ones(activations.channels, 3):
        plane = activations.channels[number]
        images.append(Image.painted(f"Feature {number + 1}", plane, feature_bar(plane)))
    return Figure(
        "features",
        f"Three of the {activations.count} features that {activations.description.label} starts from",
        [Gallery(images, 4)],
        "White is a high number, and black is a low one.",
        [activations.description],
    )


def _unlike_ones(planes: Mapping[int, np.ndarray], count: int) -> list[int]:
    """Pick the first plane, and then each time the one that is least like those already picked."""
    numbers = list(planes)
    with np.errstate(invalid="ignore", divide="ignore"):  # a flat plane is like no other
        likeness = np.nan_to_num(np.abs(np.corrcoef([plane.ravel() for plane in planes.values()])))
    picked = [0]
    while len(picked) < min(count, len(numbers)):
        others = [index for index in range(len(numbers)) if index not in picked]
        picked.append(min(others, key=lambda index: likeness[index, picked].max()))
    return [numbers[index] for index in picked]


def warp_figure(sample: Sample, box: Box, maps: MapSet, warped: WarpedChannel, index: int) -> Figure:
    """Show one hallucination map at work on one feature."""
    painter = MapPainter(maps, Colouring(shared=False))
    module, window = warped.module, box.slices
    before, after = warped.entering[window], warped.copies[index][window]
    grey = feature_bar(before)
    signed = ColourBar(symmetric_norm(interior(after - before)), "change in activation")
    arrows = painter.arrows(module, index, sample.low, window)
    median = painter.median_text(module, index)
    cards = [
        Card("The input", [Image("", sample.low[window])], "The close-up that all of these show."),
        Card("A feature", [Image.painted("", before, grey)], f"Feature {warped.channel + 1}, as it enters the module."),
        Card(
            "The map, as arrows",
            [replace(arrows, label="")],
            f"Each pixel gets a shift. The arrows are {arrows.label}.",
        ),
        Card(
            "The same, as colours",
            [painter.colours(module, index, "", window)],
            "The wheel below gives each direction a colour.",
            {"view": "maps", "module": module, "map": index},
            "Study the maps",
        ),
        Card("The warped copy", [Image.painted("", after, grey)], "Each pixel has fetched the value at its shift."),
        Card("What changed", [Image.painted("", after - before, signed)], "Red is now higher, and blue is lower."),
    ]
    return Figure(
        f"map-{map_name(module, index)}-at-work",
        f"Hallucination map {map_name(module, index)} of {maps.description.label} at work",
        [Cards(cards, key=painter.wheel(painter.radii[module, index]), most_columns=3)],
        f"All pixels also share the median shift, of {median} pixels to the right and down. The arrows and colours "
        "show only how each pixel differs from that.",
        [maps.description],
        sample.cropped(box).description,
    )


def schn_figure(sample: Sample, box: Box, maps: MapSet, off: frozenset[tuple[int, int]]) -> Figure:
    """Show SCHN's modules in a row. `off` are the maps whose copies were switched off."""
    painter = MapPainter(maps, Colouring())
    modules, count = maps.offsets.shape[:2]
    cards = [Card("Input", [Image("", sample.low[box.slices])], "Its features enter the first module.")]
    for module, pixels in enumerate(maps.results):
        images = []
        for index in range(count):
            name = map_name(module, index)
            images.append(painter.colours(module, index, name, box.slices, switch=name, is_off=(module, index) in off))
        note = "" if sample.truth is None else f"Its result so far: {psnr_text(pixels, sample.truth)}"
        cards.append(Card(f"Module {module + 1}", images, note, {"module": module, "map": 0}, "See it work"))
    result = Image("", maps.results[-1][_large(box, sample.scale)])
    cards.append(Card("Result", [result], f"Drawn from module {modules}'s features."))
    caption = "The maps are of the same close-up."
    if sample.truth is not None:
        caption += " The scores are the PSNR of the whole region."
    return Figure(
        "schn",
        f"{maps.description.label}: {counted(modules, 'module')}, each with {counted(count, 'map')}",
        [Cards(cards)],
        caption,
        [maps.description],
        hint="Click a map to switch its copy off, and watch the scores.",
    )


def patterns_figure() -> Figure:
    """Show the lowest cosine patterns in their table."""
    gap = 4
    rows = [
        np.hstack([np.pad(pattern_pixels(u, v), [(0, gap), (0, gap), (0, 0)]) for v in range(PATTERNS_PER_SIDE)])
        for u in range(PATTERNS_PER_SIDE)
    ]
    image = Image(f"v = 0 to {PATTERNS_PER_SIDE - 1} to the right, and u downward", np.vstack(rows)[:-gap, :-gap])
    return Figure(
        "patterns",
        f"The {PATTERNS_PER_SIDE**2} coarsest of the {BLOCK**2:,} cosine patterns",
        [Gallery([image], 1)],
        f"Each is {BLOCK} × {BLOCK} pixels. u counts half waves down the block, and v counts them across it.",
    )


def block_figure(sample: Sample, box: Box, name: str, pixels: np.ndarray) -> Figure:
    """Build one block of a picture up from its strongest cosine patterns."""
    x, y = (box.left + box.width // 2) * sample.scale, (box.top + box.height // 2) * sample.scale
    place = box_around(x, y, BLOCK, size_of(pixels))
    weights = dct_channels(pixels[place.slices])[:, :, 0, 0]
    # The flat pattern comes first, since it gives the block's mean brightness.
    strength = np.abs(weights)
    strength[0, 0] = np.inf
    order = [divmod(int(number), BLOCK) for number in np.argsort(-strength, axis=None, kind="stable")]

    def sum_of(count: int) -> np.ndarray:
        block = 127.5 + sum(weights[u, v] * basis_pattern(u, v) for u, v in order[:count])
        return np.clip(block, 0, 255).round().astype(np.uint8)[..., None].repeat(3, 2)

    strongest = [
        Image(f"{weights[u, v]:+.0f} × (u {u}, v {v})".replace("-", "−"), pattern_pixels(u, v)) for u, v in order[:5]
    ]
    sums = [Image(f"Sum of {count}", sum_of(count)) for count in PATTERN_COUNTS]
    sums.append(Image("The block itself", sum_of(BLOCK**2)))
    return Figure(
        "block",
        f"One block of {name}, built from its cosine patterns",
        [Gallery(strongest, 5), Gallery(sums, 5)],
        "Above are the block's strongest patterns, each with its weight. Below, more and more of them are added up.",
        input=sample.description,
    )


def freqnet_figure(sample: Sample, box: Box, branches: Branches, start: Result, result: Result) -> Figure:
    """Show FreqNet step by step. `start` is its result with both branches off."""
    large = _large(box, sample.scale)
    own_scale = _large(box, branches.description.native_scale or sample.scale)
    planes = {branch: plane[own_scale] for branch, plane in branches.planes.items()}
    bar = ColourBar(symmetric_norm(*planes.values()), "grey levels of luma")
    formula = " + ".join(f"{weight:g} × {branch}" for branch, weight in branches.weights.items())
    region = branches.region
    cards = [
        Card("Enlarge", [Image("", start.pixels[large])], "The input at full size, and still soft."),
        Card(
            "DCT",
            [mosaic_image("", start.pixels[large])],
            f"Its {BLOCK**2:,} DCT channels. All but the coarse ones, at the top left, are nearly empty.",
            {"view": "frequencies", "mosaic_of": "input"},
            "Open them",
        ),
        Card(
            "Two branches",
            [Image.painted(branch.title(), plane, bar) for branch, plane in planes.items()],
            "One reads the pixels, and one reads the DCT channels. Each predicts what is missing.",
        ),
        Card(
            "Sum",
            [Image.painted("", luma_difference(result.pixels[large], start.pixels[large]), bar)],
            f"{formula}, added to the lowest {region} × {region} DCT channels.",
        ),
        Card("Inverse DCT", [Image("", result.pixels[large])], "Back to pixels. Only the brightness has changed."),
    ]
    return Figure(
        "freqnet",
        f"{result.label}, step by step",
        [Cards(cards)],
        f"The branches and their sum are shown as pixels: red lightens, and blue darkens. The weights of the sum and "
        f"the {region} × {region} are our choices. The paper gives no weights, and we read it as using 10 × 10.",
        [result.description],
        sample.cropped(box).description,
    )
