"""Two systems on the same prints: how much their errors differ, and where."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, ConfigDict

from ridgeguard.errors import DataError
from ridgeguard.evaluation.intervals import mean_of, paired_difference
from ridgeguard.evaluation.metrics import Interval, Summary, checked, summarise_trials
from ridgeguard.evaluation.trials import Trial, by_sensor, short_names

Pair = tuple[Trial, Trial]


@dataclass(frozen=True)
class Change:
    """A print on which the two verdicts differ."""

    path: str
    is_live: bool
    material: str | None
    sensor: str
    verdict_a: str
    verdict_b: str
    score_a: float | None
    score_b: float | None


class Differences(BaseModel):
    """B less A, in points, so below 0 is in B's favour. None without the prints it needs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    ace_difference: float | None = None
    ace_difference_interval: Interval | None = None
    ferrfake_difference: float | None = None
    ferrfake_difference_interval: Interval | None = None
    ferrlive_difference: float | None = None
    ferrlive_difference_interval: Interval | None = None


class Comparison(Differences):
    by_sensor: dict[str, Differences]
    changed: list[Change]
    """Spoofs that only B accepts come first."""
    a: Summary
    b: Summary
    notices: list[str]


def compare_trials(
    a: Sequence[Trial],
    b: Sequence[Trial],
    thresholds: tuple[float, float] = (0.5, 0.5),
    *,
    notices: Sequence[str] = (),
) -> Comparison:
    """`a` and `b` hold the same prints, in any order."""
    pairs = [_with_shared_facts(*pair) for pair in _paired(checked(a), checked(b))]
    changed = [
        Change(x.label, x.is_live, x.material, x.sensor, *verdicts, x.score, y.score)
        for x, y in pairs
        for verdicts in [(x.verdict(thresholds[0]), y.verdict(thresholds[1]))]
        if verdicts[0] != verdicts[1]
    ]
    partner = {id(x): y for x, y in pairs}
    return Comparison(
        **dict(_differences(pairs, thresholds)),
        by_sensor={
            sensor: _differences([(x, partner[id(x)]) for x in own], thresholds)
            for sensor, own in by_sensor(x for x, _ in pairs).items()
        },
        changed=sorted(changed, key=lambda c: (c.is_live, (c.verdict_b == "live") == c.is_live)),
        a=summarise_trials((x for x, _ in pairs), thresholds[0]),
        b=summarise_trials((y for _, y in pairs), thresholds[1]),
        notices=list(notices),
    )


def _differences(pairs: Sequence[Pair], thresholds: tuple[float, float]) -> Differences:
    found = {}
    for name, is_live in (("ferrfake", False), ("ferrlive", True)):
        if own := [(x, y) for x, y in pairs if x.is_live == is_live]:
            accepted = [int(y.passes(thresholds[1])) - x.passes(thresholds[0]) for x, y in own]
            errors = [-change if is_live else change for change in accepted]
            found[name] = paired_difference(errors, (x.source for x, _ in own))
    if len(found) == 2:
        found["ace"] = mean_of(*found.values())
    return Differences.model_validate(
        {f"{name}_difference": each.percent for name, each in found.items()}
        | {f"{name}_difference_interval": each.interval for name, each in found.items()}
    )


def _with_shared_facts(a: Trial, b: Trial) -> Pair:
    """Another system's file may leave out the subject or the sensor."""
    if a.is_live != b.is_live:
        raise DataError(f"{a.label} is labelled live in one of A and B, and a spoof in the other")
    subject, sensor = a.subject or b.subject, a.sensor or b.sensor
    return replace(a, subject=subject, sensor=sensor), replace(b, subject=subject, sensor=sensor)


def _paired(a: Sequence[Trial], b: Sequence[Trial]) -> list[Pair]:
    if not all(trial.label for trial in (*a, *b)):
        raise DataError("to pair the prints, every row must name its print under test_label")
    if [(t.label, t.attack) for t in a] == [(t.label, t.attack) for t in b]:
        return list(zip(a, b, strict=True))
    names_a, names_b = short_names(a), short_names(b)
    # Bare file names repeat under each class, material and sensor.
    details: list[Callable[[Trial], Hashable]] = [
        lambda _: None,
        lambda trial: trial.attack,
        lambda trial: (trial.attack, trial.sensor),
    ]
    for detail in details:
        first = {(names_a[trial.label], detail(trial)): trial for trial in a}
        second = {(names_b[trial.label], detail(trial)): trial for trial in b}
        if (len(first), len(second)) == (len(a), len(b)):
            break
    else:
        raise DataError("the prints can't be paired, as a test_label is on several rows of a file")
    for side, own, other in (("A", first, second), ("B", second, first)):
        if alone := [trial.label for key, trial in own.items() if key not in other]:
            raise DataError(
                f"A and B must hold the same prints, but only {side} has {alone[0]} "
                f"({len(alone)} of its {len(own)} have no partner)"
            )
    return [(trial, second[key]) for key, trial in first.items()]
