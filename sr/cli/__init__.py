"""The `sr` command. Each command imports what it needs when it runs, so that `--help` does not wait for torch."""

import io
import logging
import sys
import warnings
from typing import Annotated

import typer

import sr
from sr.cli import hub, own_model, pictures, research
from sr.cli.console import complain
from sr.cli.help import PlainHelp
from sr.errors import PictureError, SRError
from sr.tuning import tune_process

app = typer.Typer(
    help="An upscaler that you can see into.",
    epilog="The exit status is 0 when all is done, 1 when some input failed, and 2 for wrong usage.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (
    pictures.upscale,
    hub.serve,
    research.models,
    pictures.degrade,
    research.inspect,
    pictures.merge,
    research.evaluate,
    research.figure,
    own_model.train,
    own_model.export,
    hub.space,
    hub.publish,
):
    settings = own_model.PASS_ARGUMENTS_ON if command is own_model.train else None
    app.command(cls=PlainHelp, context_settings=settings)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"SR Lab {sr.__version__}")
        raise typer.Exit


@app.callback()
def _main_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


class _LineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


def main() -> None:
    """Run the command. Warnings, the library's log and the errors that a user can put right are one line each."""
    tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal has σ, or the letters of every file's name
    log = logging.getLogger("sr")
    log.setLevel(logging.INFO)
    log.handlers = [_LineHandler()]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(str(message))
            app(prog_name="sr")
    except (SRError, OSError) as error:
        complain(str(error))
        sys.exit(1 if isinstance(error, PictureError | OSError) else 2)
