"""`ridgeguard.reproduce`, which can be imported without torch."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridgeguard.errors import SettingsError, needs_extra
from ridgeguard.files import StrPath
from ridgeguard.settings import Config

if TYPE_CHECKING:
    from ridgeguard.experiments.results import Table

_log = logging.getLogger(__name__)


def reproduce(
    data: StrPath,
    out: StrPath,
    *,
    preset: str | None = None,
    systems: str | Iterable[str] = (),
    tables: str | int | Iterable[str | int] | None = None,
    seeds: int | Iterable[int] = 0,
    budget: str | None = None,
    config: Config = None,
    show_prints: bool = False,
    live_label: str | None = None,
    processes: int = 1,
    ray: str | None = None,
) -> dict[str, Table]:
    """Run the paper's experiments on `data`, write them to the folder `out`, and return the tables.

    With more than one process, a script must call this under `if __name__ == "__main__"`.
    """
    with needs_extra("train"):
        from ridgeguard.experiments.reproduce import Reproduction
        from ridgeguard.experiments.systems import line_up
    outside = _listed(systems)
    if not all(isinstance(name, str) for name in outside):
        raise SettingsError("name each outside system as 'module:function', or '__main__:function'")
    lineup = line_up(preset, outside, _listed(seeds), budget, config)
    names = None if tables is None else list(map(str, _listed(tables)))
    reproduction = Reproduction(Path(data), Path(out), lineup, names, live_label, processes)
    _log.info("%s", reproduction.describe())
    return reproduction.run(ray, show_prints=show_prints)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
