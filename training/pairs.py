"""Match truths with their real inputs, and refuse the pairs that are not aligned."""

import math
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sr.analysis.sets import partners, published_cuts
from sr.errors import PictureError, SettingError
from sr.files import read_header
from sr.files.depth import significant_bits

from .alignment import find_misalignment
from .console import say, warn
from .tiles import PairSource, Source

READERS = 4
PAIRS_FOR_BRIGHTNESS = 9  # at most so many are read again to measure it
NOTABLE_BRIGHTNESS = 1.1  # a larger ratio between the inputs and the truths is remarked on


@dataclass(frozen=True)
class PairCheck:
    """What was found by reading one pair."""

    pair: PairSource  # with the depths that this pair alone suggests
    fault: str | None = None  # why it is not aligned


def match_pairs(truths: list[Path], usable: list[Source], root: Path, inputs: Path, scale: int) -> list[PairSource]:
    """Pair the `usable` ones of all `truths` under `root` with their inputs. Unreadable pairs are named and skipped."""
    input_of = dict(zip(truths, partners(truths, root, inputs, scale, small=True), strict=True))
    say(f"checking that {len(usable):,} pairs are aligned")
    checks = []
    with ThreadPoolExecutor(READERS) as readers:
        futures = [readers.submit(_check_pair, source, input_of[source.path], scale) for source in usable]
        try:
            for future in futures:
                try:
                    checks.append(future.result())
                except PictureError as error:
                    warn(f"skipped the pair of {error}")
        finally:
            readers.shutdown(cancel_futures=True)  # or Ctrl-C would wait for every pair
    _refuse_faults(checks, root)
    pairs = _with_shared_depths([check.pair for check in checks])
    _remark_on_brightness(pairs)
    return pairs


def _check_pair(source: Source, input_path: Path, scale: int) -> PairCheck:
    input_width, input_height = read_header(input_path).size
    pair = PairSource(source.path, source.width, source.height, input_path, input_width, input_height, scale)
    size_fault = _find_size_fault(pair)
    if size_fault:
        return PairCheck(pair, size_fault)
    low, truth = pair.read_pictures()
    pair = replace(pair, input_bits=significant_bits(low.frames[0]), truth_bits=significant_bits(truth.frames[0]))
    (alone,) = _with_shared_depths([pair])
    return PairCheck(pair, find_misalignment(*alone.to_rgb(low, truth)))


def _with_shared_depths(pairs: list[PairSource]) -> list[PairSource]:
    """Give all inputs one depth, and all truths one depth: the deepest among them."""
    input_bits = max((pair.input_bits for pair in pairs), default=16)
    truth_bits = max((pair.truth_bits for pair in pairs), default=16)
    # Depths that are one step apart are the same depth, in which a blur has dimmed the inputs' brightest spots.
    if abs(input_bits - truth_bits) <= 2:
        input_bits = truth_bits = max(input_bits, truth_bits)
    return [replace(pair, input_bits=input_bits, truth_bits=truth_bits) for pair in pairs]


def _find_size_fault(pair: PairSource) -> str | None:
    """Say what is wrong with the size of a pair's input, or return None if it is its truth's over the scale."""
    size = pair.input_width, pair.input_height
    if size in _input_sizes(pair, pair.scale):
        return None
    sizes = f"the input is {pair.input_width} × {pair.input_height} and the truth {pair.width} × {pair.height}"
    if size[::-1] in _input_sizes(pair, pair.scale):
        return f"{sizes}, so one of them is turned by 90°"
    ratio = max(1, round(pair.width / pair.input_width))
    if size in _input_sizes(pair, ratio):
        return f"{sizes}, which is a scale of {ratio}, but the recipe's scale is {pair.scale}"
    return f"{sizes}, which is not the recipe's scale of {pair.scale}"


def _input_sizes(truth: Source, scale: int) -> set[tuple[int, int]]:
    """Return the widths and heights that shrinking a truth by `scale` can give."""
    sizes = {(math.ceil(truth.width / scale), math.ceil(truth.height / scale))}
    for cut_width, cut_height in published_cuts(truth.width, truth.height):
        sizes.add((cut_width // scale, cut_height // scale))
    return sizes


def _refuse_faults(checks: list[PairCheck], root: Path) -> None:
    faulty = [check for check in checks if check.fault]
    if not faulty:
        return
    for check in faulty:
        warn(f"{check.pair.path} and {check.pair.input_path}: {check.fault}")
    raise SettingError(
        f"{root}: {len(faulty):,} of {len(checks):,} pairs are not aligned, as listed above; correct or remove them"
    )


def _brightness(pair: PairSource) -> float:
    """Return the input's mean over the truth's."""
    low, truth = (pixels.mean() / np.iinfo(pixels.dtype).max for pixels in pair.to_rgb(*pair.read_pictures()))
    return low / truth if truth else 1.0


def _remark_on_brightness(pairs: list[PairSource]) -> None:
    if not pairs:
        return
    some = pairs[:: math.ceil(len(pairs) / PAIRS_FOR_BRIGHTNESS)]
    brightness = statistics.median(map(_brightness, some))
    if not 1 / NOTABLE_BRIGHTNESS <= brightness <= NOTABLE_BRIGHTNESS:
        warn(
            f"the inputs are {brightness:.2f} times as bright as their truths; "
            "the model will learn to correct that too, and its scores will include the correction"
        )
