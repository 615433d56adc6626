"""95% intervals that take people and casts as the sample, not their images.

A bound is that of resampling the subjects with random weights (the Bayesian bootstrap), with one
unseen subject added who is as bad as can be. That subject keeps the interval wide when there are
few people or no errors, where plain resampling gives it no width. The resampled rate's mean and
variance have a closed form, so nothing is drawn: they give the number of independent prints that
would be as certain, and Wilson's interval on that number is the answer.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgeguard.errors import DataError

Values = NDArray[np.float64]
Subjects = NDArray[np.intp]

_TAIL = 0.025
_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A percentage and its 95% interval."""

    percent: float
    low: float
    high: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high


@dataclass(frozen=True)
class Rate(Estimate):
    """`count` of `total` prints, which came from `subjects` people or casts."""

    count: int
    total: int
    subjects: int

    def __str__(self) -> str:
        return (
            f"{self.percent:.1f}% ({self.count} of {self.total}; "
            f"95% interval {self.low:.1f} to {self.high:.1f})"
        )


def rate_of(events: Iterable[bool], subjects: Iterable[Hashable] | None = None) -> Rate:
    """How many `events` are true. One with no subject, None or "", is independent of the rest."""
    happened = np.fromiter(events, bool)
    owners = number_subjects([None] * len(happened) if subjects is None else subjects)
    if not len(happened) or len(owners) != len(happened):
        raise DataError(f"{len(happened)} prints with {len(owners)} subjects give no rate")
    counts, sizes = np.bincount(owners, happened), np.bincount(owners)
    share = share_of(counts, sizes)
    return Rate(share.percent, *share.interval, int(counts.sum()), len(happened), len(sizes))


def share_of(counts: NDArray[Any], sizes: NDArray[Any]) -> Estimate:
    """The share over subjects who each have a count, perhaps a fraction, out of their size."""
    return Estimate(*map(float, _shares(counts.sum(), counts @ counts, counts @ sizes, sizes)))


def running_shares(owners: Subjects) -> Values:
    """Rows of percent, low and high, where column n has the first n prints as the events."""
    sizes = np.bincount(owners)
    by_owner = np.argsort(owners, kind="stable")
    earlier = np.empty(len(owners))  # how many prints of its subject come before each print
    earlier[by_owner] = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners[by_owner]]
    steps = np.array([np.ones(len(owners)), 2 * earlier + 1, sizes[owners]])
    count, squares, products = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))
    return _shares(count, squares, products, sizes)


def paired_difference(changes: Iterable[int], subjects: Iterable[Hashable]) -> Estimate:
    """The mean of changes of -1, 0 or 1 a print, in points.

    This is Student's interval over subjects, widened by an unseen one so that it has width when
    they all agree. One as bad as can be would hide any difference among fewer than six people.
    """
    owners = number_subjects(subjects)
    sums, sizes = np.bincount(owners, np.fromiter(changes, float)), np.bincount(owners)
    total, people = int(sizes.sum()), len(sizes)
    mean, margin = float(sums.sum()) / total, math.inf
    if people > 1:
        left_out = (sums.sum() - sums) / (total - sizes)  # the jackknife
        spread = _student(people - 1) * math.sqrt((people - 1) * left_out.var())
        # How far an unseen subject may lie: by chance, by the whole change, or among very few.
        reach = max(math.sqrt(people / total), abs(mean), 1 / (people - 1))
        margin = math.hypot(spread, reach * (1 - _TAIL ** (1 / people)))
    return Estimate(100 * mean, 100 * max(mean - margin, -1), 100 * min(mean + margin, 1))


def mean_of(first: Estimate, second: Estimate) -> Estimate:
    """The mean of independent estimates, with their margins added in quadrature."""
    value = (first.percent + second.percent) / 2
    below = math.hypot(first.percent - first.low, second.percent - second.low) / 2
    above = math.hypot(first.high - first.percent, second.high - second.percent) / 2
    return Estimate(value, value - below, value + above)


def number_subjects(subjects: Iterable[Hashable]) -> Subjects:
    """Number subjects from 0, with a number of its own for each print that has none."""
    numbers: dict[Hashable, int] = {}
    keys = (object() if subject in (None, "") else subject for subject in subjects)
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.intp)


def _shares(count: Any, squares: Any, products: Any, sizes: NDArray[Any]) -> Values:
    """From the sums over subjects of count, count squared, and count times size."""
    total, size_squares = float(sizes.sum()), float(sizes @ sizes)
    unseen = size_squares / total  # the size of the subject behind a typical print
    subjects = total / unseen + 1

    def upper(count: Any, squares: Any, products: Any) -> Any:
        mean = (count + unseen) / (total + unseen)
        scatter = squares - 2 * mean * products + mean**2 * size_squares
        scatter += (unseen * (1 - mean)) ** 2
        variance = scatter / (total + unseen) ** 2 * subjects / (subjects + 1)
        with np.errstate(divide="ignore", invalid="ignore"):  # where every print is an event
            worth = mean * (1 - mean) / variance - 1
            resampled = _wilson(np.maximum(mean * worth - 1, 0), worth - 1)
        # Subjects who happen to be alike are still no surer than independent prints.
        return np.where(count >= total, 1, np.fmax(resampled, _wilson(count, total)))

    others = total - count, size_squares - 2 * products + squares, size_squares - products
    low, high = 1 - upper(*others), upper(count, squares, products)
    return np.array([100 * count / total, 100 * low, 100 * high])


def _wilson(count: Any, total: Any) -> Any:
    """The upper bound of Wilson's interval."""
    margin = _Z * np.sqrt(count * (1 - count / total) + _Z**2 / 4)
    return (count + _Z**2 / 2 + margin) / (total + _Z**2)


def _student(freedom: int) -> float:
    """The two-sided 95% point of Student's t, whose angle has a density of cos^(freedom - 1)."""
    freedom = min(freedom, 1000)
    angles = np.linspace(0, np.pi / 2, 4001)
    mass = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return math.sqrt(freedom) * math.tan(np.interp((1 - 2 * _TAIL) * mass[-1], mass, angles))
