"""The commands that look at models."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sr.catalogue import BASELINES, DEFAULT_MODEL, DOWNLOADS, NETWORKS
from sr.cli.arguments import AlsoAnchored, Device, Models, Overwrite, Seed, flag, number, with_degradation, with_options
from sr.cli.console import print_table, run_with_bar, say
from sr.errors import SettingError
from sr.options import Options


def _whole_numbers(text: str, form: str) -> tuple[int, ...]:
    """Read numbers with commas between them, as many as `form` has."""
    words = [word.strip() for word in text.split(",")]
    if len(words) != len(form.split(",")) or not all(re.fullmatch(r"\d{1,9}", word) for word in words):
        raise SettingError(f"expected {form} in whole pixels, not {text!r}")
    return tuple(map(int, words))


@with_options("model", "off", "device")
def inspect(
    input: Annotated[Path, Argument(metavar="INPUT", help="A small picture, of up to 0.4 megapixels.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FOLDER", help="Where to write the figures.", file_okay=False)],
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="The picture that INPUT was made from, to score against.")
    ] = None,
    scale: Annotated[int, number("How many times to enlarge, from 1 to 8.")] = 4,
    spot: Annotated[
        str | None, Option(metavar="X,Y", help="The place in the result to explain. The default is a detailed one.")
    ] = None,
    layer: Annotated[
        str, Option(metavar="NAME", help="The layer to show and to switch off, as layers.csv names it.")
    ] = "",
    warp: Annotated[float, number("The strength of SCHN's warp, from 0 to 2. At 0 each map is frozen.")] = 1,
    **chosen: Any,
) -> None:
    """Look inside a model, and write the Lab's figures as files."""
    from sr.analysis.sample import read_sample
    from sr.views.report import report_task

    place = None
    if spot:
        x, y = _whole_numbers(spot, "X,Y")
        place = x, y
    sample = read_sample(input, scale, truth)
    written = run_with_bar(
        report_task(sample, Options(warp=warp, **chosen), out, [input, truth or input], place, layer)
    )
    say(f"{out}: {', '.join(path.name for path in written)}")


@with_options("device", "precision")
def evaluate(
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="Folders of true pictures, such as Set5.")],
    model: Models = None,
    results: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Also score another tool's results, named as the truths.")
    ] = None,
    inputs: Annotated[
        Path | None, Option(metavar="FOLDER", help="Enlarge these small pictures, in place of degrading the truths.")
    ] = None,
    protocol: Annotated[
        str, Option(metavar="NAME", help="How to degrade and score: bicubic, table1, table2 or gaussian8.")
    ] = "bicubic",
    scale: Annotated[int, number("2 or 4. The protocol bicubic takes any from 1 to 8.")] = 4,
    sweep: Annotated[
        str | None, Option(metavar="KIND=FROM:TO:COUNT", help="Vary sigma, noise or jpeg, such as sigma=0:4:9.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Add lpips (with VGG), or cost for multiply-adds and time. Repeat it for both."),
    ] = None,
    no_frm: Annotated[bool, flag("--no-frm", "Leave FreqNet's metric FRM out.")] = False,
    anchor: AlsoAnchored = False,
    per_picture: Annotated[bool, flag("--per-picture", "Give a row for each picture, in place of the means.")] = False,
    out: Annotated[
        list[Path] | None, Option("--out", "-o", metavar="FILE", help="Also write a .tex, .md, .csv or .json table.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the sweep, and the gain by DCT ring, as .pdf or .png.")
    ] = None,
    overwrite: Overwrite = False,
    json: Annotated[bool, flag("--json", "Print JSON in place of a table.")] = False,
    **chosen: Any,
) -> None:
    """Score models, or another tool's results, on true pictures."""
    from sr import bench
    from sr.models.names import split_code_name
    from sr.views.tables import as_json, terminal_table

    names = model or []
    short_names = [code[1] if (code := split_code_name(name)) else name for name in names]
    titles = short_names if len(set(short_names)) == len(set(names)) else names
    rows = bench.evaluate(
        folders,
        dict(zip(titles, names, strict=True)),
        results=results or (),
        inputs=inputs,
        protocol=protocol,
        scale=scale,
        sweep=sweep,
        metric=metric or (),
        frm=not no_frm,
        anchor=anchor,
        per_picture=per_picture,
        out=out or (),
        plot=plot,
        overwrite=overwrite,
        drive=run_with_bar,
        **chosen,
    )
    if json:
        print(as_json(rows.scores), end="")
        return
    print_table(rows.scores.scoring, *terminal_table(rows.scores))
    for path in filter(None, [*(out or ()), plot]):
        say(f"{path}: written")


@with_degradation(shrink="antialiased")
def figure(
    truth: Annotated[Path, Argument(metavar="TRUTH", help="The true picture, which is degraded and then restored.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="Where to write the figure, as .pdf or .png.")],
    model: Models = None,
    result: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Also show another tool's result. Repeat it for several.")
    ] = None,
    crop: Annotated[
        list[str] | None, Option(metavar="X,Y,W,H", help="A part of the truth to show. The default is its middle.")
    ] = None,
    seed: Seed = 0,
    anchor: AlsoAnchored = False,
    overwrite: Overwrite = False,
    device: Device = None,
    **damage: Any,
) -> None:
    """Draw a comparison figure for a paper.

    It shows the picture with its boxes, and each crop from each model.
    """
    from sr import Degradation, bench
    from sr.inference.description import Box

    bench.figure(
        truth,
        out,
        model or (),
        results=result or (),
        crops=[Box(*_whole_numbers(text, "X,Y,W,H")) for text in crop or ()],
        degradation=Degradation(**damage),
        seed=seed,
        anchor=anchor,
        overwrite=overwrite,
        device=device,
        drive=run_with_bar,
    )
    say(f"{out}: written")


def models(device: Device = None) -> None:
    """List the models, what each is for, and the device in use."""
    from sr.models.checkpoint import read_info
    from sr.models.devices import device_name, dtype_name, fastest_dtype, pick_device
    from sr.models.downloads import needs_download
    from sr.models.names import shipped_checkpoints

    rows = []
    for name, purpose in NETWORKS.items():
        for scale, path in shipped_checkpoints(name).items():
            rows.append((name, f"×{scale}", purpose, f"ours; trained on {read_info(path).trained_on}"))
    for name, download in DOWNLOADS.items():
        state = f"{download.size_text}, downloaded on first use" if needs_download(name) else "downloaded"
        rows.append((name, "×4", download.purpose, f"Real-ESRGAN's; {state}"))
    rows += [(name, "any", purpose, "") for name, purpose in BASELINES.items()]
    title = f"The default is {DEFAULT_MODEL}. For any other scale, a model's result is resampled."
    print_table(title, ("Model", "Scale", "For", "Weights"), rows)
    where = pick_device(device)
    say(f"Device: {device_name(where)}, in {dtype_name(fastest_dtype(where))}")
