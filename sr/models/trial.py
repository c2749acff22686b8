"""Finding out what an external network takes and gives, by running it on a photograph.

What files declare about themselves is often missing or wrong. But whatever an upscaler does, its result, once shrunk,
must resemble its input.
"""

import logging
import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from sr.errors import ModelError, one_line
from sr.imaging.metrics import psnr
from sr.imaging.pixels import luma, to_tensor
from sr.imaging.resample import resize
from sr.models.external import UNIT, VALUE_RANGES, Adapter, Convention, Geometry, all_tensors, largest_picture
from sr.models.model import Model
from sr.resources import examples
from sr.words import listed, size_text

# Every size of attention window or pooling stride that is in common use divides one of these.
TRIAL_SIDES = 64, 96, 112, 120, 128, 144, 256, 512
SMALL_SIDE = 33  # further trials are about this large, to be quick
LARGEST_NATIVE_SCALE = 16

# These are in dB of PSNR between the input and the shrunk result.
LEAST_AGREEMENT = 18  # a GAN has about 26, and a picture of one flat colour about 12
CLEAR_AGREEMENT = 42  # no wrong convention has been seen to reach this
SMALL_LEAD, CLEAR_LEAD = 3, 7  # of another convention over the usual one; a real lead is mostly 9 or more

log = logging.getLogger("sr")


def fit_by_trial(model: Model, channels: int = 3, fixed: tuple[int, int] | None = None) -> Model:
    """Return `model` with its network behind an `Adapter`, and say in one line what the trial found.

    `channels` is 1 for a network of luma. `fixed` is the one height and width that it takes, if its file says so.
    """
    trial = Trial(model, channels)
    with model.running():
        geometry, size = trial.find_geometry(fixed)
        convention, resembles = trial.find_convention(geometry, size)

    needs = _unusual_needs(geometry, convention, resembles, trial.outputs)
    findings = f"{model.title} is a ×{geometry.scale} model that "
    findings += listed(needs) if needs else f"takes {'RGB' if channels == 3 else 'luma'} from 0 to 1 at any size"
    if needs:
        warnings.warn(findings, stacklevel=2)
    else:
        log.info(findings)

    adapter = Adapter(model.net, geometry, convention, channels)
    model = replace(model, net=adapter, scale=geometry.scale, align=geometry.multiple, findings=findings)
    if geometry.fixed:
        longest = min(geometry.fixed) - 2 * geometry.margin
        model = replace(model, longest_input=longest, context=min(model.context, longest // 6))
    return model


def _unusual_needs(geometry: Geometry, convention: Convention, resembles: bool, outputs: int) -> list[str]:
    needs = []
    if convention.takes != convention.gives:
        needs.append(f"takes values from {convention.takes} but gives {convention.gives}")
    elif convention.takes != UNIT:
        needs.append(f"works on values from {convention.takes}")
    if convention.swaps_red_and_blue:
        needs.append("swaps red and blue (which is undone)")
    if not resembles:
        needs.append("changes the colours (which is taken to be its purpose)")
    if outputs > 1:
        needs.append(f"has {outputs} outputs (the largest picture is used)")
    if geometry.fixed:
        needs.append(f"is run on tiles of {size_text(geometry.fixed[::-1])}")
    if geometry.multiple > 1:
        needs.append(f"needs sides that are multiples of {geometry.multiple} (its input is padded)")
    if geometry.trim:
        needs.append(f"trims {geometry.trim} pixels off each edge (its input is padded)")
    return needs


class Trial:
    """Runs one network on the photograph. Call its methods inside `model.running()`."""

    def __init__(self, model: Model, channels: int) -> None:
        self.model = model
        self.channels = channels
        self.outputs = 1  # how many tensors the network returns

    def photograph(self, size: tuple[int, int]) -> Tensor:
        image = _photograph(*size).clone()
        return (image if self.channels == 3 else luma(image)).to(self.model.device)

    def output_size(self, size: tuple[int, int]) -> tuple[int, int]:
        output = self.model.net(self.photograph(size).contiguous())
        self.outputs = len(all_tensors(output))
        picture = largest_picture(output, self.channels)
        return picture.shape[2], picture.shape[3]

    def takes(self, geometry: Geometry, size: tuple[int, int]) -> bool:
        """Tell whether an input of this height and width gives a result of the right size."""
        try:
            return self.output_size(size) == geometry.output_size(*size)
        except Exception:  # someone else's code
            return False

    def find_geometry(self, fixed: tuple[int, int] | None) -> tuple[Geometry, tuple[int, int]]:
        """Find the network's scale and needs of size, and the height and width of one input that it takes."""
        failures = []
        for size in [fixed] if fixed else [(side, side) for side in TRIAL_SIDES]:
            try:
                geometry = self._scale_and_trim(size, is_fixed=bool(fixed))
            except Exception as error:  # someone else's code
                failures.append(f"failed on a trial of {size_text(size[::-1])} pixels: {one_line(error)}")
                continue
            if fixed:
                return replace(geometry, fixed=fixed), size
            return self._with_size_rule(geometry, size[0]), size
        raise ModelError(f"{self.model.title} {failures[0]}")

    def _scale_and_trim(self, size: tuple[int, int], is_fixed: bool) -> Geometry:
        output = self.output_size(size)
        scale = math.ceil(output[0] / size[0])
        geometry = Geometry(scale, trim=(scale * size[0] - output[0]) // 2)
        fits = 1 <= scale <= LARGEST_NATIVE_SCALE and output == geometry.output_size(*size)
        fits = fits and 4 * geometry.margin < min(size)
        # A network that rounds its input down also returns too little, but not by the same amount at another size.
        if fits and geometry.trim and not is_fixed:
            fits = self.takes(geometry, (2 * size[0], 2 * size[1]))
        if not fits:
            raise ValueError(f"it returned {size_text(output[::-1])}, which is not larger by a whole scale")
        return geometry

    def _with_size_rule(self, geometry: Geometry, side: int) -> Geometry:
        """Find what the sides must be multiples of, and how small they may be, given one `side` that works."""
        multiple = side
        for divisor in (number for number in range(1, side) if side % number == 0):
            # Two consecutive multiples both work only if the true multiple divides this one.
            height = math.ceil((SMALL_SIDE + 2 * geometry.margin) / divisor) * divisor
            if self.takes(geometry, (height, height + divisor)):
                multiple = divisor
                break
        if multiple == side and not self.takes(geometry, (side, 2 * side)):
            return replace(geometry, fixed=(side, side))
        geometry = replace(geometry, multiple=multiple)
        if self.takes(geometry, geometry.input_size(1, 1)):
            return geometry
        return replace(geometry, smallest=side)

    def find_convention(self, geometry: Geometry, size: tuple[int, int]) -> tuple[Convention, bool]:
        """Find the network's ranges and order of colours, and tell whether its result then resembles its input."""
        image = self.photograph((size[0] - 2 * geometry.margin, size[1] - 2 * geometry.margin))

        def network(convention: Convention) -> Callable[[Tensor], Tensor]:
            return Adapter(self.model.net, geometry, convention, self.channels).enlarge

        usual = Convention()
        outputs = {UNIT: self._run(network(usual), image)}
        if _agreement(outputs[UNIT], image) >= CLEAR_AGREEMENT:
            return usual, True
        for takes in VALUE_RANGES[1:]:
            outputs[takes] = self._run(network(Convention(takes)), image)
        agreements = {each: _agreement(each.decode(outputs[each.takes]), image) for each in _conventions()}
        best = max(agreements, key=agreements.__getitem__)
        # A linear filter ties in all three ranges, so the first that is about as good as the best is taken.
        best = next(each for each in agreements if agreements[each] >= agreements[best] - 1)

        resembles = agreements[usual] >= LEAST_AGREEMENT
        # At ×1, a sound picture that differs from the input may be just what the model is for.
        if resembles or (geometry.scale == 1 and _is_picture(outputs[UNIT])):
            lead = agreements[best] - agreements[usual] if agreements[best] >= LEAST_AGREEMENT else 0
            usual_is_broken = lead >= SMALL_LEAD and geometry.scale > 1 and _draws_grid(network(usual), image)
            best_is_real = lead >= CLEAR_LEAD and not _is_linear(network(best), image)
            if not (usual_is_broken or best_is_real):
                return usual, resembles
        if agreements[best] >= LEAST_AGREEMENT:
            return best, True
        for values in VALUE_RANGES if geometry.scale == 1 else ():
            if _is_picture(values.decode(outputs[values])):
                return Convention(values, values), False
        raise ModelError(f"{self.model.title} {_mismatch(outputs[UNIT])}")

    @staticmethod
    def _run(network: Callable[[Tensor], Tensor], image: Tensor) -> Tensor:
        try:
            return network(image)
        except Exception:  # a network may assert that its input lies in its range
            return torch.full_like(image, torch.nan)


def _conventions() -> list[Convention]:
    """List all conventions, the likeliest first."""
    alike = [Convention(values, values) for values in VALUE_RANGES]
    mixed = [Convention(takes, gives) for takes in VALUE_RANGES for gives in VALUE_RANGES if takes != gives]
    return [replace(each, swaps_red_and_blue=swaps) for swaps in (False, True) for each in (*alike, *mixed)]


@cache
@torch.inference_mode(False)
def _photograph(height: int, width: int) -> Tensor:
    """Return a sharp, reddish picture, in which swapped colours are plain to see."""
    with Image.open(examples()["coffee"]) as image:
        return to_tensor(np.asarray(image.convert("RGB").resize((width, height), box=(100, 0, 500, 400))))


def _agreement(result: Tensor, image: Tensor) -> float:
    """Score how well the shrunk result matches the input, in dB, away from the edges."""
    if not result.isfinite().all():
        return -math.inf
    shrunk = resize(result.clamp(0, 1), image.shape[2], image.shape[3])
    return min(99.0, psnr(_middle(shrunk), _middle(image)).item())


def _middle(image: Tensor) -> Tensor:
    top, left = image.shape[2] // 8, image.shape[3] // 8
    return image[..., top : image.shape[2] - top, left : image.shape[3] - left]


def _is_picture(result: Tensor) -> bool:
    """Tell whether `result` lies about within [0, 1], and is not blank."""
    outside = ((result < -0.25) | (result > 1.25)).float().mean()
    return bool(result.isfinite().all() and outside < 0.01 and result.std() > 0.02)


def _is_linear(network: Callable[[Tensor], Tensor], image: Tensor) -> bool:
    """Tell whether the network acts as a mere filter, which gives the negative of its result for a negative.

    Fed values far too large, a network with normalised layers falls silent, and only its skip connection is left.
    That agrees with the input very well, but it is not the network's convention.
    """
    return psnr(_middle(1 - network(1 - image)), _middle(network(image))).item() > 50


def _draws_grid(network: Callable[[Tensor], Tensor], image: Tensor) -> bool:
    """Tell whether flat grey comes back with a pattern, as it does from a network that is fed values far too small."""
    result = _middle(network(torch.full_like(image, 0.5)))
    return result.std((2, 3)).max().item() > 1.5 / 255


def _mismatch(result: Tensor) -> str:
    if not result.isfinite().all():
        return "gave a result that is not finite, on a trial with a photograph"
    return (
        "does not give back the picture that it is given, with values from 0 to 1, 0 to 255 or −1 to 1. "
        f"For a photograph from 0 to 1, its values ran from {result.min():.3g} to {result.max():.3g}. "
        "If it is trained, wrap it in a function that does its own normalisation"
    )
