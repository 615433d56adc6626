"""Scoring labelled prints with a model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ridgeguard.datasets import Sample, warn_of_corrupt
from ridgeguard.detector import Detector, Result, Verdict
from ridgeguard.errors import DataError, ImageError
from ridgeguard.evaluation.metrics import Metrics, compute_metrics
from ridgeguard.evaluation.trials import Trial
from ridgeguard.formats import read
from ridgeguard.parallel import map_in_threads
from ridgeguard.progress import track


@dataclass(frozen=True, slots=True)
class Scored:
    sample: Sample
    result: Result

    @property
    def trial(self) -> Trial:
        sample, index = self.sample, self.result.index
        label = f"{sample.path}#{index}" if index else str(sample.path)
        return Trial(label, sample.is_live, sample.material, self.result.score, sample.subject)


class Evaluation(Metrics):
    """The rates over all prints, and what they were computed from."""

    by_sensor: dict[str, Metrics]
    undecided: dict[str, int]
    """How many prints had each reason for no decision."""
    unreadable: dict[str, str]


def score_samples(detector: Detector, samples: Sequence[Sample]) -> list[Scored]:
    """Score every print. One that the model learnt from stops the run."""

    def score(sample: Sample) -> list[Scored]:
        try:
            prints = read(sample.path)
        except ImageError as error:
            return [Scored(sample, Result(Verdict.ERROR, reason=str(error)))]
        if any(each.digest() in detector.model.digests for each in prints):
            raise DataError(
                f"the model was trained or adapted on {sample.path} or a copy of it, so the "
                "figures would flatter it: evaluate on prints that it has not seen"
            )
        return [
            Scored(sample, detector.judge(each, index=index).result)
            for index, each in enumerate(prints)
        ]

    outcomes = track(map_in_threads(score, samples), len(samples), "Scoring")
    scored = [each for some in outcomes for each in some]
    warn_of_corrupt(_unreadable(scored))
    return scored


def summarise(scored: Sequence[Scored], threshold: float = 0.5) -> Evaluation:
    sensors = sorted({each.sample.sensor for each in scored})
    return Evaluation(
        **dict(metrics_of(scored, threshold)),
        by_sensor={
            sensor: metrics_of((each for each in scored if each.sample.sensor == sensor), threshold)
            for sensor in sensors
        },
        undecided=Counter(
            str(each.result.reason) for each in scored if each.result.verdict is Verdict.UNDECIDED
        ),
        unreadable={str(path): reason for path, reason in _unreadable(scored).items()},
    )


def metrics_of(scored: Iterable[Scored], threshold: float = 0.5) -> Metrics:
    return compute_metrics((each.trial for each in scored), threshold)


def _unreadable(scored: Sequence[Scored]) -> dict[Path, str]:
    return {
        each.sample.path: str(each.result.reason)
        for each in scored
        if each.result.verdict is Verdict.ERROR
    }
