"""From a model and a few prints of new sensors to a model that knows them too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ridgeguard import profiling
from ridgeguard.adaptation import checks
from ridgeguard.adaptation.targets import enrol, source_sensors
from ridgeguard.card import AdaptationRecord, Card, Check, Profile
from ridgeguard.datasets import Sample, audit, split_by_subject
from ridgeguard.detector import Detector
from ridgeguard.errors import DataError, SettingsError, needs_extra
from ridgeguard.files import StrPath
from ridgeguard.model import Model, StoredNetwork
from ridgeguard.profiling import Sensor
from ridgeguard.runtime import Session
from ridgeguard.settings import Settings

if TYPE_CHECKING:
    from ridgeguard.training.retrain import Retrained

_FULL_EVIDENCE = 1.5  # standard deviations
_FEWEST_SPOOFS_TO_HOLD_OUT = 15
_HELD_OUT = 0.3


@dataclass(frozen=True)
class Adapted:
    """The model is not yet written, and may have failed its checks."""

    model: Model
    targets: list[Sensor]
    retrained: "Retrained | None"

    @property
    def checks(self) -> list[Check]:
        return self.model.card.adaptations[-1].checks

    def save(self, out: StrPath) -> None:
        self.model.save(out)
        if self.retrained:
            self.retrained.run.finish()


def adapt_model(
    model: Model,
    targets: Sequence[Sequence[Sample]],
    source: Sequence[Sample],
    settings: Settings,
    out: Path,
    ppi: int | None = None,
    *,
    are_new: bool = False,
) -> Adapted:
    """Each of `targets` is one sensor's prints. Checkpoints are kept beside `out`.

    With `are_new`, a target counts as a new sensor even if it looks like a known one.
    """
    how = settings.adaptation
    _check_method(settings, has_source=bool(source))
    sources = source_sensors(model.card, source) if source else []
    found = audit([s for group in (*targets, *(own for _, own in sources)) for s in group])
    found.refuse_leaks()
    sources = [(profile, found.distinct(samples)) for profile, samples in sources]
    groups = [found.distinct(group) for group in targets]
    for group, given in zip(groups, targets, strict=True):
        if not group:
            raise DataError(f"none of the files of {given[0].sensor} can be read")
    kept, sensors = enrol(model.card, groups, ppi, are_new=are_new)
    teaching = [*sensors, *sources] if how.method == "cyclegan" else sensors
    used = [sample for _, samples in teaching for sample in samples]

    retrained, held_out = None, set()
    if how.method != "calibrate":
        with needs_extra("train"):
            from ridgeguard.training.retrain import retrain
        held_out = {sample for _, own in sensors for sample in _validation(own, settings.seed)}
        identity = found.identify(used)
        retrained = retrain(model.networks[0], sources, sensors, held_out, settings, out, identity)

    networks = [*model.networks, retrained.network] if retrained else model.networks
    start = {
        "origin": how.method,
        "network": len(networks) - 1 if retrained else 0,
        "valley_weight": _valley_weight(model.card, settings),
    }
    early = retrained.early if retrained else None
    added = [
        _with_threshold(p.model_copy(update=start), own, held_out, networks, early, settings)
        for p, own in sensors
    ]
    adapted = _assemble(
        model.card, [*kept, *added], networks, model.digests | found.digests_of(used)
    )
    record = AdaptationRecord(
        sensors=[profile.name for profile in added],
        seed=settings.seed,
        settings=how,
        gan=settings.gan if how.method == "cyclegan" else None,
        gan_losses=retrained.gan_losses if retrained else [],
        checks=[
            *(_check_examples(retrained, model.networks[0], settings) if retrained else []),
            *(checks.keeps_its_prints(profile, added) for profile in kept),
            *_check_verdicts(model, adapted, sources, sensors),
            *(check for profile in added for check in checks.stops_its_spoofs(profile)),
        ],
    )
    card = adapted.card.model_copy(update={"adaptations": [*model.card.adaptations, record]})
    return Adapted(replace(adapted, card=card), sensors, retrained)


def _check_method(settings: Settings, *, has_source: bool) -> None:
    method = settings.adaptation.method
    if method == "cyclegan" and not has_source:
        raise SettingsError(
            "cyclegan translates the prints that the model was trained on, and a model holds "
            "no prints: give them with --source"
        )
    if method == "artefacts" and settings.preprocessing.kind == "region":
        raise SettingsError(
            "artefacts need a model that sees patches: use cyclegan or calibrate with this one"
        )


def _validation(samples: list[Sample], seed: int) -> list[Sample]:
    if sum(not sample.is_live for sample in samples) < _FEWEST_SPOOFS_TO_HOLD_OUT:
        return []
    return split_by_subject(samples, _HELD_OUT, seed)[1]


def _valley_weight(card: Card, settings: Settings) -> float:
    """Specks in valleys count only as far as the source's real spoofs showed them."""
    evidence = [p.valley_evidence or 0 for p in card.profiles if p.origin == "trained"]
    trust = np.clip(np.mean(evidence) / _FULL_EVIDENCE, 0, 1)
    return round(settings.adaptation.valley_weight * float(trust), 3)


def _with_threshold(
    profile: Profile,
    samples: list[Sample],
    held_out: set[Sample],
    networks: list[StoredNetwork],
    early: StoredNetwork | None,
    settings: Settings,
) -> Profile:
    how = settings.preprocessing
    session = Session(networks[profile.network].graph)
    if early and not held_out.isdisjoint(samples):
        # Real spoofs have taught this network what the valleys only hint at.
        profile = profile.model_copy(update={"valley_weight": 0.0})
        return profiling.fitted(profile, samples, held_out, Session(early.graph), session, how)
    if settings.adaptation.method != "calibrate" and not settings.adaptation.calibrate:
        return profile
    return profiling.calibrated(profile, samples, session, how)


def _assemble(
    card: Card, profiles: list[Profile], networks: list[StoredNetwork], digests: frozenset[str]
) -> Model:
    """The model, without the networks of profiles that were replaced."""
    needed = sorted({profile.network for profile in profiles})
    profiles = [p.model_copy(update={"network": needed.index(p.network)}) for p in profiles]
    card = card.model_copy(update={"profiles": profiles})
    return Model(card, [networks[index] for index in needed], digests)


def _check_examples(
    retrained: "Retrained", source: StoredNetwork, settings: Settings
) -> list[Check]:
    # A network trained on bad translations would vouch for them, so the source's is asked.
    judge = source if settings.adaptation.method == "cyclegan" else retrained.network
    return [
        checks.spoofs_stay_spoofs(retrained.examples, Session(judge.graph)),
        checks.ridges_are_kept(retrained.changed),
        checks.is_not_checkered(retrained.changed),
    ]


def _check_verdicts(
    before: Model, after: Model, sources: list[Sensor], targets: list[Sensor]
) -> list[Check]:
    old, new = Detector(before), Detector(after)
    return [
        *(checks.source_is_no_worse(old, new, samples) for _, samples in sources),
        *(checks.accepts_its_live_prints(new, samples) for _, samples in targets),
    ]
