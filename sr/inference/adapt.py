"""Learning from the picture in hand, which the SCHN paper names as its future work.

The model's own result, shrunk a little, is sharper than the model could have made it, and shows this picture's
structures. A copy of the model practises on crops of that. The crops are clean, so practice alone would unlearn the
removal of noise and blur. The copy is therefore held to what the model removed from the real input, and where that is
much, adapting is declined.
"""

import copy
import random
from dataclasses import replace
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sr.files import Picture
from sr.imaging.alpha import rgb_of
from sr.imaging.pixels import luma, quantise, to_tensor
from sr.imaging.resample import resize
from sr.inference.progress import Progress, Task
from sr.models import Model
from sr.models.devices import exclusive

STEPS, SLOW_STEPS = 50, 20  # the second is for a CPU in float32, which takes over twice as long for each
SMALL_NETWORK = 500_000  # parameters; such a one takes all its steps anywhere
RATE = 1e-4
CROP = 64  # the side of a practice crop, in small pixels
SHRINK = (0.6, 0.9)
WINDOW, WINDOWS_A_SIDE = 160, 3  # how much of a large picture is studied
SMALLEST_SIDE = 48
HOLD, HOLD_MARGIN, HOLD_WEIGHT = 40, 4, 2  # the side and margin are in input pixels
MOST_DAMAGE = 0.13  # see `damage`; chosen on held-out tiles, where it parts the clean ones from the compressed
FLAT_DETAIL = 20  # grey levels squared: a patch with less detail than this counts as flat


def adapt_task(model: Model, picture: Picture) -> Task[Model]:
    """A copy of `model` that is tuned to the picture; or `model` itself, with a remark that says why."""
    if min(picture.size) < SMALLEST_SIDE:
        yield Progress(1, remark=f"not adapted: a side is under {SMALLEST_SIDE} pixels, too little to learn from")
        return model
    lows, results = windows(picture.frames[0]), []
    for low in lows:
        results.append(model(low).clamp(0, 1).cpu())
        yield Progress(0.2 * len(results) / len(lows), "studying the picture")
    if np.mean(list(map(damage, lows, results))) > MOST_DAMAGE:
        yield Progress(1, remark="not adapted: too much noise, compression or blur to learn from")
        return model

    chance, device = random.Random(0), model.device
    with exclusive(device), torch.inference_mode(False):
        net = copy.deepcopy(cast(nn.Module, model.net)).requires_grad_(True)
    optimiser = torch.optim.Adam(net.parameters(), RATE)
    slow = (device.type, model.dtype) == ("cpu", torch.float32) and (model.parameters or 0) > SMALL_NETWORK
    steps = SLOW_STEPS if slow else STEPS
    for step in range(steps):
        with exclusive(device), torch.inference_mode(False), torch.enable_grad():
            window, result = (part.to(device) for part in chance.choice(list(zip(lows, results, strict=True))))
            low, truth = practice(result, model.scale, chance)
            # float16 would need its gradients scaled.
            with torch.autocast(device.type, torch.bfloat16, model.dtype == torch.bfloat16):
                loss = F.l1_loss(net(low), truth) + HOLD_WEIGHT * drift(net, window, result, chance)
            optimiser.zero_grad()
            loss.backward()
            optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
            optimiser.step()
        yield Progress(0.2 + 0.8 * (step + 1) / steps, f"adapting, step {step + 1} of {steps}")
    return replace(model, net=net.requires_grad_(False))


def windows(frame: np.ndarray) -> list[Tensor]:
    """The frame in RGB, or if it is large a grid of windows spread over it."""
    spans = []
    for length in frame.shape[:2]:
        starts = np.linspace(0, length - WINDOW, WINDOWS_A_SIDE).astype(int)
        spans.append([slice(None)] if length <= WINDOW * WINDOWS_A_SIDE else [slice(s, s + WINDOW) for s in starts])
    return [rgb_of(to_tensor(frame[rows, columns])) for rows in spans[0] for columns in spans[1]]


def damage(low: Tensor, result: Tensor) -> float:
    """What the model took out of `low`, as a share of the detail in each 8 × 8 patch.

    Some of any fine detail is lost that way, so only where the picture is flat does a little count for much.
    """
    removed, plane = 255 * (low - resize(result, *low.shape[2:]))[..., 1:, 1:], 255 * luma(low)
    detail = plane.diff(dim=2)[..., 1:].square() + plane.diff(dim=3)[..., 1:, :].square()
    shares = F.avg_pool2d(removed.square().mean(1, keepdim=True), 8) / (F.avg_pool2d(detail, 8) + FLAT_DETAIL)
    return shares.mean().sqrt().item()


def practice(result: Tensor, scale: int, chance: random.Random) -> tuple[Tensor, Tensor]:
    """A crop of `result`, shrunk a little to serve as a truth, and the small picture made from that."""
    shrink, (height, width) = chance.uniform(*SHRINK), result.shape[2:]
    side = min(CROP, int(min(height, width) * SHRINK[0]) // scale)
    span = int(side * scale / shrink)
    top, left = chance.randint(0, height - span), chance.randint(0, width - span)
    truth = resize(result[..., top : top + span, left : left + span], side * scale, side * scale)
    return quantise(resize(truth, side, side)), truth


def drift(net: nn.Module, low: Tensor, result: Tensor, chance: random.Random) -> Tensor:
    """How far `net` has moved from the model's `result` on a crop of `low`, once both are shrunk back."""
    top, left = (chance.randint(0, side - HOLD) for side in low.shape[2:])
    now, scale = net(low[..., top : top + HOLD, left : left + HOLD]), result.shape[2] // low.shape[2]
    before = result[..., scale * top : scale * (top + HOLD), scale * left : scale * (left + HOLD)]
    inside = slice(HOLD_MARGIN, -HOLD_MARGIN)
    return resize(now.clamp(0, 1) - before, HOLD, HOLD)[..., inside, inside].abs().mean()
