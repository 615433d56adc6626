"""The reports of `evaluate` and `demo`."""

from collections.abc import Sequence

from ridgeguard.card import Card
from ridgeguard.detector import Detector
from ridgeguard.evaluation import Trial
from ridgeguard.evaluation import summary as words
from ridgeguard.evaluation.metrics import TRIES, Summary, summarise_trials
from ridgeguard.evaluation.run import Scored, score_samples, summarise
from ridgeguard.evaluation.trials import by_sensor
from ridgeguard.files import StrPath
from ridgeguard.report import charts, decision, sections
from ridgeguard.report.page import Grid, Picture, Section, write_page

_DEPLOYED = 0.5


def write_evaluation(
    path: StrPath | None,
    detector: Detector,
    scored: Sequence[Scored],
    threshold: float = _DEPLOYED,
    *,
    tries: int = TRIES,
    show_prints: bool = False,
    made: Sequence[Picture] = (),
    chart_folder: StrPath | None = None,
) -> None:
    """An adapted model is shown beside what it was before."""
    model, card = detector.model, detector.card
    trials = [each.trial for each in scored]
    samples = list(dict.fromkeys(each.sample for each in scored))
    summary = summarise_trials(trials, threshold, tries=tries)
    page = [*_results(summary, trials), _model(card)]
    models = {"this model": model}
    if card.adaptations:
        models = {"before adapting": model.before_adaptation(), "after adapting": model}
        before = score_samples(Detector(models["before adapting"], any_sensor=True), samples)
        page.append(_adapting(summarise(before, threshold), summary))
    page += [
        sections.learning_curves({"this model": model}),
        sections.gan_losses({"From the source": model}),
        sections.features(models, samples),
        sections.prints(samples, made, show_prints=show_prints, detector=detector),
        *_lists(summary, trials, show_prints),
    ]
    write_page(
        path,
        f"Evaluation on {', '.join(summary.by_sensor)}",
        page,
        simulated=card.simulated or sections.any_simulated(samples),
        facts=_facts(summary),
        warnings=[*words.undecided_warnings(summary), *_cautions(detector, threshold)],
        chart_folder=chart_folder,
    )


def write_scores_report(
    path: StrPath | None,
    name: str,
    trials: Sequence[Trial],
    threshold: float,
    *,
    tries: int = TRIES,
    chart_folder: StrPath | None = None,
) -> None:
    summary = summarise_trials(trials, threshold, tries=tries)
    write_page(
        path,
        f"Evaluation of {name}",
        [*_results(summary, trials), *_lists(summary, trials, show_prints=None)],
        simulated=False,
        facts=_facts(summary),
        warnings=words.undecided_warnings(summary),
        chart_folder=chart_folder,
    )


def _results(summary: Summary, trials: Sequence[Trial]) -> list[Section]:
    sensors = _sensors(summary, trials)
    tables = [words.rate_table(name, each) for name, each in words.sensors_of(summary).items()]
    tables += [words.rate_table("All sensors together", summary)] if len(sensors) > 1 else []
    page = [
        decision.overview(summary),
        decision.materials(summary),
        decision.thresholds(summary, sensors),
        Section(
            "Standard rates",
            f"As ISO/IEC 30107-3 and LivDet define them. {sections.DET_HINT}",
            [*tables, charts.det(sensors)],
        ),
    ]
    page.insert(0 if words.undecided_warnings(summary) else 3, decision.undecided(summary, trials))
    return page


def _lists(summary: Summary, trials: Sequence[Trial], show_prints: bool | None) -> list[Section]:
    """These come last, as they can fill many pages."""
    sensors = _sensors(summary, trials)
    return [
        sections.worst_errors(sensors, summary.threshold, show_prints=show_prints, most=None),
        sections.undecided_prints(sensors),
    ]


def _sensors(summary: Summary, trials: Sequence[Trial]) -> sections.Runs:
    return by_sensor(trials) or dict.fromkeys(words.sensors_of(summary), trials)


def _facts(summary: Summary) -> dict[str, str]:
    return {
        "Model": summary.model or "not recorded",
        "Threshold": f"{summary.threshold:g}",
        "Prints": f"{summary.counts.live} live, {summary.counts.spoof} spoof",
    }


def _cautions(detector: Detector, threshold: float) -> list[str]:
    lines = detector.card.notices()
    if detector.any_sensor:
        lines.append("Prints from unknown sensors were scored. In use they get no decision.")
    if threshold != _DEPLOYED:
        lines.append(f"These rates are at {threshold:g}. In use the threshold is {_DEPLOYED}.")
    return lines


def _model(card: Card) -> Section:
    rows = [
        [each.name, each.origin, str(each.ppi), str(each.live_prints), str(each.spoof_prints)]
        for each in card.profiles
    ]
    headings = ["Sensor", "Origin", "ppi", "Live prints learnt from", "Spoofs learnt from"]
    return Section(
        "Model",
        f"Made with ridgeguard {card.made_with}. Each sensor has a threshold of its own, which "
        f"the model puts at a score of {_DEPLOYED}. Prints of other sensors get no decision.",
        [Grid("The sensors that it knows", headings, rows, 2)],
    )


def _adapting(before: Summary, after: Summary) -> Section:
    rows = [
        [
            sensor,
            words.RATES[key],
            *(words.brief(words.estimate(s.by_sensor[sensor], key)) for s in (before, after)),
        ]
        for sensor in after.by_sensor
        for key in words.LIVDET_RATES
    ]
    return Section(
        "Adapting",
        "Before adapting, prints from unknown sensors are scored all the same.",
        [Grid("What adapting changed", ["Sensor", "Rate", "Before", "After"], rows, 2)],
    )
