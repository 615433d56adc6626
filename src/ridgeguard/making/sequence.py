"""The steps that training and adapting share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ridgeguard.card import FEWEST_SPOOFS, Check
from ridgeguard.datasets import Sample, split_by_subject
from ridgeguard.detector import Detector
from ridgeguard.errors import AdaptationError, DataError
from ridgeguard.files import StrPath
from ridgeguard.making import checks
from ridgeguard.making.screening import screen, without_suspects
from ridgeguard.model import Model
from ridgeguard.policy.thresholds import measurer_of, with_even_odds, with_thresholds
from ridgeguard.profiling.prints import finger_of, live_of, spoofs_of
from ridgeguard.profiling.survey import Sensor, survey
from ridgeguard.settings import Settings

if TYPE_CHECKING:
    from ridgeguard.training.teaching import Taught

_PEOPLE_TO_SPARE_ONE = 8


@dataclass(frozen=True)
class Made:
    """A model that is not yet written, and may have failed its checks."""

    model: Model
    sensors: list[Sensor]
    taught: Taught | None
    checks: list[Check]

    def refuse_failure(self) -> None:
        if failed := [check for check in self.checks if not check.passed]:
            lines = [f"{check.name}: {check.value:g}, limit {check.limit:g}" for check in failed]
            heading = "no model was written, as checks failed; more prints, of more people, help:"
            raise AdaptationError("\n  ".join([heading, *lines]))

    def save(self, out: StrPath) -> None:
        self.model.save(out)
        if self.taught:
            self.taught.run.finish()


def by_sensor(samples: Sequence[Sample]) -> list[list[Sample]]:
    names = dict.fromkeys(sample.sensor for sample in samples)
    return [[sample for sample in samples if sample.sensor == name] for name in names]


def surveyed(
    groups: Sequence[Sequence[Sample]], settings: Settings, ppi: int | None, *, screened: bool
) -> list[Sensor]:
    if not groups:
        raise DataError("none of the files can be read")
    sensors = [(survey(group, ppi), list(group)) for group in groups]
    for sensor in sensors if screened else ():
        screen(sensor)
    if settings.preprocessing.kind == "region":  # the paper uses every print
        return sensors
    # With real spoofs to learn from, a poor live print teaches more than it harms.
    return [
        each if each[0].met_real_spoofs else without_suspects(each, may_refuse=screened)
        for each in sensors
    ]


def hold_out(sensors: Sequence[Sensor], settings: Settings) -> set[Sample]:
    """Whole people or, where one is too much to spare, fingers. Very few spoofs only test."""
    held: set[Sample] = set()
    for _, samples in sensors:
        if len(spoofs := spoofs_of(samples)) < FEWEST_SPOOFS:
            held.update(spoofs)
            samples = live_of(samples)
        units = {sample: sample for sample in samples}
        if len({sample.subject for sample in samples}) < _PEOPLE_TO_SPARE_ONE:
            units = {replace(s, subject=finger_of(s)): s for s in samples}
        _, chosen = split_by_subject(
            list(units), settings.training.validation_fraction, settings.seed
        )
        held.update(units[each] for each in chosen)
    return held


def calibrated(
    draft: Model,
    sensors: Sequence[Sensor],
    unseen: Collection[Sample],
    *,
    learnt_here: bool,
    sets_thresholds: bool,
    live_rejected: float | None = None,
) -> Model:
    """Give `sensors`, whose profiles come last in the draft's card, their cues and thresholds."""
    card, network = draft.card, sensors[0][0].network
    measure, heads = measurer_of(draft, network), card.networks[network].heads
    added = [
        with_thresholds(
            *sensor,
            unseen,
            measure,
            heads,
            card.preprocessing,
            learnt_here=learnt_here,
            live_rejected=live_rejected,
        )
        if sets_thresholds
        else with_even_odds(sensor[0])
        for sensor in sensors
    ]
    return draft.with_profiles([*card.profiles[: -len(added)], *added])


def checked(
    model: Model, sensors: Sequence[Sensor], unseen: Collection[Sample], families: Sequence[str]
) -> tuple[Model, list[Check]]:
    """The model with its validation figures, and its checks. Its graph stays as it is."""
    detector, found, profiles = Detector(model), [], list(model.card.profiles)
    for index, (_, samples) in enumerate(sensors, len(profiles) - len(sensors)):
        profile, held = profiles[index], [sample for sample in samples if sample in unseen]
        # The paper holds nothing out. Its own prints can then still show that training failed.
        is_fair = any(sample.is_live for sample in held)
        evidence = held if is_fair else samples
        errors = checks.validation_of(checks.judged(detector, evidence))
        found += checks.on_real_prints(
            f"{profile.name}, {'held out' if is_fair else 'all'}", errors
        )
        alone = Detector(model.with_profiles([profile]))
        for family in families:
            rate = checks.made_spoofs_passing(alone, profile, evidence, family)
            found.append(
                checks.spoofs_pass(
                    f"{profile.name}: made {family}",
                    rate.count,
                    rate.total,
                    checks.MOST_MADE_SPOOFS_PASSING,
                )
            )
        profiles[index] = profile.but(validation=errors) if is_fair else profile
    return replace(model, card=model.card.but(profiles=profiles)), found
