"""Moving a model's thresholds to meet an operator's limit on one error rate."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ridgeguard.card import Policy, Profile
from ridgeguard.datasets import Audit, Sample
from ridgeguard.detector import Detector
from ridgeguard.errors import DataError
from ridgeguard.evaluation import Metrics, Rate, compute_metrics
from ridgeguard.evaluation.run import Scored
from ridgeguard.making import checks
from ridgeguard.making.sequence import by_sensor
from ridgeguard.model import Model
from ridgeguard.policy import limits
from ridgeguard.profiling.prints import live_of
from ridgeguard.settings import SPOOF_FAMILIES

_log = logging.getLogger(__name__)
_ROUNDS = 4
_MOST = 50  # percent
_SURE = 1e-7


@dataclass(frozen=True)
class Tuned:
    """One sensor's rates at its new threshold, on the prints that set it."""

    sensor: str
    offset: float
    metrics: Metrics
    made_spoofs: dict[str, Rate]
    """Without real spoofs, how many made ones pass."""


def tune_model(
    model: Model, samples: Sequence[Sample], found: Audit, policy: Policy, *, force: bool
) -> tuple[Model, list[Tuned]]:
    samples, detector = found.distinct(samples), Detector(model)
    learnt = {
        s
        for s in samples
        if not (model.digests - model.tuned_with).isdisjoint(found.digests[s.path])
    }
    sensors: dict[str, list[Sample]] = {}
    for group in by_sensor(samples):
        names = [
            (each.sample, each.result.sensor) for each in checks.judged(detector, group, len(group))
        ]
        votes = Counter(name for _, name in names if name)
        if 2 * votes.total() < len(names):
            raise DataError(
                f"the model doesn't know {group[0].sensor}: add it with `ridgeguard adapt`"
            )
        usual = votes.most_common(1)[0][0]
        for sample, name in dict(names).items():
            sensors.setdefault(name or usual, []).append(sample)

    profiles, outcomes = {each.name: each for each in model.card.profiles}, []
    for name, own in sensors.items():
        profiles[name], outcome = _tuned(
            model, profiles[name], _fit_for(name, own, learnt, policy), policy, force
        )
        outcomes.append(outcome)
    used = found.digests_of(samples)
    tuned = model.with_profiles(list(profiles.values()))
    return replace(
        tuned, digests=model.digests | used, tuned_with=model.tuned_with | (used - model.digests)
    ), outcomes


def _fit_for(
    name: str, samples: list[Sample], learnt: Collection[Sample], policy: Policy
) -> list[Sample]:
    """Prints that the network learnt from flatter it. Live ones only make it too strict."""
    unseen, needed = (
        [each for each in samples if each not in learnt],
        limits.prints_needed(policy.percent),
    )
    if policy.limits == "bpcer" and len(live_of(unseen)) < needed <= len(live_of(samples)):
        _log.warning(
            "%s: the model learnt from these live prints, so others will fail more often", name
        )
        return [each for each in samples if each.is_live or each not in learnt]
    counts = Counter(
        each.material or "live" for each in unseen if each.is_live is (policy.limits == "bpcer")
    )
    kind, count = min(counts.items(), key=lambda entry: entry[1], default=("such", 0))
    if count < needed:
        wanted = "live prints" if policy.limits == "bpcer" else "spoofs of each material"
        raise DataError(
            f"a limit of {policy.percent:g}% needs at least {needed} {wanted} that the model has "
            f"not learnt from, and {name} has {count} {kind} prints"
        )
    return unseen


def _tuned(
    model: Model, untuned: Profile, samples: list[Sample], policy: Policy, force: bool
) -> tuple[Profile, Tuned]:
    """A moved threshold changes how many patches a print gets, so it is scored and moved again."""
    profile = untuned
    for turn in range(_ROUNDS + 1):
        alone = Detector(model.with_profiles([profile]))
        scored = checks.judged(alone, samples, len(samples))
        metrics = compute_metrics(each.trial for each in scored)
        rate = metrics.bpcer if policy.limits == "bpcer" else metrics.apcer
        if turn > 1 and (rate or 0) <= policy.percent:
            break
        offset = profile.offset + _move(scored, policy)
        profile = limits.with_offset(untuned, offset).but(policy=policy)
    else:
        raise DataError(
            f"no threshold of {profile.name} meets {policy.percent:g}% on these prints; if they "
            "are more compressed or noisier than the model's own, train on such prints"
        )

    passing = {
        f"of its {name} spoofs": rate or 0 for name, rate in metrics.apcer_by_material.items()
    }
    made = {}
    if (
        live_of(samples)
        and (profile.offset < 0 or not passing)
        and model.card.preprocessing.kind == "patches"
    ):
        made = {
            each: checks.made_spoofs_passing(alone, profile, samples, each)
            for each in SPOOF_FAMILIES
        }
        passing |= {f"of made {name} spoofs": each.percent for name, each in made.items()}
    kind, worst = max(passing.items(), key=lambda entry: entry[1], default=("", 0))
    if worst > _MOST and not force:
        remedy = "allow a higher rate" if policy.limits == "bpcer" else "ask for a lower rate"
        raise DataError(
            f"at that threshold {profile.name} would pass {worst:.0f}% {kind}: "
            f"{remedy}, or give --force if you mean it"
        )
    return profile, Tuned(profile.name, profile.offset, metrics, made)


def _move(scored: Sequence[Scored], policy: Policy) -> float:
    margins: dict[str | None, list[float]] = {None: []}
    for each in scored:
        if (score := each.result.score) is not None:
            score = min(max(score, _SURE), 1 - _SURE)
            margins.setdefault(each.sample.material, []).append(math.log(score / (1 - score)))
    live = margins.pop(None)
    if policy.limits == "apcer":
        return limits.mildest_offset(list(margins.values()), live, policy.percent)
    if not live:
        raise DataError("none of the live prints gets a decision")
    return limits.strictest_offset(live, policy.percent)
