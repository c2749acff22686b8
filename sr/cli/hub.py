"""The commands that put SR Lab before other people: the page, a Space, and weights on the Hub."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sr.cli.arguments import Device
from sr.cli.console import printable
from sr.errors import SettingError


def serve(
    host: Annotated[str | None, Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(help="Default: the first free one from 7860.", min=1, max=65535)] = None,
    share: Annotated[bool, Option("--share", help="Also open a public link, through Gradio's tunnel.")] = False,
    auth: Annotated[str | None, Option(metavar="USER:PASSWORD", help="Ask visitors to log in.")] = None,
    model: Annotated[list[str] | None, Option(help="A model, or a folder of them, to add. Repeatable.")] = None,
    device: Device = None,
) -> None:
    """Open the page: the Lab, and the Upscale tab."""
    user, _, password = (auth or "").partition(":")
    if auth is not None and not (user and password):
        raise SettingError("--auth takes USER:PASSWORD")
    from sr.ui import serve

    serve(host=host, port=port, share=share, auth=(user, password) if auth else None, models=model or [], device=device)


def space(
    folder: Annotated[Path | None, Argument(help="A new or empty folder to stage the Space in.")] = None,
    push: Annotated[str | None, Option(metavar="USER/NAME", help="Create the Space on the Hub, and upload it.")] = None,
    hardware: Annotated[str, Option(help="For a new Space: zero-a10g (ZeroGPU), cpu-basic, t4-small…")] = "zero-a10g",
    model: Annotated[list[str] | None, Option(help="A model, or a folder of them, to add. Repeatable.")] = None,
) -> None:
    """Stage a Hugging Face Space, or push one."""
    from sr.hosting import push_space, stage_space

    if not (folder or push):
        raise SettingError("give a FOLDER to stage the Space in, or --push USER/NAME")
    if folder:
        stage_space(folder, model or [])
        print(printable(f"{folder}: staged"))
    if push:
        print(push_space(push, hardware, model or []))


def publish(
    checkpoint: Annotated[str, Argument(help="A checkpoint, or the folder of a training run.")],
    repo: Annotated[str, Argument(metavar="USER/REPO", help="Made, as a public repository, if it does not exist.")],
) -> None:
    """Upload a checkpoint to the Hub, with a model card."""
    from sr.hosting import publish_checkpoint

    print(publish_checkpoint(checkpoint, repo))
