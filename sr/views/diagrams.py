"""The degradation and both networks, step by step, with what each step makes of a study. Our own drawing of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from sr.analysis.inspection import Inside, Inspection, interior
from sr.analysis.scores import psnr
from sr.analysis.study import Study, luma_difference
from sr.files import Picture
from sr.imaging.degrade import blur
from sr.imaging.pixels import to_pixels, to_tensor
from sr.inference.degrade import Degradation
from sr.models import Model
from sr.nets import FreqNet
from sr.views.figure import Bar, Figure, Flow, Image, Step, symmetric
from sr.views.frequencies import BRANCH_NAMES, mosaic_image
from sr.views.maps import Colouring, Maps, feature_bar
from sr.views.previews import reduced

CLOSE_UP = 48  # input pixels: few enough that a thumbnail shows each


def close_up(pixels: np.ndarray, study: Study, label: str = "") -> Image:
    """The same place in the input or in a picture of the result's size: the middle, and a little above."""
    (height, width), factor = study.low.shape[:2], len(pixels) // len(study.low)
    top, left = max(0, height - CLOSE_UP) // 4 * factor, max(0, width - CLOSE_UP) // 2 * factor
    return Image(label, pixels[top : top + CLOSE_UP * factor, left : left + CLOSE_UP * factor])


def thumbnail(pixels: np.ndarray) -> Image:
    return Image("", reduced(Picture((pixels,)), 256).frames[0])


def problem_figure(study: Study, degradation: Degradation | None, seed: int) -> Figure:
    size = "{1} × {0} pixels".format(*study.low.shape)
    last = Step(
        "Input", [close_up(study.low, study)], f"All that the network gets: {size}.", {"view": "compare"}, "Compare"
    )
    if degradation is None or study.truth is None:
        return Figure(
            "problem", "A real input", [Flow([last])], "It is already small: its truth and damage are unknown."
        )
    d = degradation
    shrunk, noisy = (
        stage(study.truth, seed).frames[0] for stage in (replace(d, noise=0, jpeg=None), replace(d, jpeg=None))
    )
    stages = [
        ("Truth", study.truth, "The sharp original."),
        (
            "Blur",
            to_pixels(blur(to_tensor(study.truth), d.kernel())),
            f"A soft lens or a shaking hand: σ {d.sigma_x:g} × {d.sigma_y:g}.",
        ),
        ("Shrink", shrunk, f"One pixel for every {d.scale**2}, by {d.shrink} shrinking."),
        ("Noise", noisy, f"The sensor's grain: {f'{d.noise:g} grey levels' if d.noise else 'none now'}."),
        ("JPEG", study.low, f"Compression: {f'quality {d.jpeg}' if d.jpeg else 'none now'}."),
    ]
    steps = [Step(title, [close_up(pixels, study)], note) for title, pixels, note in stages]
    steps[1] = replace(steps[1], pick={"view": "robustness", "sweep": "sigma"}, invitation="Vary it")
    steps[3] = replace(steps[3], pick={"view": "robustness", "sweep": "noise"}, invitation="Vary it")
    steps[4] = replace(steps[4], pick={"view": "robustness", "sweep": "jpeg"}, invitation="Vary it")
    return Figure("problem", "From the truth to the input", [Flow([*steps, last])], "A close-up of the region.")


def schn_figure(name: str, study: Study, seen: Inspection, warp: float) -> Figure:
    maps, (modules, outputs) = Maps(seen.offsets, Colouring()), seen.offsets.shape[:2]
    steps = [Step("Input", [close_up(study.low, study)], "A convolution and a residual block turn it into features.")]
    for index, result in enumerate(seen.results):
        images = [maps.image(index, output, switch=f"{index + 1}.{output + 1}") for output in range(outputs)]
        score = "" if study.truth is None else f"Its result: {psnr(result.frames[0], study.truth):.2f} dB"
        steps.append(
            Step(f"Module {index + 1}", [*images, close_up(result.frames[0], study)], score, {"module": index}, "Open")
        )
    note = f"Bicubic, plus the detail that module {modules}'s head draws."
    steps.append(Step("Result", [close_up(seen.results[-1].frames[0], study)], note, {"view": "ablation"}, "Ablation"))
    caption = (
        "Each module shows its maps of shifts, where hue is the direction, and the result so far. "
        "Click a map to switch its copy off." + f" The strength of the warp is {warp:g}." * (warp != 1)
    )
    return Figure(
        "schn", f"{name}: {modules} modules, each with {outputs} map{'s' * (outputs > 1)}", [Flow(steps)], caption
    )


def module_figure(index: int, seen: Inspection, inside: Inside) -> Figure:
    maps, grey, count = Maps(seen.offsets, Colouring()), feature_bar(inside.entering), len(inside.copies)
    signed = Bar(symmetric(interior(inside.copies - inside.entering)), "change in activation")
    steps = [
        Step(
            "Features", [Image.of("", inside.entering, grey)], f"Channel {inside.channel + 1}, of the many that enter."
        ),
        Step(
            "Offset branches",
            [maps.image(index, output, switch=f"{index + 1}.{output + 1}") for output in range(count)],
            "Each has two convolutions, which predict a shift for every pixel.",
            {"view": "maps", "module": index},
            "Study the maps",
        ),
        Step(
            "Warp",
            [Image.of(f"{index + 1}.{k + 1}", copy - inside.entering, signed) for k, copy in enumerate(inside.copies)],
            "Each map makes a shifted copy. Red and blue show where it differs.",
            {"view": "ablation"},
            "What is it worth?",
        ),
        Step(
            "Fusion",
            [Image.of("", inside.fused, feature_bar(inside.fused))],
            "A convolution joins the original and its copies.",
        ),
    ]
    caption = "The fused features go on to the next module, and to a head that draws this module's result."
    return Figure(f"module-{index + 1}", f"Inside module {index + 1}", [Flow(steps)], caption)


def freqnet_figure(
    model: Model, study: Study, bicubic: np.ndarray, result: np.ndarray, planes: Mapping[str, np.ndarray]
) -> Figure:
    net, studied = cast(FreqNet, model.net), {"view": "frequencies"}
    region, weights = net.settings.region, net.weights()
    bar = Bar(symmetric(*planes.values()), "grey levels of luma")
    branches = [Image.of(BRANCH_NAMES[name].split()[0], plane, bar) for name, plane in planes.items()]
    formula = " + ".join(f"{weight:g} × {name}" for name, weight in weights.items())
    steps = [
        Step("Bicubic", [thumbnail(bicubic)], "The input at full size, and still soft."),
        Step(
            "Block DCT",
            [mosaic_image("", bicubic)[0]],
            "Each cell maps one wave over the picture. Most are nearly empty.",
            studied | {"mosaic": "input"},
            "Open the channels",
        ),
        Step(
            "Two branches",
            branches,
            "One reads the pixels, and one the DCT maps. Each predicts what is missing.",
            studied,
            "Study them",
        ),
        Step("Sum", [Image.of("", luma_difference(result, bicubic), bar)], f"{formula}."),
        Step(
            "Corrected maps",
            [mosaic_image("", result)[0]],
            f"The sum is added to the lowest {region} × {region} channels.",
        ),
        Step("Inverse DCT", [thumbnail(result)], "Back to pixels. The colour stays bicubic's."),
    ]
    caption = "The branches and their sum are shown as pixels: red lightens, and blue darkens."
    return Figure("freqnet", f"{model.title}: two branches on {region**2} channels", [Flow(steps)], caption)
