"""Holding out validation prints without sharing people with training."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from ridgeguard.datasets.dataset import Sample
from ridgeguard.datasets.names import finger_in
from ridgeguard.errors import SettingsError

_GROUPINGS: tuple[Callable[[Sample], Hashable], ...] = (
    lambda sample: sample.subject,
    lambda sample: (sample.subject, finger_in(sample.path.stem)),
    lambda sample: sample.path,
)


def split_by_subject(
    samples: Sequence[Sample], fraction: float, seed: int
) -> tuple[list[Sample], list[Sample]]:
    """Return (train, validation), with about `fraction` of each sensor's classes held out.

    Whole subjects are held out. Only where a class has a single subject is the unit a finger,
    and failing that an image.
    """
    if not 0 <= fraction < 1:
        raise SettingsError(f"the validation fraction must be from 0 to below 1, not {fraction}")
    held_out: set[Sample] = set()
    for sensor in {sample.sensor for sample in samples} if fraction else ():
        own = sorted((s for s in samples if s.sensor == sensor), key=lambda s: s.path)
        groups = _coarsest_groups(own)
        random.Random(f"{seed} {sensor}").shuffle(groups)
        held_out.update(_hold_out(groups, fraction))
    return [s for s in samples if s not in held_out], [s for s in samples if s in held_out]


def _coarsest_groups(samples: list[Sample]) -> list[list[Sample]]:
    """Group as coarsely as still lets each class appear on both sides."""
    sizes = _class_sizes(samples)
    for key in _GROUPINGS:
        groups: dict[Hashable, list[Sample]] = {}
        for sample in samples:
            groups.setdefault(key(sample), []).append(sample)
        spread = Counter(is_live for group in groups.values() for is_live in _class_sizes(group))
        if all(spread[is_live] >= min(2, size) for is_live, size in sizes.items()):
            break
    return list(groups.values())


def _hold_out(groups: list[list[Sample]], fraction: float) -> list[Sample]:
    totals = _class_sizes([sample for group in groups for sample in group])
    materials = Counter(sample.material for group in groups for sample in group)

    def starves_training(group: list[Sample]) -> bool:
        own = Counter(sample.material for sample in group)
        return any(count > materials[material] / 2 for material, count in own.items())

    def distance(sizes: Counter[bool]) -> float:
        return sum((sizes[is_live] / total - fraction) ** 2 for is_live, total in totals.items())

    groups = sorted(groups, key=starves_training)
    group_sizes = [_class_sizes(group) for group in groups]
    taken: set[int] = set()
    held: Counter[bool] = Counter()
    # First one group for each class, the rarer first; then any that brings the shares closer.
    for needed in (*sorted(totals, key=totals.__getitem__), None):
        for index, sizes in enumerate(group_sizes):
            after = held + sizes
            if needed is None:
                helps = distance(after) < distance(held)
            else:
                helps = not held[needed] and needed in sizes
            if helps and index not in taken and all(after[c] < totals[c] for c in totals):
                taken.add(index)
                held = after
    return [sample for index in taken for sample in groups[index]]


def _class_sizes(samples: list[Sample]) -> Counter[bool]:
    return Counter(sample.is_live for sample in samples)
