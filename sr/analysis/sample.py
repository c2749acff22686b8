"""A sample: one small picture, with its truth if it has one. A result: what a model makes of it."""

from dataclasses import dataclass, field, replace

import numpy as np

from sr.errors import PictureError, check_range
from sr.files import Picture, PictureLike, as_picture
from sr.files.depth import significant_bits, stretched
from sr.files.limits import check_pixels, free_memory
from sr.files.pixels import Size, as_colour, on_white, size_of
from sr.imaging.pixels import luma, to_tensor
from sr.inference.degrade import SHRINKING, Degradation
from sr.inference.description import Box, Description, InputDescription
from sr.inference.origins import source_and_header, source_name
from sr.inference.progress import Task, collect_remarks, timed
from sr.inference.setup import load_model
from sr.inference.upscale import describe, upscale_task
from sr.models import Model
from sr.nets.network import TrainingRange
from sr.options import LARGEST_SCALE, LARGEST_TILE, Options
from sr.words import size_text

LARGEST_SAMPLE = 400_000  # pixels; inspecting holds a module's work on the whole picture at once
BYTES_PER_RESULT_PIXEL = 1200  # of a heavy network in one pass, such as RRDB or a transformer


@dataclass(frozen=True, eq=False)
class Sample:
    """Its pictures are RGB arrays (H, W, 3), as are all that analysis returns."""

    low: np.ndarray
    scale: int
    truth: np.ndarray | None = None
    description: InputDescription = field(default_factory=InputDescription)

    @property
    def size(self) -> Size:
        """The width and height of a result."""
        return self.low.shape[1] * self.scale, self.low.shape[0] * self.scale

    def cropped(self, box: Box) -> "Sample":
        """Cut a smaller sample out of this one. `box` is in pixels of the input."""
        large = Box(*(edge * self.scale for edge in box))
        place = box if self.description.degradation is None else large  # in the picture that the sample came from
        if outer := self.description.crop:
            place = place._replace(left=outer.left + place.left, top=outer.top + place.top)
        truth = None if self.truth is None else self.truth[large.slices]
        return Sample(self.low[box.slices], self.scale, truth, replace(self.description, crop=place))


@dataclass(frozen=True, eq=False)
class Result:
    pixels: np.ndarray
    description: Description
    seconds: float | None = None  # None for a result that was made elsewhere
    remarks: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.description.label


def read_sample(low: PictureLike, scale: int, truth: PictureLike | None = None) -> Sample:
    """Read a small picture, and perhaps its truth. One that is too large is refused from its header."""
    check_range("scale", scale, 1, LARGEST_SCALE, whole=True)
    source, header = source_and_header(low)
    name = source_name(source)
    check_pixels(f"{name}: too large to inspect, so crop it first: it has", header.sizes[:1], LARGEST_SAMPLE)
    sample = Sample(visible_rgb(as_picture(source)), scale, description=InputDescription(name))
    if truth is None:
        return sample
    return replace(sample, truth=crop_to_size("the truth", visible_rgb(as_picture(truth)), sample.size, scale))


def at_full_range(picture: Picture) -> Picture:
    """Return the first frame. Data of fewer bits than its file has is stretched, since it would look black."""
    frame = picture.frames[0]
    return picture.with_frames([stretched(frame, significant_bits(frame))])


def rgb_at_depth(picture: Picture, bits: int) -> np.ndarray:
    """Return the first frame as sRGB on white. A 16-bit frame that uses only `bits` bits is stretched to full range.

    It keeps its 16 bits, unless it has a profile or is in HDR: those can be converted only in 8 bits.
    """
    if picture.metadata.hdr:
        return picture.rgb()
    frame = stretched(picture.frames[0], bits)
    if frame.dtype == np.uint8 or picture.metadata.icc:
        return replace(picture, frames=(frame,)).rgb()
    return as_colour(on_white(frame))


def visible_rgb(picture: Picture) -> np.ndarray:
    """Return the first frame at its full range, in 8-bit sRGB on white."""
    return at_full_range(picture).rgb()


def crop_to_size(name: str, pixels: np.ndarray, size: Size, scale: int) -> np.ndarray:
    """Crop `pixels` to a result's `size`. They may have only the few rows and columns more that degrading cuts off."""
    if not all(0 <= own - wanted < scale for own, wanted in zip(size_of(pixels), size, strict=True)):
        raise PictureError(f"{name} is {size_text(size_of(pixels))}, but must be {size_text(size)}")
    return pixels[: size[1], : size[0]]


def restore_task(sample: Sample, options: Options) -> Task[Result]:
    """Run the network itself on the sample, with none of our corrections, and time it once it is loaded."""
    options = replace(options, scale=sample.scale, raw=True)
    if options.warp != 1:  # each map's median is of the whole sample
        options = replace(options, tile=LARGEST_TILE)
    load_model(options)
    (output, seconds), remarks = yield from collect_remarks(timed(upscale_task(sample.low, options, stretch=False)))
    assert output.description is not None
    return Result(output.picture.frames[0], replace(output.description, input=sample.description), seconds, remarks)


def in_one_pass(sample: Sample, options: Options) -> Options:
    """Ask for no tiles, as papers do, unless the memory that is free might not be enough."""
    model_scale = load_model(options, sample.scale).scale
    needed = sample.low[..., 0].size * max(model_scale, 2) ** 2 * BYTES_PER_RESULT_PIXEL
    return replace(options, tile=LARGEST_TILE) if needed < free_memory() else options


def describe_run(sample: Sample, model: Model, options: Options) -> Description:
    """Describe a run of the network on the sample that did not go through `restore_task`."""
    return replace(describe(model, options, sample.scale), input=sample.description)


def luma_difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return how much lighter `first` is than `second`, as (H, W) in grey levels."""
    return 255 * luma(to_tensor(first) - to_tensor(second))[0, 0].numpy()


def beyond_training(degradation: Degradation, trained_on: TrainingRange | None) -> list[str]:
    """List the ways in which `degradation` goes past what a model was trained on, if that is known."""
    if trained_on is None or not trained_on.resamplers:  # what real pairs held is unknown
        return []
    ways = []
    if max(degradation.sigma_x, degradation.sigma_y) > trained_on.sigma:
        ways.append(f"blur above σ {trained_on.sigma:g}" if trained_on.sigma else "blur")
    if degradation.noise > trained_on.noise:
        ways.append(f"noise above {trained_on.noise:g}" if trained_on.noise else "noise")
    if degradation.jpeg and trained_on.jpeg is None:
        ways.append("JPEG")
    elif degradation.jpeg and trained_on.jpeg and degradation.jpeg < trained_on.jpeg:
        ways.append(f"JPEG below quality {trained_on.jpeg}")
    if SHRINKING[degradation.shrink] not in trained_on.resamplers:
        ways.append(f"{degradation.shrink} shrinking")
    return ways
