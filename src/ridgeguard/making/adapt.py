"""From a model and a few prints of new sensors to a model that knows them too."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ridgeguard.card import AdaptationRecord, Check
from ridgeguard.datasets import Sample, audit
from ridgeguard.detector import Detector
from ridgeguard.errors import DataError, SettingsError, needs_extra
from ridgeguard.making import checks, targets, translation_checks
from ridgeguard.making.sequence import Made, calibrated, checked, hold_out, surveyed
from ridgeguard.model import Model
from ridgeguard.plugins import is_plugin
from ridgeguard.policy.thresholds import measurer_of
from ridgeguard.settings import SPOOF_FAMILIES, Settings


def adapt_model(
    model: Model,
    groups: Sequence[Sequence[Sample]],
    source: Sequence[Sample],
    settings: Settings,
    out: Path,
    ppi: int | None = None,
    *,
    are_new: bool = False,
    replaces: bool = False,
    keep_failed: bool = False,
) -> Made:
    """Each of `groups` is one sensor's prints. Checkpoints are kept beside `out`.

    With `are_new`, a target counts as a new sensor even if it looks like a known one.
    """
    how, card = settings.adaptation, model.card
    translates = _check_method(settings, has_source=bool(source))
    sources = targets.source_sensors(model, source) if source else []
    found = audit([s for group in (*groups, *(own for _, own in sources)) for s in group])
    found.refuse_leaks()
    sources = [(profile, found.distinct(samples)) for profile, samples in sources]
    readable = [found.distinct(group) for group in groups]
    for group, given in zip(readable, groups, strict=True):
        if not group:
            raise DataError(f"none of the files of {given[0].sensor} can be read")
    sensors = surveyed(readable, settings, ppi, screened=not keep_failed)
    kept, sensors = targets.place(model, sensors, are_new=are_new, replaces=replaces)
    for sensor in () if keep_failed else sensors:
        targets.refuse_simulated_source(model, sensor)
    used = [sample for _, samples in (*sensors, *sources * translates) for sample in samples]

    taught, unseen = None, set(used)
    if how.method != "calibrate":
        with needs_extra("train"):
            from ridgeguard.training.teaching import teach
        unseen = hold_out(sensors, settings)
        # A network of another shape, as an older format's is, gives way to a new one.
        is_same = card.networks[0].settings == settings.network.model_dump()
        start = (card.networks[0], model.networks[0]) if is_same else None
        taught = teach(
            sensors, unseen, settings, out, found.identify(used), start, sources * translates
        )

    network = len(card.networks) if taught else 0
    sensors = [(each.but(origin=how.method, network=network), own) for each, own in sensors]
    card = card.but(profiles=[*kept, *(profile for profile, _ in sensors)])
    draft = replace(model, card=card, digests=model.digests | found.digests_of(used))
    if taught:
        card = card.but(networks=[*card.networks, taught.card], curves=[*card.curves, taught.curve])
        draft = replace(draft, card=card, networks=[*model.networks, taught.network])
    families = settings.training.spoof_families if taught else SPOOF_FAMILIES
    adapted = calibrated(
        draft,
        sensors,
        unseen,
        learnt_here=bool(taught),
        sets_thresholds=bool(families) or how.calibrate,
        live_rejected=how.live_rejected,
    )
    adapted, evidence = checked(adapted, sensors, unseen, families)
    made = Made(adapted, sensors, taught, evidence)
    evidence += _translation_checks(made)
    evidence += [checks.keeps_its_prints(each, [p for p, _ in sensors]) for each in kept]
    evidence += [
        checks.source_is_no_worse(Detector(model), Detector(adapted), own) for _, own in sources
    ]
    record = AdaptationRecord(
        sensors=[profile.name for profile, _ in sensors],
        seed=settings.seed,
        settings=how.model_dump(mode="json"),
        gan=settings.gan.model_dump(mode="json") if how.method == "cyclegan" else None,
        gan_losses=taught.gan_losses if taught else [],
        checks=evidence,
    )
    card = adapted.card.but(adaptations=[*card.adaptations, record])
    made = replace(made, model=replace(adapted, card=card))
    if not keep_failed:
        made.refuse_failure()
    return made


def _check_method(settings: Settings, *, has_source: bool) -> bool:
    """Whether the method carries the source's prints over to the targets."""
    method, kind = settings.adaptation.method, settings.preprocessing.kind
    if (method, kind) == ("artefacts", "region"):
        raise SettingsError("artefacts need a model that sees patches: use cyclegan with this one")
    if (method, kind) == ("cyclegan", "patches"):
        raise SettingsError(
            "cyclegan is for models of the paper's preset: leave --method out with this one"
        )
    translates = method == "cyclegan" or is_plugin(method)
    if translates and not has_source:
        raise SettingsError(
            f"{method} translates the prints that the model was trained on, and a model holds "
            "no prints: give them with --source"
        )
    return translates


def _translation_checks(made: Made) -> list[Check]:
    if not made.taught or not (translations := made.taught.translations):
        return []
    added = made.model.card.profiles[-len(made.sensors) :]
    measure = measurer_of(made.model, added[0].network)
    return [
        translation_checks.ridges_are_kept(translations),
        translation_checks.is_not_checkered(translations),
        *(
            translation_checks.spoofs_stay_spoofs(p.name, translations, measure, p.cues[-1])
            for p in added
        ),
    ]
