"""The plots of an evaluation: a sweep's curves, and the gains by DCT ring."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sr.analysis.evaluation import Evaluation
from sr.analysis.protocols import Sweep
from sr.analysis.rows import exact_pictures, mean_rows
from sr.analysis.scores import USUAL_METRICS
from sr.inference.setup import load_model
from sr.views.figure import Figure, Plot
from sr.views.frequencies import rings_plot
from sr.views.robustness import curves_plot


def plots_figure(evaluations: Sequence[Evaluation]) -> Figure:
    """Plot each set's curves, if there is a sweep, and its gains by DCT ring."""
    protocol = evaluations[0].setup.protocol
    plots = []
    notes = []
    for evaluation in evaluations:
        own = _curves(evaluation, protocol.sweep) if protocol.sweep else []
        gains = defaultdict[str, list[np.ndarray]](list)
        for key, series in evaluation.series.items():
            if key.method in evaluation.setup.models:
                gains[key.method] += series.ring_gains
        label = "Mean gain over bicubic, in dB"
        if len(protocol.degradations) > 1:
            label += ", over all the degradations"
        own.append(rings_plot({method: np.mean(each, 0) for method, each in gains.items()}, label, "dB"))
        plots += [replace(plot, y_label=f"{evaluation.name}: {plot.y_label}") for plot in own]
        notes += [f"{row['method']}: {row['notes']}." for row in mean_rows(evaluation) if row["notes"]]
    caption = " ".join(dict.fromkeys(notes))
    return Figure("evaluation", "", plots, caption, input=f"Protocol {protocol.name}, at {protocol.scoring}")


def _curves(evaluation: Evaluation, sweep: Sweep) -> list[Plot]:
    setup = evaluation.setup
    trained_on = {name: load_model(options, setup.protocol.scale).trained_on for name, options in setup.models.items()}
    xs = {degradation: sweep.value_in(degradation) or 0 for degradation in setup.protocol.degradations}
    plots = []
    for name, metric in setup.metrics.items():
        if name in USUAL_METRICS and name != "psnr":  # SSIM and FRM follow PSNR closely
            continue
        curves = defaultdict[str, dict[float, float]](dict)
        for (method, degradation), series in evaluation.series.items():
            if method in setup.models and degradation:
                exact = exact_pictures(evaluation, degradation)
                scores = [each[name] for picture, each in series.scores.items() if picture not in exact]
                curves[method][xs[degradation]] = float(np.mean(scores))
        plots.append(curves_plot(sweep, metric, curves, trained_on, (min(xs.values()), max(xs.values()))))
    return plots
