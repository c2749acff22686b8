"""The commands that turn pictures into pictures."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sr.catalogue import DEFAULT_MODEL, MERGING_MODEL
from sr.cli.arguments import (
    Angle,
    Device,
    Inputs,
    Jpeg,
    Model,
    Noise,
    Off,
    Out,
    Overwrite,
    Precision,
    Seed,
    Shrink,
    Shrinking,
    SigmaX,
    SigmaY,
)
from sr.cli.console import name_unreadable, work_through


def upscale(
    inputs: Inputs,
    out: Out = None,
    model: Model = DEFAULT_MODEL,
    scale: Annotated[float | None, Option(help="From 1 to 8. Default: 4.")] = None,
    width: Annotated[int | None, Option(help="The result's width in pixels, in place of a scale.")] = None,
    format: Annotated[str | None, Option(help="png, jpeg, webp, avif, jxl, tiff or gif. Default: the input's.")] = None,
    quality: Annotated[int | None, Option(help="For JPEG, WebP, AVIF and JPEG XL, from 1 to 100.")] = None,
    denoise: Annotated[float, Option(help="From 0 to 1. Lower gives film grain and faint stars back.")] = 1,
    wrap: Annotated[bool, Option("--wrap", help="For textures that must still tile.")] = False,
    anchor: Annotated[bool, Option("--anchor", help="Hold a GAN's result closer to the truth.")] = False,
    overwrite: Overwrite = False,
    off: Off = "",
    fast: Annotated[bool, Option("--fast", help="Use the model quick; in another SCHN, stop early.")] = False,
    ensemble: Annotated[bool, Option("--ensemble", help="Average eight flips and turns: eight times slower.")] = False,
    adapt: Annotated[bool, Option("--adapt", help="First tune a copy of the model to each clean picture.")] = False,
    device: Device = None,
    precision: Precision = "auto",
) -> None:
    """Enlarge pictures, or whole folders of them."""
    from sr.files import format_named, format_of, plan
    from sr.inference.options import Options
    from sr.inference.upscale import OPERATION, result_origin, upscale_task

    controls: dict[str, Any] = {"anchor": anchor, "denoise": denoise, "wrap": wrap, "quality": quality}
    options = Options(model, scale, width, off, fast, ensemble, adapt, device, precision, **controls)
    options.open(options.factor)  # so that a wrong model is said once, and even if no file is left to do
    jobs = plan(inputs, out, tag=options.tag, format=format_named(format) if format else None, operation=OPERATION)
    name_unreadable(inputs)
    work_through(
        jobs,
        lambda job: upscale_task(job.source, options, format=format_of(job.target)),
        lambda job: result_origin(job.source, options),
        overwrite,
        options.one_cpu_pass,
    )


def degrade(
    inputs: Inputs,
    out: Out = None,
    sigma_x: SigmaX = 0,
    sigma_y: SigmaY = 0,
    angle: Angle = 0,
    noise: Noise = 0,
    jpeg: Jpeg = None,
    scale: Shrinking = 4,
    shrink: Shrink = "plain",
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Blur, shrink, add noise and compress, as the papers' experiments do. Writes PNG."""
    from sr.files import FORMATS, format_of, plan
    from sr.inference.degrade import OPERATION, Degradation

    degradation = Degradation(sigma_x, sigma_y, angle, noise, jpeg, scale, shrink)
    format = (out and format_of(out)) or FORMATS["png"]
    jobs = plan(inputs, out, tag="low", format=format, operation=OPERATION)
    name_unreadable(inputs)
    work_through(
        jobs,
        lambda job: degradation.degrade_task(job.source, seed),
        lambda job: degradation.origin(job.source, seed),
        overwrite,
    )


def merge(
    low: Annotated[Path, Argument(help="The small picture.")],
    other: Annotated[Path, Argument(help="What any other upscaler made of it.")],
    out: Annotated[Path, Option("--out", "-o", help="The merged picture.")],
    keep: Annotated[int, Option(help="Take the lowest KEEP × KEEP luma channels, from 0 to 32.")] = 8,
    rings: Annotated[str | None, Option(help="Take these rings instead, such as 0-3,6.")] = None,
    model: Model = MERGING_MODEL,
    overwrite: Overwrite = False,
    device: Device = None,
) -> None:
    """Correct another upscaler's result with FreqNet's low frequencies."""
    from sr.analysis.merging import chosen_rings, merge_task, merged_origin
    from sr.files import plan
    from sr.files.naming import check_not_input
    from sr.inference.options import Options

    chosen, options = chosen_rings(keep if rings is None else rings), Options(model, device=device)
    jobs = plan([other], out, tag="merged", format=None)
    for job in jobs:
        check_not_input(job.target, [low])
    work_through(
        jobs,
        lambda job: merge_task(low, job.source, chosen, options),
        lambda job: merged_origin(low, job.source, chosen, options),
        overwrite,
    )
