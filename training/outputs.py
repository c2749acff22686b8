"""The run's folder: what is read from it to resume, and what each report writes."""

import os
from pathlib import Path

import torch
from torch import Tensor

from sr.atomic import whole_file
from sr.errors import SettingError, SRError
from sr.files import Origin, Picture, origin_of
from sr.models.checkpoint import save_checkpoint
from sr.models.names import FILE_NAME

from . import figures
from .console import say
from .folder import TAG, Folder
from .learner import Learner
from .run import Run
from .state import STATE_FILE, History, load_state, save_state
from .validation import Validation, enlarged, scores


class Diverged(SRError):
    def __init__(self, step: int) -> None:
        super().__init__(
            f"training diverged by step {step:,}: its numbers are no longer finite. "
            "What was last saved is untouched; try a lower --set rate"
        )


def saved_run(run: Run, folder: Folder) -> tuple[History, dict[str, Tensor]]:
    """What `run.out` holds of this run, which for a new one is nothing. Refuses now what would fail at a report."""
    if run.out.exists() and not run.out.is_dir():
        raise SettingError(f"{run.out}: not a folder")
    run.out.mkdir(parents=True, exist_ok=True)
    if not os.access(run.out, os.W_OK):
        raise SettingError(f"{run.out}: cannot be written to")
    if (run.out / STATE_FILE).exists():
        saved = load_state(run.out / STATE_FILE, run.identity(folder))
        check_own_files(run.out)
        return saved
    if (run.out / FILE_NAME).exists():
        raise SettingError(f"{run.out} holds a model but no run to resume; choose another --out")
    check_own_files(run.out)
    return History(), {}


def check_own_files(out: Path) -> None:
    """A report replaces only what an earlier report of the same run wrote."""
    resumed = (out / STATE_FILE).exists()
    for path in filter(os.path.lexists, (out / name for name in ("scores.csv", "loss.png", "samples.png"))):
        if path.suffix == ".png":
            own = origin_of(path) == Origin(TAG)
        else:
            own = path.is_file() and path.read_bytes().startswith(b"step,seconds,loss,")
        if not (resumed and own):
            raise in_the_way(path)


def in_the_way(path: Path) -> OSError:
    return FileExistsError(f"{path} is in the way, and is not this run's; move it, or choose another --out")


def report(run: Run, folder: Folder, history: History, learner: Learner, validation: Validation) -> None:
    """Score the network, and if all is finite, write every file."""
    net, device = learner.net, learner.device
    results = enlarged(net, validation.low, device)
    # A checkpoint is in half precision, where weights overflow sooner.
    numbers = [results, *learner.tensors().values(), *(weight.half() for weight in net.parameters())]
    if not all(map(torch.all, map(torch.isfinite, numbers))):
        raise Diverged(history.step)

    row = {"step": history.step, "seconds": history.seconds, "loss": history.losses[-1][1]}
    row |= scores(results, validation.truth)
    row |= {f"bicubic_{name}": score for name, score in scores(validation.bicubic, validation.truth).items()}
    history.scores = [*(earlier for earlier in history.scores if earlier["step"] < history.step), row]

    check_own_files(run.out)
    # The state comes first: all the others can be made again from it.
    save_state(run.out / STATE_FILE, run.identity(folder), history, learner.tensors())
    save_checkpoint(run.out / FILE_NAME, net, run.recipe.coverage, run.provenance(folder, history, device))
    lines = [row, *([str(round(value, 6)) for value in each.values()] for each in history.scores)]
    with whole_file(run.out / "scores.csv") as temporary:
        temporary.write_text("".join(",".join(line) + "\n" for line in lines))
    for name, pixels in (("loss", figures.curves(history)), ("samples", figures.samples(validation, results))):
        Picture((pixels,)).tagged(Origin(TAG)).save(run.out / f"{name}.png")
    say(
        f"step {history.step:,}, {history.seconds:.0f} s: loss {row['loss']:.5f}, held-out PSNR {row['psnr']:.2f} dB "
        f"(bicubic {row['bicubic_psnr']:.2f}), SSIM {row['ssim']:.4f} ({row['bicubic_ssim']:.4f})"
    )
