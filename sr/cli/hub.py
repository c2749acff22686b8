"""The commands that put SR Lab before other people: the page, a Space, and weights on the Hub."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sr.cli.arguments import Device, ServedModels, flag, number
from sr.cli.console import say
from sr.errors import SettingError, check_range


def serve(
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Where to listen. The default, 127.0.0.1, is this machine alone.")
    ] = None,
    port: Annotated[int | None, number("The port. The default is the first free one from 7860.")] = None,
    share: Annotated[bool, flag("--share", "Also open a public link, through Gradio's tunnel.")] = False,
    auth: Annotated[str | None, Option(metavar="USER:PASSWORD", help="Ask visitors to log in.")] = None,
    model: ServedModels = None,
    device: Device = None,
) -> None:
    """Open the page, with the Lab and the Upscale tab."""
    user, _, password = (auth or "").partition(":")
    if auth is not None and not (user and password):
        raise SettingError("--auth takes USER:PASSWORD")
    if port is not None:
        check_range("port", port, 1, 65535, whole=True)
    from sr import ui

    login = (user, password) if auth else None
    ui.serve(model or [], host=host, port=port, share=share, auth=login, device=device)


def space(
    folder: Annotated[Path | None, Argument(metavar="[FOLDER]", help="A new or empty folder to fill.")] = None,
    push: Annotated[str | None, Option(metavar="USER/NAME", help="Create the Space on the Hub, and upload it.")] = None,
    hardware: Annotated[
        str, Option(metavar="NAME", help="What a new Space runs on, such as zero-a10g (ZeroGPU) or cpu-basic.")
    ] = "zero-a10g",
    model: ServedModels = None,
) -> None:
    """Prepare a Hugging Face Space in a folder, or upload one."""
    from sr.hosting import push_space, stage_space

    if not (folder or push):
        raise SettingError("give a FOLDER to stage the Space in, or --push USER/NAME")
    if folder:
        stage_space(folder, model or [])
        say(f"{folder}: staged")
    if push:
        say(push_space(push, hardware, model or []))


def publish(
    checkpoint: Annotated[str, Argument(metavar="MODEL", help="A checkpoint, or the folder of a training run.")],
    repo: Annotated[str, Argument(metavar="USER/REPO", help="If this repository is new, it is made public.")],
) -> None:
    """Upload a checkpoint to the Hugging Face Hub, with a model card."""
    from sr.hosting import publish_checkpoint

    say(publish_checkpoint(checkpoint, repo))
