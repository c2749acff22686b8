"""The commands that look at models."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sr.catalogue import BASELINES, DEFAULT_MODEL, NETWORKS
from sr.cli.arguments import (
    AlsoAnchored,
    Angle,
    Device,
    Jpeg,
    Model,
    Models,
    Noise,
    Off,
    Overwrite,
    Precision,
    Seed,
    Shrink,
    Shrinking,
    SigmaX,
    SigmaY,
)
from sr.cli.console import follow, printable, table
from sr.errors import SettingError


def inspect(
    input: Annotated[Path, Argument(help="A small picture, of up to 0.4 megapixels.")],
    out: Annotated[Path, Option("--out", "-o", help="A folder for the figures.", file_okay=False)],
    model: Model = DEFAULT_MODEL,
    scale: Annotated[int, Option(help="From 1 to 8.")] = 4,
    off: Off = "",
    warp: Annotated[float, Option(help="The strength of SCHN's warp, from 0 to 2. At 0 each map is frozen.")] = 1,
    truth: Annotated[Path | None, Option(help="The picture that INPUT was made from, to measure against.")] = None,
    device: Device = None,
) -> None:
    """Write the Lab's figures as PNG files, and the raw offsets as offsets.npy."""
    from sr.analysis.study import study_of
    from sr.inference.options import Options
    from sr.views.report import report_task

    study, options = study_of(input, scale, truth), Options(model, off=off, device=device)
    written = follow(report_task(study, options, warp, out, [input, truth or input]))
    print(printable(f"{out}: {', '.join(path.name for path in written)}"))


def evaluate(
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="Folders of true pictures, such as Set5.")],
    model: Models = None,
    results: Annotated[
        list[Path] | None, Option(help="A folder of another tool's results, named as the truths.")
    ] = None,
    inputs: Annotated[Path | None, Option(help="A folder of small pictures to enlarge, named as the truths.")] = None,
    protocol: Annotated[str, Option(help="table1, table2, gaussian8 or bicubic.")] = "bicubic",
    scale: Annotated[int, Option(help="2 or 4; under bicubic, from 1 to 8.")] = 4,
    sweep: Annotated[str | None, Option(help="sigma, noise or jpeg=FROM:TO:COUNT, such as sigma=0:4:9.")] = None,
    metric: Annotated[list[str] | None, Option(help="lpips, to add to PSNR, SSIM and FRM.")] = None,
    anchor: AlsoAnchored = False,
    per_picture: Annotated[bool, Option("--per-picture", help="A row for each picture, in place of means.")] = False,
    out: Annotated[list[Path] | None, Option("--out", "-o", help="Also write a .csv, .json, .md or .tex.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the sweep and the gain by DCT ring, as .pdf or .png.")] = None,
    overwrite: Overwrite = False,
    json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    device: Device = None,
    precision: Precision = "auto",
) -> None:
    """Score models, or another tool's results, on true pictures."""
    from sr import bench
    from sr.analysis.protocols import protocol_named
    from sr.views.tables import as_json, laid_out

    rows = bench.evaluate(
        folders, {name: name for name in model or ()}, results=results or (), inputs=inputs, protocol=protocol,
        scale=scale, sweep=sweep, metric=metric or (), anchor=anchor, per_picture=per_picture, out=out or (),
        plot=plot, overwrite=overwrite, device=device, precision=precision, drive=follow,
    )  # fmt: skip
    if json:
        print(as_json(rows), end="")
    else:
        shown, plane = laid_out(rows), "luma" if protocol_named(protocol, scale).on_luma else "RGB"
        table(f"×{scale}, scored on {plane}", shown.headings, shown.rows)
        for path in filter(None, [*(out or ()), plot]):
            print(printable(f"{path}: written"))


def figure(
    truth: Annotated[Path, Argument(help="The true picture, which is degraded and then restored.")],
    out: Annotated[Path, Option("--out", "-o", help="The figure, as .pdf or .png.")],
    model: Models = None,
    result: Annotated[list[Path] | None, Option(help="Another tool's result. Repeat it for several.")] = None,
    crop: Annotated[list[str] | None, Option(metavar="X,Y,W,H", help="In the truth. Default: the middle.")] = None,
    sigma_x: SigmaX = 0,
    sigma_y: SigmaY = 0,
    angle: Angle = 0,
    noise: Noise = 0,
    jpeg: Jpeg = None,
    scale: Shrinking = 4,
    shrink: Shrink = "plain",
    seed: Seed = 0,
    anchor: AlsoAnchored = False,
    overwrite: Overwrite = False,
    device: Device = None,
) -> None:
    """Draw a paper's comparison: the picture with its boxes, and each crop from each model."""
    from sr import Degradation, bench

    if wrong := [text for text in crop or () if not re.fullmatch(r"\d+(,\s*\d+){3}", text)]:
        raise SettingError(f"a crop is X,Y,W,H in whole pixels, not {wrong[0]!r}")
    crops = [(x, y, width, height) for text in crop or () for x, y, width, height in [map(int, text.split(","))]]
    bench.figure(
        truth, out, model or (), results=result or (), crops=crops, seed=seed, anchor=anchor, overwrite=overwrite,
        degradation=Degradation(sigma_x, sigma_y, angle, noise, jpeg, scale, shrink), device=device, drive=follow,
    )  # fmt: skip
    print(printable(f"{out}: written"))


def models(device: Device = None) -> None:
    """List the models, what each is for, and the device that they run on."""
    from sr.models.checkpoint import read_card
    from sr.models.devices import device_in_words, pick_device
    from sr.models.names import shipped_checkpoints

    rows = [
        (name, f"×{scale}", use, str(read_card(path).trained_on))
        for name, use in NETWORKS.items()
        for scale, path in shipped_checkpoints(name).items()
    ]
    rows += [(name, "any", use, "") for name, use in BASELINES.items()]
    table(f"The default is {DEFAULT_MODEL}. Other scales are resampled.", ("Model", "Scale", "For", "Trained on"), rows)
    print(f"Device: {device_in_words(pick_device(device))}")
