"""The arguments that several commands share, and the flags that are made from the declared options."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sr.catalogue import MODEL_HELP
from sr.options import declared_options

Command = Callable[..., None]


def flag(name: str, help: str) -> Any:
    """Declare an option that takes no value."""
    return Option(name, help=help)


def number(help: str, **more: Any) -> Any:
    return Option(metavar="N", help=help, **more)


def _declared_flag(name: str) -> inspect.Parameter:
    """Make Typer's parameter for one of the declared options."""
    default, info = next((default, info) for each, default, info in declared_options() if each == name)
    if info.kind is bool:
        option = flag(f"--{name}", info.help)
    else:
        metavar = name.upper() if info.kind is str else "N"
        option = Option(f"--{name}", metavar=metavar, help=info.help, show_default=bool(default))
    kind: Any = info.kind if default is not None else info.kind | None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def _with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    """Show Typer these parameters in place of the command's `**keywords`, through which their values then come."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    command.__signature__ = signature.replace(parameters=[*own, *parameters])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in (*own, *parameters)}
    return command


def with_options(*names: str) -> Callable[[Command], Command]:
    """Give a command flags for these fields of `Options`; or with no names, for all that the command line has."""
    names = names or tuple(name for name, _, info in declared_options() if info.in_command)
    return lambda command: _with_parameters(command, [_declared_flag(name) for name in names])


def with_degradation(shrink: str) -> Callable[[Command], Command]:
    """Give a command flags for the fields of a `Degradation`, with this default for `--shrink`."""
    kinds = "plain samples with no smoothing, as OpenCV does. antialiased smooths first, as Pillow and MATLAB do."
    flags: list[tuple[str, Any, Any, Any]] = [
        ("sigma_x", float, 0, number("The blur's width σ across, from 0 to 4 pixels of the true picture.")),
        ("sigma_y", float, 0, number("The blur's width σ down, from 0 to 4 pixels of the true picture.")),
        ("angle", float, 0, number("How far the blur is turned, in degrees anticlockwise.")),
        ("noise", float, 0, number("The standard deviation of the noise, from 0 to 50 grey levels.")),
        ("jpeg", int | None, None, number("Compress as a JPEG of this quality, from 1 to 100.")),
        ("scale", int, 4, number("How many times smaller the picture is made, from 1 to 8.")),
        ("shrink", str, shrink, Option(metavar="KIND", help=kinds)),
    ]
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])
        for name, kind, default, option in flags
    ]
    return lambda command: _with_parameters(command, parameters)


Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Files, or folders to search.", readable=False)]
Out = Annotated[
    Path | None,
    Option(
        "--out",
        "-o",
        metavar="PATH",
        help="A file, if its name ends like a picture's, or else a folder. By default, results go beside their inputs.",
    ),
]
Overwrite = Annotated[
    bool, flag("--overwrite", "Replace SR Lab's own results, and a file that -o names. An input is never replaced.")
]
Models = Annotated[list[str] | None, Option("--model", metavar="MODEL", help=f"{MODEL_HELP} Repeat it for several.")]
ServedModels = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="Add a model, or a folder of them. Repeat it for several."),
]
Device = Annotated[str | None, _declared_flag("device").annotation.__metadata__[0]]
AlsoAnchored = Annotated[bool, flag("--anchor", "Also show each external model as `sr upscale --anchor` runs it.")]
Seed = Annotated[int, number("The seed of the random noise. The same seed gives the same noise.")]
