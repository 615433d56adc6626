"""The commands that measure."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ridgeguard.cli import options
from ridgeguard.errors import SettingsError

_Threshold = Annotated[float, Option(help="The least score that counts as live.")]


def evaluate(
    model: Annotated[Path | None, Argument(help="A model from train or adapt.")] = None,
    data: Annotated[Path | None, Argument(help="Labelled prints, as for train.")] = None,
    scores: Annotated[Path | None, Option(help="A score file, in place of MODEL and DATA.")] = None,
    sensor: options.Sensor = None,
    threshold: _Threshold = 0.5,
    tries: Annotated[int, Option(help="How many tries an attacker gets with one cast.")] = 5,
    as_json: options.Json = False,
    any_sensor: options.AnySensor = False,
    save_scores: Annotated[Path | None, Option(help="Write a score file, as bob reads.")] = None,
    report: Annotated[Path | None, Option(help="Write an HTML report.")] = None,
    save_charts: Annotated[
        Path | None, Option(metavar="DIR", help="Write every chart as SVG and as PDF.")
    ] = None,
    show_prints: options.ShowPrints = False,
    live_label: options.LiveLabel = None,
    device: options.Device = "cpu",
) -> None:
    """Measure error rates, in percent, on testing prints or from a score file."""
    from ridgeguard.api import measuring
    from ridgeguard.cli.display import print_json, show_summary
    from ridgeguard.evaluation.metrics import Summary

    measure: Callable[..., Summary]
    if model and data and not scores:
        measure = partial(
            measuring.evaluate,
            model,
            data,
            any_sensor=any_sensor,
            show_prints=show_prints,
            device=device,
        )
    elif scores and not (model or any_sensor or show_prints):
        measure = partial(measuring.evaluate_scores, scores)
    else:
        raise SettingsError(
            "give MODEL and DATA, or else --scores FILE without --any-sensor or --show-prints"
        )
    summary = measure(
        sensor=sensor,
        threshold=threshold,
        tries=tries,
        save_scores=save_scores,
        report=report,
        save_charts=save_charts,
        live_label=live_label,
    )
    (print_json if as_json else show_summary)(summary)


def compare(
    a: Annotated[Path, Argument(help="A model, or a score file.")],
    b: Annotated[Path, Argument(help="Another of the same kind.")],
    data: Annotated[Path | None, Argument(help="Labelled prints, for two models.")] = None,
    sensor: options.Sensor = None,
    threshold: _Threshold = 0.5,
    threshold_b: Annotated[float | None, Option(help="B's threshold, if it differs.")] = None,
    as_json: options.Json = False,
    any_sensor: options.AnySensor = False,
    live_label: options.LiveLabel = None,
    device: options.Device = "cpu",
) -> None:
    """Measure how two models, or two score files, differ on the same prints."""
    from ridgeguard.api import measuring
    from ridgeguard.cli.display import print_json, show_comparison

    comparison = measuring.compare(
        a,
        b,
        data,
        sensor=sensor,
        any_sensor=any_sensor,
        threshold=threshold,
        threshold_b=threshold_b,
        live_label=live_label,
        device=device,
    )
    (print_json if as_json else show_comparison)(comparison)
