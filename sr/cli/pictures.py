"""The commands that turn pictures into pictures."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sr.catalogue import MERGING_MODEL
from sr.cli.arguments import Device, Inputs, Out, Overwrite, Seed, number, with_degradation, with_options
from sr.options import Options

FORMAT_HELP = "Write png, jpeg, webp, avif, jxl, tiff or gif. By default, a result has its input's format."


@with_options()
def upscale(
    inputs: Inputs,
    out: Out = None,
    format: Annotated[str | None, Option("--format", metavar="FORMAT", help=FORMAT_HELP)] = None,
    overwrite: Overwrite = False,
    **chosen: Any,
) -> None:
    """Enlarge pictures, or whole folders of them."""
    options = Options(**chosen)

    from sr.cli.batch import mention_unreadable, work_through
    from sr.files import format_named, format_of, plan
    from sr.inference.origins import source_and_header
    from sr.inference.setup import load_model, runs_once_on_cpu
    from sr.inference.upscale import OPERATION, result_origin, upscale_task

    kind = format_named(format) if format else None
    jobs = plan(inputs, out, tag=options.name_ending, format=kind, operation=OPERATION)
    load_model(options)  # so that a wrong model is said once, and not for each file
    mention_unreadable(inputs)
    work_through(
        jobs,
        lambda job: upscale_task(job.source, options, format=format_of(job.target)),
        lambda job: result_origin(*source_and_header(job.source), options),
        overwrite,
        side_by_side=runs_once_on_cpu(options),
    )


@with_degradation(shrink="plain")
def degrade(inputs: Inputs, out: Out = None, seed: Seed = 0, overwrite: Overwrite = False, **damage: Any) -> None:
    """Damage pictures on purpose.

    They are blurred, shrunk, given noise and compressed, as in the papers' experiments.
    """
    from sr.cli.batch import mention_unreadable, work_through
    from sr.files import FORMATS, format_of, plan
    from sr.inference.degrade import OPERATION, Degradation

    degradation = Degradation(**damage)
    format = (out and format_of(out)) or FORMATS["png"]
    jobs = plan(inputs, out, tag="low", format=format, operation=OPERATION)
    mention_unreadable(inputs)
    work_through(
        jobs,
        lambda job: degradation.degrade_task(job.source, seed),
        lambda job: degradation.origin(job.source, seed),
        overwrite,
    )


def merge(
    low: Annotated[Path, Argument(metavar="SMALL", help="The small picture.")],
    other: Annotated[Path, Argument(metavar="LARGE", help="What any other upscaler made of it.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="Where to write the merged picture.")],
    keep: Annotated[int, number("Take the lowest N × N DCT channels of the brightness, from 0 to 32.")] = 8,
    rings: Annotated[str | None, Option(metavar="LIST", help="Take these rings instead, such as 0-3,6.")] = None,
    model: Annotated[str, Option("--model", metavar="MODEL", help="The model to take them from.")] = MERGING_MODEL,
    overwrite: Overwrite = False,
    device: Device = None,
) -> None:
    """Correct another upscaler's result.

    Its low frequencies are replaced by FreqNet's, which are closer to the truth.
    """
    from sr.analysis.merging import merge_task, merged_origin, parse_rings
    from sr.cli.batch import work_through
    from sr.files import plan
    from sr.files.naming import check_not_input

    chosen = parse_rings(keep if rings is None else rings)
    options = Options(model, device=device)
    jobs = plan([other], out, tag="merged", format=None)
    for job in jobs:
        check_not_input(job.target, [low])
    work_through(
        jobs,
        lambda job: merge_task(low, job.source, chosen, options),
        lambda job: merged_origin(low, job.source, chosen, options),
        overwrite,
    )
