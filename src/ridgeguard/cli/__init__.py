"""The commands. Each imports what it needs when it runs, so that `check` starts quickly."""

import logging
import os
import sys
import traceback
from typing import Annotated

import typer

from ridgeguard.cli import checking, inspecting, learning, measuring, serving, studying
from ridgeguard.cli.options import Command
from ridgeguard.errors import RidgeguardError
from ridgeguard.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    learning.demo,
    learning.train,
    learning.adapt,
    checking.check,
    measuring.evaluate,
    inspecting.inspect,
    studying.reproduce,
    learning.export,
    checking.livdet,
    serving.serve,
):
    app.command(cls=Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tell a live finger from a fake one."""


def main() -> None:
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # its images are too small to share out
    log = logging.getLogger("ridgeguard")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    log.propagate = False
    try:
        app(prog_name="ridgeguard")
    except (RidgeguardError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own 1 would read as "spoof"
