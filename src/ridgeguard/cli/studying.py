"""The command that runs the paper's experiments."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ridgeguard.cli import options
from ridgeguard.errors import needs_extra


def reproduce(
    data: options.Data,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for tables, report and models.")],
    preset: Annotated[
        Literal["default", "paper"] | None, Option(help="Run one preset; both if unset.")
    ] = None,
    tables: Annotated[
        str, Option(help="Any of 3, 4, 5, 6, materials and leave-one-out, with commas.")
    ] = "3,4,5,6,materials,leave-one-out",
    seeds: Annotated[str, Option(help="Seeds, with commas, such as 0,1,2.")] = "0",
    budget: Annotated[
        Literal["full", "small", "smoke"], Option(help="full is the paper's; smoke tests a set-up.")
    ] = "full",
    config: Annotated[
        Path | None, Option(help="A TOML file of settings, under [default] and [paper].")
    ] = None,
    plan: Annotated[bool, Option("--plan", help="Print the plan and its time, then stop.")] = False,
    show_prints: options.ShowPrints = False,
    live_label: options.LiveLabel = None,
    ray: options.Ray = None,
) -> None:
    """Run the paper's experiments. A killed run goes on from its finished cells."""
    with needs_extra("train"):
        from ridgeguard.experiments.reproduce import Reproduction
    reproduction = Reproduction(data, out, preset, tables, seeds, budget, config, live_label)
    print(reproduction.describe(), flush=True)
    if not plan:
        print(reproduction.run(ray, show_prints=show_prints))
