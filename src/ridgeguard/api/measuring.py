"""What the commands that measure do, for programs and commands alike."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from ridgeguard.api.arrays import Data, Label, as_trials, as_word, opened
from ridgeguard.datasets import same_name
from ridgeguard.detector import Detector
from ridgeguard.errors import DataError, SettingsError, needs_extra
from ridgeguard.evaluation import Trial, read_scores, write_scores
from ridgeguard.evaluation.comparison import Comparison, compare_trials
from ridgeguard.evaluation.metrics import TRIES, Summary, check_options, summarise_trials
from ridgeguard.evaluation.run import Evaluation, score_samples, summarise
from ridgeguard.evaluation.scores import SCORES
from ridgeguard.files import StrPath
from ridgeguard.model import looks_like_model
from ridgeguard.outputs import CHART, REPORT, Kind, guard
from ridgeguard.runtime import Device

_CHARTS = Kind(
    "a folder of charts",
    (),
    lambda folder: all(f.is_file() and CHART.recognises(f) for f in folder.glob("[!.]*")),
    is_folder=True,
)


def evaluate(
    model: StrPath | Detector,
    data: Data,
    *,
    sensor: str | None = None,
    any_sensor: bool = False,
    threshold: float = 0.5,
    tries: int = TRIES,
    save_scores: StrPath | None = None,
    report: StrPath | None = None,
    save_charts: StrPath | None = None,
    show_prints: bool = False,
    live_label: Label | None = None,
    device: Device = "cpu",
) -> Evaluation:
    """The error rates of `model` on the testing prints in `data`: a path, or arrays with labels."""
    check_options(threshold, tries)
    detector = _detector(model, any_sensor, device)
    with opened(data, live_label=live_label) as dataset:
        inputs = [model, dataset.source, *(sample.path for sample in dataset.samples)]
        with _outputs(save_scores, report, save_charts, inputs):
            scored = score_samples(detector, dataset.select("test", sensor))
            if save_scores:
                write_scores(save_scores, (each.trial for each in scored))
            if report or save_charts:
                from ridgeguard.report import write_evaluation

                write_evaluation(
                    report,
                    detector,
                    scored,
                    threshold,
                    tries=tries,
                    show_prints=show_prints,
                    chart_folder=save_charts,
                )
    return summarise(scored, threshold, tries=tries, notices=detector.card.notices())


def evaluate_scores(
    scores: StrPath | Iterable[float | None],
    labels: Iterable[Label] | None = None,
    *,
    materials: Iterable[str | None] | None = None,
    subjects: Iterable[Any] | None = None,
    sensors: Iterable[str] | None = None,
    sensor: str | None = None,
    threshold: float = 0.5,
    tries: int = TRIES,
    save_scores: StrPath | None = None,
    report: StrPath | None = None,
    save_charts: StrPath | None = None,
    live_label: Label | None = None,
) -> Summary:
    """The error rates of a score file, or of `scores` with their `labels`. Higher means live."""
    columns = {"materials": materials, "subjects": subjects, "sensors": sensors}
    if isinstance(scores, str | os.PathLike):
        if any(column is not None for column in (labels, *columns.values())):
            raise SettingsError("a score file brings its own labels, materials and subjects")
        name, trials = Path(scores).name, _read_scores(scores, live_label)
    elif labels is None:
        raise DataError("the scores have no labels: give live or spoof for each")
    else:
        name, trials = "scores", as_trials(scores, labels, **columns, live_label=live_label)
    trials = _of_sensor(trials, sensor)
    summary = summarise_trials(trials, threshold, tries=tries)
    with _outputs(save_scores, report, save_charts, [scores]):
        if save_scores:
            write_scores(save_scores, trials)
        if report or save_charts:
            from ridgeguard.report import write_scores_report

            write_scores_report(
                report, name, trials, threshold, tries=tries, chart_folder=save_charts
            )
    return summary


def compare(
    a: StrPath | Detector,
    b: StrPath | Detector,
    data: Data | None = None,
    *,
    sensor: str | None = None,
    any_sensor: bool = False,
    threshold: float = 0.5,
    threshold_b: float | None = None,
    live_label: Label | None = None,
    device: Device = "cpu",
) -> Comparison:
    """B less A: two models on the testing prints in `data`, or without it two score files."""
    thresholds = threshold, threshold if threshold_b is None else threshold_b
    for each in thresholds:
        check_options(each)
    if data is None:
        if isinstance(a, Detector) or isinstance(b, Detector) or any_sensor:
            raise SettingsError("to compare models, also give the labelled prints to score")
        first, second = (_of_sensor(_read_scores(file, live_label), sensor) for file in (a, b))
        return compare_trials(first, second, thresholds)
    detectors = {"A": _detector(a, any_sensor, device), "B": _detector(b, any_sensor, device)}
    with opened(data, live_label=live_label) as dataset:
        samples = dataset.select("test", sensor)
        first, second = ([s.trial for s in score_samples(d, samples)] for d in detectors.values())
    notices = [f"{side}: {line}" for side, d in detectors.items() for line in d.card.notices()]
    return compare_trials(first, second, thresholds, notices=notices)


def _detector(model: StrPath | Detector, any_sensor: bool, device: Device) -> Detector:
    if not isinstance(model, Detector):
        return Detector.load(model, any_sensor=any_sensor, device=device)
    return Detector(model.model, any_sensor=True, device=device) if any_sensor else model


def _read_scores(path: StrPath, live_label: Label | None) -> list[Trial]:
    if looks_like_model(Path(path)):
        raise SettingsError(f"{path} is a model, not a score file: give it labelled prints as DATA")
    return read_scores(path, live_label=as_word(live_label))


def _of_sensor(trials: list[Trial], sensor: str | None) -> list[Trial]:
    chosen = [trial for trial in trials if sensor is None or same_name(trial.sensor, sensor)]
    if not chosen:
        names = ", ".join(sorted({trial.sensor for trial in trials} - {""})) or "none"
        raise DataError(f"the scores have no sensor {sensor!r}; they name {names}")
    return chosen


@contextmanager
def _outputs(
    scores: StrPath | None, report: StrPath | None, charts: StrPath | None, inputs: Iterable[object]
) -> Iterator[None]:
    """Fail before the scoring if anything that was asked for can't be written."""
    if report or charts:
        with needs_extra("report"):
            import_module("ridgeguard.report")
    files = (each for each in inputs if isinstance(each, str | os.PathLike))
    with guard((scores, SCORES), (report, REPORT), (charts, _CHARTS), inputs=files):
        yield
