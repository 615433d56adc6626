"""The reports of `evaluate` and `demo`."""

from collections.abc import Sequence

from ridgeguard.detector import Detector
from ridgeguard.evaluation import Trial
from ridgeguard.evaluation.run import Scored, score_samples, summarise
from ridgeguard.files import StrPath
from ridgeguard.report import charts, sections
from ridgeguard.report.page import Grid, Picture, Section, write_page


def write_evaluation(
    path: StrPath,
    detector: Detector,
    scored: Sequence[Scored],
    threshold: float = 0.5,
    *,
    show_prints: bool = False,
    made: Sequence[Picture] = (),
) -> None:
    """An adapted model is shown beside what it was before."""
    model = detector.model
    samples = list(dict.fromkeys(each.sample for each in scored))
    models, results = {"This model": model}, {"This model": scored}
    if model.card.adaptations:
        models = {"Before adapting": model.before_adaptation(), "After adapting": model}
        before = score_samples(Detector(models["Before adapting"], any_sensor=True), samples)
        results = dict(zip(models, (before, scored), strict=True))
    runs = {name: [each.trial for each in own] for name, own in results.items()}
    summaries = {name: summarise(own, threshold) for name, own in results.items()}
    aces = {
        name: {sensor: metrics.ace for sensor, metrics in summary.by_sensor.items()}
        for name, summary in summaries.items()
    }
    *_, (name, summary) = summaries.items()
    left = [[reason, str(count)] for reason, count in summary.undecided.items()]
    left += [["the file can't be read", str(len(summary.unreadable))]] if summary.unreadable else []
    by_sensor = Section(
        "Sensors",
        "Before adapting, prints from unknown sensors are scored all the same."
        if model.card.adaptations
        else "",
        [
            charts.heat_map("ACE by sensor", aces),
            Grid("No decision", ["Reason", "Prints"], left) if left else None,
        ],
    )
    page = [
        by_sensor,
        *sections.rates(runs, threshold),
        sections.features(models, samples),
        sections.gan_losses({"From the source": model}),
        sections.worst_errors({name: runs[name]}, threshold, show_prints=show_prints),
        sections.prints(samples, made, show_prints=show_prints),
    ]
    simulated = model.card.simulated or sections.any_simulated(samples)
    write_page(path, f"Evaluation on {', '.join(summary.by_sensor)}", page, simulated=simulated)


def write_scores_report(
    path: StrPath, name: str, trials: Sequence[Trial], threshold: float
) -> None:
    runs = {name: trials}
    page = [
        *sections.rates(runs, threshold),
        sections.worst_errors(runs, threshold, show_prints=None),
    ]
    write_page(path, f"Evaluation of {name}", page, simulated=False)
