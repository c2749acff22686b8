"""Learning from the picture in hand, which the SCHN paper names as its future work.

The model's own result, shrunk a little, is sharper than the model could have made it, and shows this picture's
structures. A copy of the model trains on crops of that. The crops are clean, so they alone would make it unlearn the
removal of noise and blur. The copy is therefore held to what the model removed from the real input, and where that is
much, adapting is declined.
"""

import copy
import random
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.imaging.alpha import rgb_of
from sr.imaging.pixels import luma, quantise, to_tensor
from sr.imaging.resample import resize
from sr.inference.progress import Progress, Task
from sr.models import Model
from sr.models.devices import using
from sr.nets import Network

STEPS = 50
SLOW_STEPS = 20  # for a large network on a CPU in float32, which takes over twice as long for each
LARGE_NETWORK = 500_000  # parameters
LEARNING_RATE = 1e-4

SMALLEST_SIDE = 48
WINDOW_SIDE = 160  # a large picture is studied in a grid of such windows
WINDOWS_PER_SIDE = 3
CROP_SIDE = 64  # of a training pair's input
SHRINK_RANGE = (0.6, 0.9)
DRIFT_SIDE, DRIFT_MARGIN = 40, 4  # in input pixels
DRIFT_WEIGHT = 2
MOST_DAMAGE = 0.13  # chosen on held-out tiles, where it parts the clean ones from the compressed
FLAT_DETAIL = 20  # in grey levels squared; a patch with less detail than this counts as flat
STUDYING_SHARE = 0.2  # of the progress bar


def adapt_task(model: Model, frame: np.ndarray) -> Task[Model]:
    """Return a copy of `model` that is fine-tuned on the frame; or `model` itself, with a remark that says why."""
    if min(frame.shape[:2]) < SMALLEST_SIDE:
        yield Progress(1, remark=f"not adapted: a side is under {SMALLEST_SIDE} pixels, too little to learn from")
        return model
    windows = cut_windows(frame)
    pairs = []
    for window in windows:
        pairs.append((window, model(window).clamp(0, 1).cpu()))
        yield Progress(STUDYING_SHARE * len(pairs) / len(windows), "studying the picture")
    if np.mean([estimate_damage(window, result) for window, result in pairs]) > MOST_DAMAGE:
        yield Progress(1, remark="not adapted: too much noise, compression or blur to learn from")
        return model

    rng = random.Random(0)
    with using(model.device), torch.inference_mode(False):
        net = copy.deepcopy(model.network(Network)).requires_grad_(True)
    optimiser = torch.optim.Adam(net.parameters(), LEARNING_RATE)
    steps = _count_steps(model)
    for step in range(steps):
        with using(model.device), torch.inference_mode(False), torch.enable_grad():
            window, result = (part.to(model.device) for part in rng.choice(pairs))
            low, truth = make_training_pair(result, model.scale, rng)
            # Not in float16, whose gradients would need scaling.
            with torch.autocast(model.device.type, torch.bfloat16, model.dtype == torch.bfloat16):
                loss = F.l1_loss(net(low), truth) + DRIFT_WEIGHT * measure_drift(net, window, result, rng)
            optimiser.zero_grad()
            loss.backward()
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
            optimiser.step()
        done = STUDYING_SHARE + (1 - STUDYING_SHARE) * (step + 1) / steps
        yield Progress(done, f"adapting, step {step + 1} of {steps}")
    net.requires_grad_(False)
    return replace(model, net=net, module=net)


def _count_steps(model: Model) -> int:
    is_slow_device = model.device.type == "cpu" and model.dtype == torch.float32
    return SLOW_STEPS if is_slow_device and (model.parameters or 0) > LARGE_NETWORK else STEPS


def cut_windows(frame: np.ndarray) -> list[Tensor]:
    """Return the frame in RGB, or if it is large, a grid of windows spread over it."""

    def spans(length: int) -> list[slice]:
        if length <= WINDOW_SIDE * WINDOWS_PER_SIDE:
            return [slice(None)]
        starts = np.linspace(0, length - WINDOW_SIDE, WINDOWS_PER_SIDE).astype(int)
        return [slice(start, start + WINDOW_SIDE) for start in starts]

    height, width = frame.shape[:2]
    return [rgb_of(to_tensor(frame[rows, columns])) for rows in spans(height) for columns in spans(width)]


def estimate_damage(low: Tensor, result: Tensor) -> float:
    """Measure what the model removed from `low`, as a share of the detail in each 8 × 8 patch.

    Some of any fine detail is lost that way, so a little counts for much only where the picture is flat.
    """
    removed = 255 * (low - resize(result, low.shape[2], low.shape[3]))[..., 1:, 1:]
    plane = 255 * luma(low)
    detail = plane.diff(dim=2)[..., 1:].square() + plane.diff(dim=3)[..., 1:, :].square()
    shares = F.avg_pool2d(removed.square().mean(1, keepdim=True), 8) / (F.avg_pool2d(detail, 8) + FLAT_DETAIL)
    return shares.mean().sqrt().item()


def make_training_pair(result: Tensor, scale: int, rng: random.Random) -> tuple[Tensor, Tensor]:
    """Shrink a crop of `result` a little, to serve as a truth. Return the input made from that, and the truth."""
    shrink = rng.uniform(*SHRINK_RANGE)
    height, width = result.shape[2:]
    side = min(CROP_SIDE, int(min(height, width) * SHRINK_RANGE[0]) // scale)
    span = int(side * scale / shrink)
    top, left = rng.randint(0, height - span), rng.randint(0, width - span)
    truth = resize(result[..., top : top + span, left : left + span], side * scale, side * scale)
    return quantise(resize(truth, side, side)), truth


def measure_drift(net: nn.Module, low: Tensor, result: Tensor, rng: random.Random) -> Tensor:
    """Measure how far `net` has moved from the model's `result` on a crop of `low`, once both are shrunk back."""
    top, left = (rng.randint(0, side - DRIFT_SIDE) for side in low.shape[2:])
    scale = result.shape[2] // low.shape[2]
    now = net(low[..., top : top + DRIFT_SIDE, left : left + DRIFT_SIDE])
    before = result[..., scale * top : scale * (top + DRIFT_SIDE), scale * left : scale * (left + DRIFT_SIDE)]
    inside = slice(DRIFT_MARGIN, -DRIFT_MARGIN)
    return resize(now.clamp(0, 1) - before, DRIFT_SIDE, DRIFT_SIDE)[..., inside, inside].abs().mean()
