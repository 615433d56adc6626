"""The commands that measure and describe."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ridgeguard.cli import options
from ridgeguard.errors import SettingsError, needs_extra


def evaluate(
    model: Annotated[Path | None, Argument(help="A model from train or adapt.")] = None,
    data: Annotated[Path | None, Argument(help="Labelled prints, as for train.")] = None,
    scores: Annotated[Path | None, Option(help="A score file, in place of MODEL and DATA.")] = None,
    sensor: options.Sensor = None,
    threshold: Annotated[float, Option(help="The least score that counts as live.")] = 0.5,
    as_json: options.Json = False,
    any_sensor: options.AnySensor = False,
    save_scores: Annotated[Path | None, Option(help="Write a score file, as bob reads.")] = None,
    report: Annotated[Path | None, Option(help="Write an HTML report.")] = None,
    show_prints: options.ShowPrints = False,
    live_label: options.LiveLabel = None,
    device: options.Device = "cpu",
) -> None:
    """Measure error rates, in percent, on testing prints or from a score file."""
    from ridgeguard.api import measuring
    from ridgeguard.cli.display import show_metrics
    from ridgeguard.evaluation import Metrics, compute_metrics, read_scores, write_scores
    from ridgeguard.files import check_output

    metrics: Metrics
    if model and data and not scores:
        metrics = measuring.evaluate(
            model,
            data,
            sensor=sensor,
            any_sensor=any_sensor,
            threshold=threshold,
            save_scores=save_scores,
            report=report,
            show_prints=show_prints,
            live_label=live_label,
            device=device,
        )
    elif scores and not (model or sensor or any_sensor):
        for path in filter(None, (save_scores, report)):
            check_output(path, [scores])
        trials = read_scores(scores, live_label=live_label)
        metrics = compute_metrics(trials, threshold)
        if save_scores:
            write_scores(save_scores, trials)
        if report:
            with needs_extra("report"):
                from ridgeguard.report import write_scores_report
            write_scores_report(report, scores.name, trials, threshold)
    else:
        raise SettingsError("give MODEL and DATA, or else --scores FILE with no sensor options")
    if as_json:
        print(json.dumps(metrics.model_dump(mode="json")))
    else:
        show_metrics(metrics)
