"""Which input pixels made one spot of a result: local attribution maps (Gu and Dong, CVPR 2021).

The target is the summed gradient magnitude of a patch of the result. Its gradient with respect to the input is
integrated along a path from the blurred input to the input itself. Working on a window around the spot is ours.
"""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.graph import allow_mutation_on_saved_tensors

from sr.analysis.region import box_around
from sr.analysis.sample import Sample, describe_run, read_sample
from sr.catalogue import DEFAULT_MODEL
from sr.errors import ModelError, SettingError, check_range, one_line
from sr.files import PictureLike
from sr.files.pixels import size_of
from sr.imaging.pixels import to_pixels, to_tensor
from sr.imaging.resample import resize
from sr.inference.description import Box, Description
from sr.inference.progress import Progress, Task, finish
from sr.inference.setup import call_arguments, load_model
from sr.models import Model, ModelLike
from sr.models.devices import is_out_of_memory, using
from sr.models.loading import name_or_model
from sr.options import Options

WINDOW_SIDE = 48  # input pixels
PATCH_SIDE = 16  # result pixels
START_SIGMA = 1.2
BLUR_RADIUS = 4
STEPS = 12  # with the gradient taken at each step's middle, these match 50
EDGE_WIDTH = 2  # input pixels
EDGE_SHARE = 0.02  # of the attribution; with more in the edge than this, the model would use a larger window


class NoGradients(ModelError):
    """The model cannot be differentiated with respect to its input."""


@dataclass(frozen=True, eq=False)
class Attribution:
    map: np.ndarray  # (H, W) over the input: how much each pixel adds to the target. It is zero outside the window
    diffusion: float  # from near 0, if one pixel does it all, to 100, if all pixels of the window count alike
    window: Box  # in pixels of the input
    patch: Box  # in pixels of the result
    change: float  # of the target along the path, which the map sums to
    reaches_edge: bool  # whether the model uses the window's edge, and so might use more
    result: np.ndarray  # what the model makes of the window
    description: Description

    @property
    def pixels_used(self) -> int:
        """How many input pixels hold nine tenths of the attribution."""
        shares = np.cumsum(np.sort(np.abs(self.map[self.window.slices]), axis=None)[::-1])
        return int(np.searchsorted(shares, 0.9 * shares[-1])) + 1 if shares[-1] > 0 else 0


def attribute(
    picture: PictureLike,
    model: ModelLike = DEFAULT_MODEL,
    spot: tuple[int, int] | None = None,
    *,
    scale: int = 4,
    off: str = "",
    warp: float = 1,
    device: str | torch.device | None = None,
) -> Attribution:
    """Find which pixels of a small picture a model uses for one spot of its result.

    For example, `sr.attribute("low.png", "photo", spot=(80, 64)).diffusion` says how widely `photo` looks there.

    `spot` is the x and y of the patch's centre, in pixels of the result. By default it is a detailed place. The other
    arguments are as in `inspect`. The model, its gradients and its mode are not changed.
    """
    options = Options(name_or_model(model, device), off=str(off), warp=warp, device=device)
    return finish(attribution_task(read_sample(picture, scale), options, spot))


def attribution_task(sample: Sample, options: Options, spot: tuple[int, int] | None) -> Task[Attribution]:
    x, y = check_spot(sample, spot)
    options = replace(options, ensemble=False, adapt=False, anchor=False)
    model = load_model(options, sample.scale)
    if not model.runs_in_torch:
        raise NoGradients(f"{model.title} is an ONNX model, whose gradients we cannot reach")
    window = window_around(sample, model, x, y)
    patch = box_around(x, y, PATCH_SIDE, sample.size)
    patch_in_window = patch._replace(
        left=patch.left - window.left * sample.scale, top=patch.top - window.top * sample.scale
    )
    target = _Target(model, call_arguments(options, model), sample.scale, patch_in_window)

    with torch.inference_mode(False):
        image = to_tensor(sample.low[window.slices])
        # Every other point of the path is the middle of a step.
        path = torch.cat([_blur(image, sigma) for sigma in np.linspace(START_SIGMA, 0, 2 * STEPS + 1)])
    middles, changes = path[1::2], path[::2].diff(dim=0)
    batch = 3 if model.is_ours else 1  # other people's code may take one picture only
    total = torch.zeros(window.height, window.width)
    for start in range(0, STEPS, batch):
        steps = slice(start, start + batch)
        total += (target.gradient(middles[steps]) * changes[steps]).sum((0, 1))
        yield Progress((start + batch) / STEPS, f"{model.title}: following gradients")

    before, _ = target.evaluate(path[:1])
    after, result = target.evaluate(path[-1:])
    whole = np.zeros(sample.low.shape[:2], np.float32)
    whole[window.slices] = total.numpy()
    return Attribution(
        map=whole,
        diffusion=diffusion_index(total.numpy()),
        window=window,
        patch=patch,
        change=after - before,
        reaches_edge=_edge_share(whole, window) > EDGE_SHARE,
        result=result,
        description=describe_run(sample, model, options),
    )


def check_spot(sample: Sample, spot: tuple[int, int] | None) -> tuple[int, int]:
    """Refuse a spot outside the result. With none, choose one."""
    if spot is None:
        return detailed_spot(sample)
    try:
        x, y = spot
    except (TypeError, ValueError):
        raise SettingError(f"a spot is an x and a y, not {spot!r}") from None
    check_range("the spot's x", x, 0, sample.size[0] - 1, whole=True)
    check_range("the spot's y", y, 0, sample.size[1] - 1, whole=True)
    return x, y


def detailed_spot(sample: Sample) -> tuple[int, int]:
    """Find the place with the densest detail in the middle half of the sample, in pixels of the result."""
    plane = _blur(to_tensor(sample.low).mean(1, keepdim=True), 0.7)
    # With a cap on their strength, many edges count for more than one bright highlight.
    capped = (plane - _blur(plane, START_SIGMA)).abs().clamp(max=0.02)
    edges = _blur(_blur(capped, 3), 3)[0, 0].numpy()
    height, width = edges.shape
    middle = edges[height // 4 : height - height // 4, width // 4 : width - width // 4]
    row, column = np.unravel_index(middle.argmax(), middle.shape)
    half = sample.scale // 2
    return int(width // 4 + column) * sample.scale + half, int(height // 4 + row) * sample.scale + half


def window_around(sample: Sample, model: Model, x: int, y: int) -> Box:
    """Return the window of the input around a spot of the result."""
    side = min(WINDOW_SIDE, model.longest_input or WINDOW_SIDE)
    window = box_around(x // sample.scale, y // sample.scale, side, size_of(sample.low))
    if not model.is_ours:
        return window
    # FreqNet's blocks must lie where they do in the whole picture.
    left, top = (edge // model.align * model.align for edge in (window.left, window.top))
    right = size_of(sample.low)[0] if window.left + window.width == size_of(sample.low)[0] else left + window.width
    bottom = len(sample.low) if window.top + window.height == len(sample.low) else top + window.height
    return Box(left, top, right - left, bottom - top)


class _Target:
    """The summed gradient magnitude of a patch of the model's result, as a function of the input, in float32."""

    def __init__(self, model: Model, arguments: dict[str, object], scale: int, patch: Box) -> None:
        self.model = model
        self.arguments = arguments
        self.scale = scale
        self.patch = patch

    def _enlarge(self, images: Tensor) -> Tensor:
        result = self.model.net(images, **self.arguments)
        if self.model.scale != self.scale:
            height, width = images.shape[2] * self.scale, images.shape[3] * self.scale
            result = resize(result, height, width, self.model.resampler)
        return result

    def _measure(self, results: Tensor) -> Tensor:
        patch = results[:, :, *self.patch.slices]
        across = patch.diff(dim=3)[..., :-1, :]
        down = patch.diff(dim=2)[..., :-1]
        return (across.square() + down.square() + 1e-10).sqrt().sum()  # the root has no slope at zero

    def evaluate(self, image: Tensor) -> tuple[float, np.ndarray]:
        """Return the target for one input, and the result's pixels."""
        with using(self.model.device), torch.no_grad():
            result = self._enlarge(image.to(self.model.device))
            return self._measure(result).item(), to_pixels(result)

    def gradient(self, images: Tensor) -> Tensor:
        """Return the target's gradient for each image. Unlike `backward`, this leaves no gradient on any weight."""
        with using(self.model.device), torch.inference_mode(False), torch.enable_grad():
            images = images.to(self.model.device, copy=True).requires_grad_()
            try:
                # Some networks overwrite their features in evaluation mode, where they expect no gradients.
                with allow_mutation_on_saved_tensors() if self.model.external else nullcontext():
                    (gradient,) = torch.autograd.grad(self._measure(self._enlarge(images)), images)
            except Exception as error:
                if not self.model.external or is_out_of_memory(error):
                    raise
                raise NoGradients(f"{self.model.title} gives no gradients ({one_line(error)})") from error
            return gradient.nan_to_num().cpu()


def _blur(image: Tensor, sigma: float) -> Tensor:
    if sigma == 0:
        return image
    offsets = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1)
    taps = torch.exp(-0.5 * (offsets / sigma) ** 2)
    kernel = torch.outer(taps, taps) / taps.sum() ** 2
    padded = F.pad(image, [BLUR_RADIUS] * 4, mode="replicate")
    return F.conv2d(padded.transpose(0, 1), kernel[None, None]).transpose(0, 1)


def diffusion_index(attributions: np.ndarray) -> float:
    """Return 100 × (1 − the Gini coefficient of the absolute attributions), or 0 if there are none."""
    values = np.sort(np.abs(attributions), axis=None).astype(np.float64)
    if not values.any():
        return 0.0
    count = len(values)
    ranks = np.arange(1, count + 1)
    gini = ((2 * ranks - count - 1) * values).sum() / (count * values.sum())
    return float(100 * (1 - gini))


def _edge_share(whole: np.ndarray, window: Box) -> float:
    """Return the share of the attribution near those edges of the window that are not the picture's own."""
    height, width = whole.shape
    right, bottom = window.left + window.width, window.top + window.height
    rows = slice(window.top + EDGE_WIDTH if window.top else 0, bottom - EDGE_WIDTH if bottom < height else height)
    columns = slice(window.left + EDGE_WIDTH if window.left else 0, right - EDGE_WIDTH if right < width else width)
    total = np.abs(whole).sum()
    return float(1 - np.abs(whole[rows, columns]).sum() / total) if total else 0.0
