"""From labelled prints, or live ones alone, to a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ridgeguard.card import Card
from ridgeguard.datasets import Audit, Sample
from ridgeguard.errors import DataError, needs_extra
from ridgeguard.making.sequence import Made, by_sensor, calibrated, checked, hold_out, surveyed
from ridgeguard.model import Model
from ridgeguard.profiling.prints import spoofs_of
from ridgeguard.settings import Settings
from ridgeguard.simulate import is_simulated
from ridgeguard.version import __version__


def train_model(
    samples: Sequence[Sample],
    found: Audit,
    settings: Settings,
    out: Path,
    ppi: int | None = None,
    *,
    keep_failed: bool = False,
) -> Model | None:
    """Train one network for every sensor in `samples`, and write the model to `out`.

    Under torchrun only the first process writes and returns it.
    """
    with needs_extra("train"):
        from ridgeguard.training.teaching import teach
    samples, families = found.distinct(samples), settings.training.spoof_families
    sensors = surveyed(by_sensor(samples), settings, ppi, screened=not keep_failed)
    if lacking := [each.name for each, _ in sensors if not (families or each.met_real_spoofs)]:
        raise DataError(
            f"{', '.join(lacking)} has too few spoofs for settings that make none: "
            "add some, or use the default preset"
        )
    unseen = hold_out(sensors, settings)
    taught = teach(sensors, unseen, settings, out, found.identify(samples))
    if taught is None:
        return None
    card = Card(
        made_with=__version__,
        simulated=all(is_simulated(sample.path) for sample in spoofs_of(samples) or samples),
        settings=settings.model_dump(mode="json"),
        preprocessing=settings.preprocessing,
        networks=[taught.card],
        profiles=[profile for profile, _ in sensors],
        curves=[taught.curve],
    )
    draft = Model(card, [taught.network], found.digests_of(samples), b"")
    model = calibrated(
        draft, sensors, unseen, learnt_here=True, sets_thresholds=bool(families or unseen)
    )
    model, checks = checked(model, sensors, unseen, families)
    made = Made(replace(model, card=model.card.but(checks=checks)), sensors, taught, checks)
    if not keep_failed:
        made.refuse_failure()
    made.save(out)
    return made.model
