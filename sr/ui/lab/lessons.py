"""Experiments of one click. A test holds each answer to the shipped weights, by the figure that it points at."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Lesson:
    question: str
    settings: dict[str, Any]  # all others are as the page opens
    answer: str
    figure: str  # the id of the panel that proves it
    free: tuple[str, ...] = ()  # the keys that the answer itself invites a change of


_SHARP = {"sigma_x": 0, "sigma_y": 0}
LESSONS = {
    "shrinking": Lesson(
        "Can the best model lose to bicubic?",
        _SHARP | {"model": "freqnet", "left": "bicubic"},
        "Yes. Plain shrinking turns fine detail into false patterns. freqnet never saw those in training, so it "
        "sharpens them, and its PSNR falls below bicubic's. Set Shrinking to antialiased, and it leads by over 2 dB.",
        figure="scores",
        free=("shrink",),
    ),
    "blur": Lesson(
        "Can more blur give a better result?",
        {"view": "robustness", "compared_models": ["bicubic"]},
        "Up to a point. The curve of schn-nf is higher at σ = 1.5 than with no blur at all. Some blur keeps plain "
        "shrinking from making false patterns, and the network can undo the blur.",
        figure="curves",
        free=("sigma_x", "sigma_y"),
    ),
    "noise": Lesson(
        "What does noise do to a model that never saw any?",
        {"noise": 25, "model": "schn-an", "left": "schn-nf"},
        "schn-nf takes the noise for detail and keeps it, so its PSNR is no more than 1 dB over bicubic's. schn-an is "
        "the same network trained with noise, and is over 3 dB ahead of it.",
        figure="scores",
    ),
    "edges": Lesson(
        "What do the hallucination maps follow?",
        {"view": "maps"},
        "They follow edges. In the steepest quarter of the picture, the maps stray from their medians over 1.5 times "
        "as far as in the flattest. Nobody told the network where to look: it was trained only on its results' error.",
        figure="edges",
        free=("module", "map"),
    ),
    "warp": Lesson(
        "What is the warp really worth?",
        {"view": "ablation", "warp": 0},
        "One to three decibels, which is what freezing every map costs here. Further down, “Remove all” costs over "
        "8 dB, but mostly because zeros are an input that the network never saw.",
        figure="ablation-slider",
    ),
    "reach": Lesson(
        "Does the warp let a network see further?",
        {"view": "attribution", "warp": 0, "compared_models": []},
        "Yes. The diffusion index says how widely the input pixels that made a spot are spread. With every map frozen, "
        "the index of schn-nf falls by more than a third.",
        figure="attribution",
    ),
    "rings": Lesson(
        "What is lost above ring 7?",
        _SHARP | {"view": "frequencies", "shrink": "antialiased", "model": "freqnet", "compared_models": []},
        "An input a quarter the size holds only rings 0 to 7. From ring 9 on, bicubic has under half of the truth's "
        "strength. freqnet infers enough to bring rings 8 to 11 back to over two thirds of it.",
        figure="strength",
    ),
}


def lessons_data() -> dict[str, dict[str, Any]]:
    """Describe the lessons for their widgets."""
    return {key: vars(lesson) for key, lesson in LESSONS.items()}
