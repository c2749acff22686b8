"""The commands that turn pictures into pictures."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sr.catalogue import DEFAULT_MODEL
from sr.cli.arguments import Device, Inputs, Model, Off, Out, Overwrite, Precision
from sr.cli.console import work_through


def upscale(
    inputs: Inputs,
    out: Out = None,
    model: Model = DEFAULT_MODEL,
    scale: Annotated[float | None, Option(help="From 1 to 8. Default: 4.")] = None,
    width: Annotated[int | None, Option(help="The result's width in pixels, in place of a scale.")] = None,
    format: Annotated[str | None, Option(help="png, jpeg, webp, avif, tiff or gif. Default: the input's.")] = None,
    overwrite: Overwrite = False,
    off: Off = "",
    fast: Annotated[bool, Option("--fast", help="Stop early in the network: quicker, a little softer.")] = False,
    ensemble: Annotated[bool, Option("--ensemble", help="Average eight flips and turns: eight times slower.")] = False,
    adapt: Annotated[bool, Option("--adapt", help="First tune a copy of the model to each clean picture.")] = False,
    device: Device = None,
    precision: Precision = "auto",
) -> None:
    """Enlarge pictures, or whole folders of them."""
    from sr.files import format_named, format_of, plan
    from sr.inference.model import open_model
    from sr.inference.options import Options
    from sr.inference.upscale import OPERATION, call_arguments, upscaling

    options = Options(model, scale, width, off, fast, ensemble, adapt, device, precision)
    call_arguments(open_model(model, options.factor, device, precision), options)  # even if no file is left to do
    jobs = plan(inputs, out, tag=options.tag, format=format_named(format) if format else None, operation=OPERATION)
    work_through(jobs, lambda job: upscaling(job.source, options, format=format_of(job.target)), overwrite)


def degrade(
    inputs: Inputs,
    out: Out = None,
    sigma_x: Annotated[float, Option(help="The blur's width, from 0 to 4 pixels of the input.")] = 0,
    sigma_y: Annotated[float, Option(help="The blur's height, from 0 to 4.")] = 0,
    angle: Annotated[float, Option(help="The blur's turn, in degrees anticlockwise.")] = 0,
    noise: Annotated[float, Option(help="The noise's deviation, from 0 to 50 grey levels.")] = 0,
    jpeg: Annotated[int | None, Option(help="A JPEG quality, from 1 to 100. Default: no JPEG.")] = None,
    scale: Annotated[int, Option(help="How many times smaller, from 1 to 8.")] = 4,
    shrink: Annotated[str, Option(help="plain (as in the SCHN paper) or antialiased.")] = "plain",
    seed: Annotated[int, Option(help="Of the noise.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Blur, shrink, add noise and compress, as the papers' experiments do. Writes PNG."""
    from sr.files import FORMATS, format_of, plan
    from sr.inference.degrade import OPERATION, Degradation

    degradation = Degradation(sigma_x, sigma_y, angle, noise, jpeg, scale, shrink)
    format = (out and format_of(out)) or FORMATS["png"]
    jobs = plan(inputs, out, tag="low", format=format, operation=OPERATION)
    work_through(jobs, lambda job: degradation.degrading(job.source, seed), overwrite)


def merge(
    low: Annotated[Path, Argument(help="The small picture.")],
    other: Annotated[Path, Argument(help="What any other upscaler made of it.")],
    out: Annotated[Path, Option("--out", "-o", help="The merged picture.")],
    keep: Annotated[int, Option(help="Take the lowest KEEP × KEEP luma channels, from 0 to 32.")] = 8,
    rings: Annotated[str | None, Option(help="Take these rings instead, such as 0-3,6.")] = None,
    model: Model = "freqnet",
    overwrite: Overwrite = False,
    device: Device = None,
) -> None:
    """Correct another upscaler's result with FreqNet's low frequencies."""
    from sr.analysis.merging import chosen_rings, merging
    from sr.files import plan
    from sr.files.planning import check_not_input
    from sr.inference.options import Options

    chosen, options = chosen_rings(keep if rings is None else rings), Options(model, device=device)
    jobs = plan([other], out, tag="merged", format=None)
    for job in jobs:
        check_not_input(job.target, [low])
    work_through(jobs, lambda job: merging(low, job.source, chosen, options), overwrite)
