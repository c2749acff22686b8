"""Experiments of one click. A test holds each answer to the shipped weights."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Lesson:
    question: str
    settings: dict[str, Any]  # all others are as the page opens
    answer: str


_SHARP = {"sigma_x": 0, "sigma_y": 0}
LESSONS = {
    "shrinking": Lesson(
        "Can the best model lose to bicubic?",
        _SHARP | {"model": "freqnet", "left": "bicubic"},
        "Yes: freqnet has only seen antialiased shrinking, so it sharpens the false detail of plain shrinking, and "
        "falls below bicubic. Set Shrinking to antialiased, and it is the best model here.",
    ),
    "blur": Lesson(
        "Can more blur give a better result?",
        {"view": "robustness", "rivals": ["bicubic"]},
        "Up to a point: schn-nf scores higher at σ = 1.5 than with no blur at all. Some blur keeps plain shrinking "
        "from turning fine detail into false patterns, and the network can undo the blur.",
    ),
    "noise": Lesson(
        "What does noise do to a model that never saw any?",
        {"noise": 25, "model": "schn-an", "left": "schn-nf"},
        "schn-nf takes the noise for detail and keeps it, so it is within 1 dB of bicubic. schn-an is the same "
        "network trained with noise, and is over 3 dB ahead of it.",
    ),
    "edges": Lesson(
        "What do the hallucination maps follow?",
        {"view": "maps"},
        "They follow edges: a map strays from its median over 1.5 times as far there as in flat areas. Nobody told the "
        "network where to look; it was trained only on its results' error.",
    ),
    "warp": Lesson(
        "What is the warp really worth?",
        {"view": "ablation", "warp": 0},
        "One to three decibels: that is what freezing every map costs. Switching all outputs off costs over 8 dB, but "
        "mostly because zeros are an input that the network never saw.",
    ),
    "rings": Lesson(
        "What is lost above ring 7?",
        _SHARP | {"view": "frequencies", "shrink": "antialiased", "model": "freqnet", "mosaic": "input", "rivals": []},
        "An input a quarter the size holds only the lowest 8 × 8 channels, so its mosaic fades beyond them: under "
        "half of the truth's strength is left. freqnet infers enough of the next rings to gain over 1 dB in them.",
    ),
}
