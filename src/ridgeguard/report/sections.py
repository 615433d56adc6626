"""The sections that every kind of report is made from."""

from collections.abc import Iterable, Mapping, Sequence

from ridgeguard.datasets import Sample
from ridgeguard.detector import Detector
from ridgeguard.evaluation import Trial, compute_metrics
from ridgeguard.evaluation.run import Scored
from ridgeguard.evaluation.summary import evidence, rate_table
from ridgeguard.evaluation.trials import short_names
from ridgeguard.model import Model
from ridgeguard.report import charts, thumbnails
from ridgeguard.report.page import Grid, Picture, Section
from ridgeguard.simulate import is_simulated

Runs = Mapping[str, Sequence[Trial]]

DET_HINT = "A DET curve nearer the lower left corner is better; one with no errors hugs the axes."

_WORST_SHOWN = 5
_POINTS_A_SENSOR = 160


def rates(runs: Runs, threshold: float = 0.5) -> list[Section]:
    """Several runs side by side."""
    metrics = {name: compute_metrics(trials, threshold) for name, trials in runs.items()}
    return [
        Section(
            "Rates",
            f"At a threshold of {threshold:g}.",
            [rate_table(f"{name}: {evidence(each)}", each) for name, each in metrics.items()],
        ),
        Section("Trade-off", DET_HINT, [charts.det(runs), charts.materials(metrics)]),
        Section(
            "Scores",
            "Prints to the right of the dashed line are called live.",
            [charts.histogram(name, trials, threshold) for name, trials in runs.items()],
        ),
    ]


def features(models: Mapping[str, Model], samples: Sequence[Sample]) -> Section:
    """Each model's newest network sees every sensor, so that all points share one space."""
    chosen = [
        sample
        for sensor in sorted({sample.sensor for sample in samples})
        for sample in _some([s for s in samples if s.sensor == sensor], _POINTS_A_SENSOR)
    ]
    plots = []
    for name, model in models.items():
        newest = max(model.card.profiles, key=lambda profile: profile.network)
        alone = model.with_profiles([newest])
        detector = Detector(alone, any_sensor=True)
        scored = [Scored(sample, detector.check(sample.path)) for sample in chosen]
        plots.append(charts.features(f"Features, {name}", scored))
    text = "The prints as the network sees them. Live prints and spoofs should lie apart."
    return Section("Features", text, plots)


def learning_curves(models: Mapping[str, Model]) -> Section:
    plots = [
        charts.learning_curve(f"Loss, {name}: {curve.name}", curve)
        for name, model in models.items()
        for curve in model.card.curves
    ]
    text = "A validation loss that rises while the training loss falls is a sign of overfitting."
    return Section("Training", text, plots)


def gan_losses(models: Mapping[str, Model]) -> Section:
    plots = [
        charts.gan_losses(f"{name}, to {', '.join(record.sensors)}", record.gan_losses)
        for name, model in models.items()
        for record in model.card.adaptations
    ]
    return Section("GAN losses", "Summed over both directions, before their weights.", plots)


def worst_errors(
    runs: Runs, threshold: float = 0.5, *, show_prints: bool | None, most: int | None = 10
) -> Section:
    """With `show_prints` None the labels are not files, and are never opened."""
    names = short_names(trial for trials in runs.values() for trial in trials)
    parts: list[Grid | Picture | None] = []
    for name, trials in runs.items():
        wrong = [t for t in trials if t.score is not None and t.passes(threshold) != t.is_live]
        wrong.sort(key=lambda trial: -abs((trial.score or 0) - threshold))
        for is_live, kind in ((False, "spoofs accepted"), (True, "live prints rejected")):
            errors = [trial for trial in wrong if trial.is_live == is_live]
            rows = [[names[t.label], t.attack or "live", f"{t.score:.3f}"] for t in errors[:most]]
            caption = f"{name}: {kind}, {len(rows)} of {len(errors)}"
            parts.append(Grid(caption, ["Print", "Truth", "Score"], rows, labels=2))
            if show_prints is not None:
                tiles = (
                    (f"{trial.score:.3f}", found.pixels)
                    for trial in errors[:_WORST_SHOWN]
                    if (found := thumbnails.allowed(trial.label, show_prints))
                )
                parts.append(thumbnails.strip(f"{name}: {kind}", tiles))
    return Section("Errors", "The most confident first.", parts)


def undecided_prints(runs: Runs) -> Section:
    names = short_names(trial for trials in runs.values() for trial in trials)
    tables = [
        Grid(
            name,
            ["Print", "Truth", "Code"],
            [[names[t.label], t.attack or "live", t.code] for t in trials if t.score is None],
            labels=3,
        )
        for name, trials in runs.items()
    ]
    return Section("Undecided prints", "Every print that got no decision.", tables)


def prints(
    samples: Sequence[Sample],
    made: Iterable[Picture] = (),
    *,
    show_prints: bool,
    detector: Detector | None = None,
) -> Section:
    """A live print of each sensor, where `detector` looked on it, and what adapting made."""
    parts = []
    for sensor, sample in {s.sensor: s for s in samples if s.is_live}.items():
        if found := thumbnails.allowed(str(sample.path), show_prints):
            seen = detector.explain(found)[0][1] if detector else None
            parts.append(
                thumbnails.strip(sensor, [("", found.pixels if seen is None else seen)], 240)
            )
    return Section("Prints", "Real prints here are personal data.", [*parts, *made])


def any_simulated(samples: Sequence[Sample]) -> bool:
    return any(is_simulated(sample.path) for sample in _some(samples, 50))


def _some(samples: Sequence[Sample], most: int) -> Sequence[Sample]:
    return samples[:: 1 + len(samples) // (most + 1)]
