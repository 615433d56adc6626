"""The command that runs the paper's experiments."""

import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ridgeguard.allocator import keep_freed_memory
from ridgeguard.cli import options
from ridgeguard.errors import SettingsError, needs_extra


def reproduce(
    data: options.Data,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for tables, report and models.")],
    preset: Annotated[
        Literal["default", "paper", "none"] | None,
        Option(help="Run one preset, or only the outside systems; both presets if unset."),
    ] = None,
    system: Annotated[
        list[str] | None,
        Option(metavar="MODULE:FUNCTION", help="An outside system to add. May be repeated."),
    ] = None,
    tables: Annotated[
        str | None,
        Option(help="Any of 3, 4, 5, 6, materials, leave-one-out and cross-material, with commas."),
    ] = None,
    seeds: Annotated[str, Option(help="Seeds, with commas, such as 0,1,2.")] = "0",
    budget: Annotated[
        Literal["full", "cpu", "small", "smoke"] | None,
        Option(help="If unset, full (the paper's) with a GPU, and cpu without."),
    ] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of settings, under [default] and [paper].")
    ] = None,
    plan: Annotated[bool, Option("--plan", help="Print the plan and its time, then stop.")] = False,
    show_prints: options.ShowPrints = False,
    live_label: options.LiveLabel = None,
    ray: options.Ray = None,
) -> None:
    """Run the paper's experiments. A killed run goes on from its finished cells."""
    if not all(seed.isdecimal() for seed in _listed(seeds)):
        raise SettingsError(f"seeds are whole numbers, such as 0,1,2, and not {seeds!r}")
    with needs_extra("train"):
        from ridgeguard.experiments.reproduce import Reproduction
        from ridgeguard.experiments.systems import line_up
    keep_freed_memory()
    lineup = line_up(preset, system or (), list(map(int, _listed(seeds))), budget, config)
    chosen = None if tables is None else _listed(tables)
    reproduction = Reproduction(data, out, lineup, chosen, live_label)
    print(reproduction.describe(), flush=True)
    if not plan:
        filled = reproduction.run(ray, show_prints=show_prints)
        print("\n".join(table.markdown() for table in filled.values()))


def _listed(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text)
