"""An evaluation as rows of figures: the means over its pictures, or each picture's own scores."""

import math
from typing import Any

import numpy as np

from sr.analysis.evaluation import Evaluation, Series, SeriesKey
from sr.analysis.published import PAPER_PSNR
from sr.analysis.scores import confidence_interval
from sr.inference.degrade import Degradation
from sr.inference.setup import load_model
from sr.words import counted, first_few

Row = dict[str, Any]
UNCHECKED = "not checked"
# The keys of a row that are not metrics.
OTHER_KEYS = frozenset({
    "set", "method", "degradation", "sigma_x", "sigma_y", "noise", "jpeg", "picture", "pictures", "paper_psnr",
    "against", "difference", "difference_low", "difference_high", "parameters", "seconds_per_megapixel", "macs",
    "milliseconds", "notes",
})  # fmt: skip


def picture_rows(evaluation: Evaluation) -> list[Row]:
    """Make a row for each method, degradation and picture."""
    rows = []
    for key, series in _by_method(evaluation):
        for picture, scores in series.scores.items():
            notes = [series.resampling, "run in tiles" if picture in series.tiled else "", _depth_note(evaluation)]
            rows.append({**_heading(evaluation, key), "picture": picture, **scores, "notes": join_notes(notes)})
    return rows


def mean_rows(evaluation: Evaluation) -> list[Row]:
    """Make a row for each method and degradation, with its difference in PSNR from the first method."""
    return [_mean_row(evaluation, key, series) for key, series in _by_method(evaluation)]


def exact_pictures(evaluation: Evaluation, degradation: Degradation | None) -> list[str]:
    """List the pictures that some method restores exactly, such as flat ones.

    Their PSNR is infinite, so they are left out of every method's means, unless no other picture would be left.
    """
    rivals = [series for key, series in evaluation.series.items() if key.degradation == degradation]
    exact = {name for series in rivals for name, scores in series.scores.items() if scores.get("psnr") == math.inf}
    if any(exact >= series.scores.keys() for series in rivals):
        return []
    return sorted(exact)


def _by_method(evaluation: Evaluation) -> list[tuple[SeriesKey, Series]]:
    methods = list(dict.fromkeys(key.method for key in evaluation.series))
    return sorted(evaluation.series.items(), key=lambda item: methods.index(item[0].method))


def _heading(evaluation: Evaluation, key: SeriesKey) -> Row:
    heading: Row = {"set": evaluation.name, "method": key.method, "degradation": str(key.degradation or UNCHECKED)}
    for name in ("sigma_x", "sigma_y", "noise", "jpeg"):
        heading[name] = getattr(key.degradation, name) if key.degradation else None
    return heading


def _mean_row(evaluation: Evaluation, key: SeriesKey, series: Series) -> Row:
    setup = evaluation.setup
    exact = exact_pictures(evaluation, key.degradation)
    pictures = [name for name in series.scores if name not in exact]
    row = _heading(evaluation, key) | {"pictures": len(pictures)}

    notes = [series.resampling, _depth_note(evaluation)]
    if series.tiled:
        notes.append(f"{counted(len(series.tiled), 'picture')} run in tiles")
    if exact:
        notes.append(f"without {first_few(exact, 3)} (restored exactly)")
    if evaluation.mismatched:
        notes.append(f"without {first_few(evaluation.mismatched, 3)} (not matched)")
    for name, metric in setup.metrics.items():
        values = [series.scores[picture][name] for picture in pictures]
        known = [value for value in values if not math.isnan(value)]
        row[name] = float(np.mean(known)) if known else math.nan
        if 0 < len(known) < len(values):
            notes.append(f"{metric.title} of only {counted(len(known), 'picture')}")

    options = setup.models.get(key.method)
    row["paper_psnr"] = _paper_psnr(evaluation, key)
    row |= _difference(evaluation, key, pictures)
    row["parameters"] = load_model(options, setup.protocol.scale).parameters if options else None
    row["seconds_per_megapixel"] = series.seconds / series.input_pixels * 1e6 if options else None
    row["notes"] = join_notes(notes)
    return row


def _depth_note(evaluation: Evaluation) -> str:
    return f"scored as {evaluation.bits}-bit data" if evaluation.bits else ""


def join_notes(notes: list[str]) -> str:
    return "; ".join(note for note in notes if note)


def _paper_psnr(evaluation: Evaluation, key: SeriesKey) -> float | None:
    """Return what the SCHN paper reports for this model, set and degradation, if anything."""
    protocol = evaluation.setup.protocol
    options = evaluation.setup.models.get(key.method)
    if options is None or protocol.sweep or key.degradation not in protocol.degradations:
        return None
    figures = PAPER_PSNR.get((protocol.name, protocol.scale, str(options.model), evaluation.name.lower()))
    return figures[protocol.degradations.index(key.degradation)] if figures else None


def _difference(evaluation: Evaluation, key: SeriesKey, pictures: list[str]) -> Row:
    """Compare with the first method picture by picture, if both had the same inputs."""
    first_method = next(iter(evaluation.series)).method
    own = evaluation.series[key].scores
    first = evaluation.series.get(SeriesKey(first_method, key.degradation))
    is_comparable = first is not None and first.scores.keys() == own.keys() and "psnr" in evaluation.setup.metrics
    if first is None or key.method == first_method or not is_comparable:
        return dict.fromkeys(("against", "difference", "difference_low", "difference_high"))
    gaps = np.array([own[picture]["psnr"] - first.scores[picture]["psnr"] for picture in pictures])
    if not np.isfinite(gaps).all():
        return dict.fromkeys(("against", "difference", "difference_low", "difference_high"))
    low, high = confidence_interval(gaps)
    return {"against": first_method, "difference": float(gaps.mean()), "difference_low": low, "difference_high": high}
