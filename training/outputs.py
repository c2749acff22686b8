"""Read a run's folder to resume from it, and write the reports into it."""

import csv
import os
from pathlib import Path

import torch
from torch import Tensor, nn

from sr.atomic import whole_file
from sr.errors import SettingError, SRError
from sr.files import Origin, Picture, origin_of
from sr.models.checkpoint import save_checkpoint
from sr.models.names import FILE_NAME

from . import figures
from .console import say
from .folder import Folder
from .learner import Learner
from .run import Run
from .state import STATE_FILE, History, load_state, save_state
from .validation import draw_validation

SCORES_FILE = "scores.csv"
CURVES_FILE = "loss.png"
SAMPLES_FILE = "samples.png"
SCORE_COLUMNS = ("step", "seconds", "loss", "psnr", "ssim", "bicubic_psnr", "bicubic_ssim")
# The tag of a run's own pictures, which keeps them out of its data when its folder lies inside that one.
ORIGIN = Origin("training")
# The name in a state file of the starting model's samples. With them, a resumed run needs nothing of that model.
START_SAMPLES = "start.samples"
SMALLEST_GAIN = 0.01  # in dB


class Diverged(SRError):
    """Training has reached numbers that are not finite."""

    def __init__(self, step: int) -> None:
        super().__init__(
            f"training diverged by step {step:,}: its numbers are no longer finite. "
            "What was last saved is untouched; try a lower --set rate"
        )


class FileInTheWay(FileExistsError):
    """A file that the run would write is someone else's."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is in the way, and is not this run's; move it, or choose another --out")


def load_saved_run(run: Run, folder: Folder) -> tuple[History, dict[str, Tensor]]:
    """Load what `run.out` holds of this run, which for a new run is nothing. Refuse now what would fail at a report."""
    if run.out.exists() and not run.out.is_dir():
        raise SettingError(f"{run.out}: not a folder")
    run.out.mkdir(parents=True, exist_ok=True)
    if not os.access(run.out, os.W_OK):
        raise SettingError(f"{run.out}: cannot be written to")
    if (run.out / STATE_FILE).exists():
        history, tensors = load_state(run.out / STATE_FILE, run.identity(folder))
    elif (run.out / FILE_NAME).exists():
        raise SettingError(f"{run.out} holds a model but no run to resume; choose another --out")
    else:
        history = History()
        tensors = {}
    _check_own_files(run.out)
    return history, tensors


def _check_own_files(out: Path) -> None:
    """Refuse to replace any file that an earlier report of the same run did not write."""
    has_reported = (out / STATE_FILE).exists()
    for name in (SCORES_FILE, CURVES_FILE, SAMPLES_FILE):
        path = out / name
        if not os.path.lexists(path):
            continue
        if name == SCORES_FILE:
            is_ours = path.is_file() and path.read_bytes().startswith(b"step,seconds,loss,")
        else:
            is_ours = origin_of(path) == ORIGIN
        if not (has_reported and is_ours):
            raise FileInTheWay(path)


class Reporter:
    """Scores a run's network on the held-out pictures, and writes the run's files."""

    def __init__(self, run: Run, folder: Folder, history: History, saved: dict[str, Tensor]) -> None:
        self.run = run
        self.folder = folder
        self.history = history
        self.validation = draw_validation(folder, run.recipe)
        self.bicubic = self.validation.enlarge_by_bicubic()
        self.bicubic_scores = self.validation.score(self.bicubic)
        self.start_samples = saved.get(START_SAMPLES)  # as bytes

    def score_start(self, net: nn.Module, device: torch.device) -> None:
        """Score the model that a fine-tune starts from, as step 0.

        Nothing is written yet, so that a run which fails at once can be begun again with other settings.
        """
        results = self.validation.enlarge(net, device)
        self.start_samples = (255 * results[: figures.SAMPLE_ROWS]).round().to(torch.uint8)
        row = {"step": 0, "seconds": 0, **self._score(results)}
        self.history.add_scores(row)
        say(f"step 0, the starting model {self.run.start_name}: {_describe_scores(row)}")

    def report(self, learner: Learner) -> None:
        """Score the network and write every file, unless some number is not finite."""
        history = self.history
        results = self.validation.enlarge(learner.net, learner.device)
        # A checkpoint is in half precision, where weights overflow sooner.
        half_weights = [weight.half() for weight in learner.net.parameters()]
        if not all(tensor.isfinite().all() for tensor in [results, *learner.tensors().values(), *half_weights]):
            raise Diverged(history.step)

        _, loss = history.losses[-1]
        row = {"step": history.step, "seconds": history.seconds, "loss": loss, **self._score(results)}
        history.add_scores(row)
        self._write_files(learner, results)
        say(f"step {history.step:,}, {history.seconds:.0f} s: loss {loss:.5f}, {_describe_scores(row)}")

    def _score(self, results: Tensor) -> dict[str, float]:
        bicubic = {f"bicubic_{name}": score for name, score in self.bicubic_scores.items()}
        return self.validation.score(results) | bicubic

    def _write_files(self, learner: Learner, results: Tensor) -> None:
        run = self.run
        tensors = learner.tensors()
        columns = {"input": self.validation.low, "bicubic": self.bicubic}
        if self.start_samples is not None:
            tensors[START_SAMPLES] = self.start_samples
            columns["starting model"] = self.start_samples / 255
        columns["result"] = results
        columns["truth"] = self.validation.truth

        _check_own_files(run.out)
        # The state comes first, because all the other files can be made again from it.
        save_state(run.out / STATE_FILE, run.identity(self.folder), self.history, tensors)
        save_checkpoint(run.out / FILE_NAME, learner.net, run.coverage, run.provenance(self.folder, self.history))
        _write_scores(run.out / SCORES_FILE, self.history.scores)
        Picture((figures.draw_curves(self.history),)).tagged(ORIGIN).save(run.out / CURVES_FILE)
        Picture((figures.draw_samples(columns),)).tagged(ORIGIN).save(run.out / SAMPLES_FILE)


def _write_scores(path: Path, rows: list[dict[str, float]]) -> None:
    with whole_file(path) as temporary, temporary.open("w", newline="") as file:
        writer = csv.DictWriter(file, SCORE_COLUMNS, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({column: round(value, 6) for column, value in row.items()})


def _describe_scores(row: dict[str, float]) -> str:
    return (
        f"held-out PSNR {row['psnr']:.2f} dB (bicubic {row['bicubic_psnr']:.2f}), "
        f"SSIM {row['ssim']:.4f} ({row['bicubic_ssim']:.4f})"
    )


def describe_gain(start: dict[str, float], end: dict[str, float], start_name: str | None, held_out: int) -> str:
    """Say what a fine-tune gained, from the scores of its starting model and of its last report."""
    pictures = "1 held-out picture" if held_out == 1 else f"{held_out} held-out pictures"
    change = (
        f"PSNR went from {start['psnr']:.2f} to {end['psnr']:.2f} dB, "
        f"and SSIM from {start['ssim']:.4f} to {end['ssim']:.4f}."
    )
    gain = end["psnr"] - start["psnr"]
    if gain >= SMALLEST_GAIN:
        text = f"Fine-tuning gained {gain:.2f} dB over {start_name} on {pictures}: {change}"
    else:
        text = (
            f"Fine-tuning gained nothing over {start_name} on {pictures}: {change} "
            f"Keep using {start_name}, or train for longer or on more pictures."
        )
    if end["psnr"] < end["bicubic_psnr"]:
        text += f" Plain bicubic enlargement scores higher than the result, at {end['bicubic_psnr']:.2f} dB."
    return text
