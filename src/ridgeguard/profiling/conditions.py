"""Learning what a sensor's prints look like, as captured and after each kind of damage."""

from collections.abc import Sequence

import numpy as np

from ridgeguard.card import Condition
from ridgeguard.codes import Code
from ridgeguard.fingerprint import Pixels
from ridgeguard.stages.appearance import NOISE_COLOUR, NOISE_FLOOR
from ridgeguard.stages.probes import InspectedPrint, inspected
from ridgeguard.synthetic.damage import Damage, damages
from ridgeguard.synthetic.operations import to_pixels
from ridgeguard.synthetic.spoofs import made_spoof

CAPTURED, OTHER_DAMAGE = "captured", "other damage"

_VARIANTS = 8
_DEPTHS = (0.5, 1.15)
_FEATURE_NOISE = 0.05
_LEAST_LIMIT, _LIMIT_OVER_TYPICAL, _MOST_LIMIT = 7.0, 1.8, 8.8
_PRINTS_LEFT_OUT = 40
_SHRINKAGE = 0.3  # towards independent features, as there are few damaged prints for so many
_LOG_PRIOR_OF_MILD, _LOG_PRIOR_OF_REFUSED, _LOG_PRIOR_OF_OTHER = -2.0, -11.0, -7.0
_LOG_PRIOR_OF_NEARLY_MILD = -3.5
_OTHER_REACH, _OTHER_LOOSENESS = 8, 0.3
_OTHER_SHARE_OF_LIMIT = 0.55  # being wide, it would else admit other sensors' prints


def variants(found: InspectedPrint, bright_ridges: bool, seed: int) -> np.ndarray:
    """The features of the print, then of it as it might be if partial, wetter, drier or a cast."""
    rng = np.random.default_rng(seed)
    changed = [_variant(found, bright_ridges, rng, index) for index in range(_VARIANTS)]
    changed.append(
        made_spoof(found, bright_ridges, "dotted", rng)
    )  # or specks would pass for noise
    others = (inspected(np.ascontiguousarray(pixels), found.ppi) for pixels in changed)
    rows = np.array([each.features for each in (found, *others) if not each.refusal], float)
    rows[:, NOISE_FLOOR] = rows[0, NOISE_FLOOR]  # a fainter finger leaves the sensor's noise alone
    # But it changes which places are calm, and so partly the colour that is measured there.
    rows[:, NOISE_COLOUR] = (rows[:, NOISE_COLOUR] + rows[0, NOISE_COLOUR]) / 2
    return rows


def damaged(found: InspectedPrint, seed: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each kind of damage, the print's features before and after."""
    rng = np.random.default_rng([seed, 1])
    after = {
        damage.name: inspected(damage.at_random(found.pixels, rng, found.ppi), found.ppi)
        for damage in damages()
    }
    return {
        name: (found.features, each.features) for name, each in after.items() if not each.refusal
    }


def fit_conditions(
    prints: Sequence[np.ndarray], changes: Sequence[dict[str, tuple[np.ndarray, np.ndarray]]]
) -> list[Condition]:
    """The limit comes from how far each print lies from a Gaussian fitted without it."""
    unseen = []
    for index in range(0, len(prints), max(1, len(prints) // _PRINTS_LEFT_OUT)):
        mean, covariance = _gaussian([*prints[:index], *prints[index + 1 :]])
        unseen.append(np.linalg.norm((prints[index][0] - mean) @ _whitening(covariance)))
    limit = float(np.clip(_LIMIT_OVER_TYPICAL * np.median(unseen), _LEAST_LIMIT, _MOST_LIMIT))
    mean, covariance = _gaussian(prints)
    conditions = [_condition(CAPTURED, mean, covariance, limit)]
    for damage in damages():
        pairs = np.array([each[damage.name] for each in changes if damage.name in each], float)
        if len(pairs) > 2:
            moved = _after(mean, covariance, pairs[:, 0], pairs[:, 1])
            conditions.append(_condition(damage.name, *moved, limit, damage))
    return [*conditions, _other_damage(mean, covariance, conditions[1:], limit)]


def _other_damage(
    mean: np.ndarray, covariance: np.ndarray, known: Sequence[Condition], limit: float
) -> Condition:
    """A wide Gaussian, for prints that have moved as damaged ones do but fit no known kind."""
    moves = np.array([each.mean for each in known if each.refusal is not Code.INVERTED]) - mean
    moves /= np.linalg.norm(moves @ _whitening(covariance), axis=1, keepdims=True) / _OTHER_REACH
    scatter = moves.T @ moves / len(moves)
    scatter += _OTHER_LOOSENESS * np.diag(np.diag(scatter))
    limit *= _OTHER_SHARE_OF_LIMIT
    other = _condition(OTHER_DAMAGE, mean + moves.mean(axis=0), covariance + scatter, limit)
    return other.but(log_prior=_LOG_PRIOR_OF_OTHER, refusal=Code.COMPRESSED)


def _after(
    mean: np.ndarray, covariance: np.ndarray, before: np.ndarray, after: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian of all prints, moved as the damage moved a few: a line for each feature."""
    x, y = before - before.mean(axis=0), after - after.mean(axis=0)
    steady = len(x) * _FEATURE_NOISE**2  # a feature that hardly varies is taken to pass through
    slopes = (((x * y).sum(axis=0) + steady) / ((x * x).sum(axis=0) + steady)).clip(-1, 1.2)
    rest = np.cov((y - slopes * x).T)
    rest = (1 - _SHRINKAGE) * rest + _SHRINKAGE * np.diag(np.diag(rest))
    moved = after.mean(axis=0) + slopes * (mean - before.mean(axis=0))
    return moved, covariance * np.outer(slopes, slopes) + rest


def _gaussian(prints: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    rows = np.concatenate(prints)
    return rows.mean(axis=0), np.cov(rows.T)


def _whitening(covariance: np.ndarray) -> np.ndarray:
    floor = _FEATURE_NOISE**2 * np.eye(len(covariance))
    return np.asarray(np.linalg.cholesky(np.linalg.inv(covariance + floor)))


def _condition(
    name: str, mean: np.ndarray, covariance: np.ndarray, limit: float, damage: Damage | None = None
) -> Condition:
    refusal = damage.refusal if damage else None
    log_prior = _LOG_PRIOR_OF_REFUSED if refusal else _LOG_PRIOR_OF_MILD if damage else 0
    return Condition(
        name=name,
        mean=mean.round(4).tolist(),
        whitening=_whitening(covariance).round(4).tolist(),
        limit=round(limit, 3),
        log_prior=_LOG_PRIOR_OF_NEARLY_MILD if damage and damage.resembles_mild else log_prior,
        refusal=refusal,
    )


def _variant(
    found: InspectedPrint, bright_ridges: bool, rng: np.random.Generator, index: int
) -> Pixels:
    pixels = whole = 255 - found.pixels if bright_ridges else found.pixels
    if index % 2:
        y, x = np.maximum(found.candidates.mean(axis=1).astype(int), 1)
        pixels = (pixels[:y], pixels[y - 1 :], pixels[:, :x], pixels[:, x - 1 :])[index // 2 % 4]
    background = max(float(np.percentile(whole[::8, ::8], 98)), 1)
    levels = np.arange(256) / background
    depth = 1 - np.minimum(levels, 1) ** np.exp(rng.uniform(-0.5, 0.5))
    table = to_pixels((np.maximum(levels, 1) - depth * rng.uniform(*_DEPTHS)) * background)
    return (255 - table if bright_ridges else table).take(pixels)
