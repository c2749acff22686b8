"""The `sr` command. Each command imports what it needs when it runs, so that `--help` does not wait for torch."""

import io
import sys
import warnings

import typer

from sr.cli import hub, pictures, research
from sr.cli.console import complain
from sr.errors import PictureError, SRError
from sr.tuning import tune_process

app = typer.Typer(
    help="An upscaler that you can see into. Exit status: 0 all done, 1 some input failed, 2 wrong usage.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(hub.serve, pictures.upscale, pictures.degrade, research.inspect, pictures.merge, research.evaluate),
    *(research.figure, research.models, hub.space, hub.publish),
):
    app.command()(command)


def main() -> None:
    tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal has σ, or the letters of every file's name
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(str(message))
            app(prog_name="sr")
    except (SRError, OSError) as error:
        complain(str(error))
        sys.exit(1 if isinstance(error, PictureError | OSError) else 2)
