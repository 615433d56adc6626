"""How commands are parsed, and the arguments and options that several share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer
from typer.core import TyperCommand, TyperOption

from ridgeguard.version import __version__


class _Command(TyperCommand):
    """Refuses an option given twice, where typer would silently keep the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for each in given:
            takes_one = isinstance(each, TyperOption) and not (each.multiple or each.is_flag)
            if takes_one and given.count(each) > 1:
                ctx.fail(f"{each.opts[0]} takes one value, and was given more than once")
        return super().parse_args(ctx, args)


def make_app(*commands: Callable[..., None]) -> Typer:
    app = Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_program)
    for command in commands:
        app.command(cls=_Command)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise Exit


def _program(
    _: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tell a live finger from a fake one."""


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from train or adapt.")]
Data = Annotated[
    Path, Argument(help="A folder with live and spoof subfolders, a LivDet root or a CSV manifest.")
]
ModelOut = Annotated[Path, Option("--out", help="The model file to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Sensor = Annotated[str | None, Option(help="Use only this sensor.")]
AnySensor = Annotated[
    bool,
    Option(
        "--any-sensor",
        help="Also score prints from unknown sensors. For studies: most of their spoofs may pass.",
    ),
]
Preset = Annotated[Literal["default", "paper"] | None, Option(help="The settings to start from.")]
Config = Annotated[Path | None, Option(help="A TOML file of settings.")]
Seed = Annotated[int | None, Option(help="The same seed gives the same model on a CPU.")]
Ppi = Annotated[int | None, Option(help="The sensor's resolution; found from the prints if unset.")]
LiveLabel = Annotated[
    str | None, Option(help="Which label means live, in a file that uses 0 and 1.")
]
RawSize = Annotated[
    str | None, Option(metavar="WxH", help="Width and height of headerless raw images.")
]
Device = Annotated[Literal["cpu", "cuda"], Option(help="Where to run the network.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on Ray: local, auto or a cluster's address.")
]
ShowPrints = Annotated[
    bool, Option("--show-prints", help="Put pictures of real prints in the report.")
]
