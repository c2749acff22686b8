"""Which input pixels made a spot of the result, model by model."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import PowerNorm

from sr.analysis.attribution import Attribution
from sr.analysis.sample import Result, Sample
from sr.inference.description import Box
from sr.views.figure import Card, Cards, ColourBar, Figure, Gallery, Image
from sr.words import counted, listed, size_text

BAR = ColourBar(PowerNorm(0.5, 0, 100), "% of that model's strongest pixel", "inferno", marks=(0, 10, 50, 100))
CROP_MARGIN = 24  # result pixels around the patch
CREDIT = (
    "The method is Gu and Dong's local attribution maps (2021). The diffusion index runs from 0, if one pixel does it "
    "all, to 100, if all count alike. Ours is of a window of {sizes} input pixels, so do not "
    "compare it with a paper's unless their window is the same."
)


def spot_figure(result: Result, patch: Box) -> Figure:
    """Show the result with the spot that is explained."""
    image = Image("", result.pixels, boxes=[patch], point=("spot_x", "spot_y"))
    x, y = patch.left + patch.width // 2, patch.top + patch.height // 2
    return Figure(
        "spot",
        f"The result of {result.label}",
        [Gallery([image], 1)],
        f"The spot is at ({x}, {y}).",
        [result.description],
        hint="Click another, or move it with the arrow keys.",
    )


def attribution_figure(sample: Sample, attributions: Sequence[Attribution], missing: Sequence[str] = ()) -> Figure:
    """Show each model's attribution over the input, and its crop. `missing` says why other models are not there."""
    title = "Which input pixels made the spot"
    if not attributions:
        return Figure("attribution", title, [], " ".join(f"{reason}." for reason in missing), input=sample.description)
    first = attributions[0]
    window, scale = first.window, sample.scale
    # The patch, in pixels of the window.
    patch = Box(
        first.patch.left // scale - window.left,
        first.patch.top // scale - window.top,
        max(1, first.patch.width // scale),
        max(1, first.patch.height // scale),
    )
    given = [Image("The input, and the spot", sample.low[window.slices], boxes=[patch])]
    if sample.truth is not None:
        given.append(_crop("The truth there", sample.truth, first.patch))
    cards = [Card("What is given", given)]
    cards += [_card(sample, attribution, window) for attribution in attributions]

    sentences = [_meaning(attributions)]
    if reaching := [attribution.description.label for attribution in attributions if attribution.reaches_edge]:
        verb = "uses" if len(reaching) == 1 else "use"
        sentences.append(f"{listed(reaching)} {verb} the window's edge, and may look further in the whole picture.")
    sentences += [f"{reason}." for reason in missing]
    sizes = dict.fromkeys(size_text((each.window.width, each.window.height)) for each in attributions)
    return Figure(
        "attribution",
        title,
        [Cards(cards, arrows=False, key=BAR)],
        " ".join([*sentences, CREDIT.format(sizes=" or ".join(sizes))]),
        [attribution.description for attribution in attributions],
    )


def _meaning(attributions: Sequence[Attribution]) -> str:
    first, *others = attributions
    if not first.pixels_used:
        return f"The spot is flat, so no input pixel adds any detail to it in {first.description.label}."
    sentence = f"{first.description.label} draws nine tenths of the spot's detail from "
    sentence += counted(first.pixels_used, "input pixel")
    for other in others:
        sentence += f"; {other.description.label} from {other.pixels_used:,}"
    return f"{sentence}."


def _card(sample: Sample, attribution: Attribution, window: Box) -> Card:
    """Show an attribution over `window`, which for FreqNet lies a few pixels from its own."""
    strengths = np.abs(attribution.map[window.slices])
    percentages = 100 * strengths / max(strengths.max(), 1e-12)
    # Where the attribution is weak, the picture shows through in dim grey.
    cover = np.clip(3 * np.asarray(BAR.norm(percentages)), 0, 1)[..., None]
    background = 0.45 * sample.low[window.slices].mean(2, keepdims=True)
    pixels = (cover * BAR.paint(percentages) + (1 - cover) * background).astype(np.uint8)

    patch, own = attribution.patch, attribution.window
    in_window = patch._replace(left=patch.left - own.left * sample.scale, top=patch.top - own.top * sample.scale)
    images = [
        Image("The pixels that it uses", pixels, percentages, "% of the strongest"),
        _crop("Its result there", attribution.result, in_window),
    ]
    return Card(attribution.description.label, images, f"Diffusion index {attribution.diffusion:.1f}")


def _crop(label: str, pixels: np.ndarray, patch: Box) -> Image:
    """Cut the patch out with a margin, and outline it."""
    left, top = max(0, patch.left - CROP_MARGIN), max(0, patch.top - CROP_MARGIN)
    crop = pixels[top : top + patch.height + 2 * CROP_MARGIN, left : left + patch.width + 2 * CROP_MARGIN]
    return Image(label, crop, boxes=[patch._replace(left=patch.left - left, top=patch.top - top)])
