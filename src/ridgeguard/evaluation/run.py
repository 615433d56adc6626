"""Scoring labelled prints with a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ridgeguard.datasets import Sample, warn_of_corrupt
from ridgeguard.detector import Detector, Result, Verdict
from ridgeguard.errors import DataError, ImageError
from ridgeguard.evaluation.metrics import TRIES, Summary, summarise_trials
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
        sample, result = self.sample, self.result
        return Trial(
            f"{sample.path}#{result.index}" if result.index else str(sample.path),
            sample.is_live,
            sample.material,
            result.score,
            sample.subject,
            sample.sensor,
            result.model or "",
            str(result.code or ""),
        )


class Evaluation(Summary):
    """The rates, with what only the model and the files can tell."""

    undecided: dict[str, int]
    """How many prints had each reason for no decision."""
    unreadable: dict[str, str]
    notices: list[str]
    """What the model's card says must be shown with its verdicts."""


def score_samples(detector: Detector, samples: Sequence[Sample]) -> list[Scored]:
    """Score every print. One that the model learnt from stops the run."""

    def score(sample: Sample) -> list[Scored]:
        try:
            prints = read(sample.path)
        except ImageError as error:
            return [Scored(sample, detector.failure(error))]
        if any(each.digest() in detector.model.digests for each in prints):
            raise DataError(
                f"the model was trained or adapted on {sample.path} or a copy of it, or tuned with "
                "it, so the figures would flatter it: evaluate on prints that it has not seen"
            )
        return [
            Scored(sample, detector.judge(each, index=index).result)
            for index, each in enumerate(prints)
        ]

    outcomes = track(map_in_threads(score, samples), len(samples), "Scoring")
    scored = [each for some in outcomes for each in some]
    warn_of_corrupt(_unreadable(scored))
    return scored


def summarise(
    scored: Sequence[Scored],
    threshold: float = 0.5,
    *,
    tries: int = TRIES,
    notices: Sequence[str] = (),
) -> Evaluation:
    return Evaluation(
        **dict(summarise_trials((each.trial for each in scored), threshold, tries=tries)),
        undecided=Counter(
            str(each.result.reason) for each in scored if each.result.verdict is Verdict.UNDECIDED
        ),
        unreadable={str(path): reason for path, reason in _unreadable(scored).items()},
        notices=list(notices),
    )


def _unreadable(scored: Sequence[Scored]) -> dict[Path, str]:
    return {
        each.sample.path: str(each.result.reason)
        for each in scored
        if each.result.verdict is Verdict.ERROR
    }
