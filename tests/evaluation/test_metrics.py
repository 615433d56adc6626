import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeguard.errors import DataError, SettingsError
from ridgeguard.evaluation import Trial, compute_metrics, det_curve


def trials(material, scores):
    return [Trial("print", material is None, material, score) for score in scores]


def ramp(material, count, low, high, undecided):
    scores = [low + (high - low) * index / (count - 1) for index in range(count)]
    return trials(material, scores + [None] * undecided)


# The expected values for these are what `bob pad metrics` (bob.pad.base 6.0.1) printed.
RAMPS = (
    ramp(None, 200, 0.331, 0.997, undecided=8)
    + ramp("Gelatine", 120, 0.013, 0.562, undecided=5)
    + ramp("Latex", 100, 0.102, 0.713, undecided=2)
)


def test_iso_rates_agree_with_bob():
    metrics = compute_metrics(RAMPS)
    assert metrics.apcer_by_material == pytest.approx({"Gelatine": 11.6667, "Latex": 35}, abs=1e-4)
    assert (metrics.apcer, metrics.bpcer) == (35, 25.5)
    assert metrics.eer_pooled == pytest.approx(24.0455, abs=1e-4)


def test_livdet_rates_agree_with_bob_when_every_print_is_decided():
    metrics = compute_metrics(trial for trial in RAMPS if trial.score is not None)
    rates = metrics.ferrfake, metrics.ferrlive, metrics.ace
    assert rates == pytest.approx((22.2727, 25.5, 23.8864), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "bobs_threshold", "apcer", "bobs_bpcer", "lowest_bpcer"),
    [
        ("bpcer10", 0.6574545, 10, 49, 48),
        ("bpcer20", 0.6883131, 5, 53.5, 52.5),
        ("bpcer100", 0.7129999, 1, 57.5, 56.5),
    ],
)
def test_operating_points_differ_from_bob_only_in_the_threshold(
    name, bobs_threshold, apcer, bobs_bpcer, lowest_bpcer
):
    metrics = compute_metrics(RAMPS, bobs_threshold)
    assert (metrics.apcer, metrics.bpcer) == (apcer, bobs_bpcer)
    assert getattr(metrics, name) == lowest_bpcer


def test_apcer_is_the_worst_material_and_ferrfake_pools_them():
    metrics = compute_metrics(trials("Latex", [0] * 90) + trials("Gelatine", [0, 0.5] * 5))
    assert (metrics.ferrfake, metrics.apcer) == (5, 50)


def test_eer_follows_the_worst_material():
    live = trials(None, [0.3, 0.4, 0.8, 0.9])
    metrics = compute_metrics(live + trials("Latex", [0.1] * 98) + trials("Clay", [0.2, 0.95]))
    assert (metrics.eer, metrics.eer_pooled) == (50, 0.5)


def test_no_decision_is_a_rejection_for_livdet_and_apart_for_iso():
    metrics = compute_metrics(trials(None, [1, 1, 0, None]) + trials("Latex", [1, None]))
    assert (metrics.ferrlive, metrics.ferrfake, metrics.accuracy) == (50, 50, 50)
    assert (metrics.bpcer, metrics.apcer) == (pytest.approx(100 / 3), 100)
    assert (metrics.bpnrr, metrics.apnrr) == (25, 50)


def test_rates_without_trials_are_none():
    live_only = json.loads(compute_metrics(trials(None, [0.2, 0.9])).model_dump_json())
    assert live_only["bpcer"] == 50
    for name in ("ace", "apcer", "apnrr", "ferrfake", "eer", "bpcer10"):
        assert live_only[name] is None and name not in live_only["intervals"]
    assert compute_metrics(trials("Latex", [None])).apcer_by_material == {"Latex": None}
    assert compute_metrics([]).accuracy is None
    assert det_curve(trials(None, [0.2])) is None


def test_intervals_are_wilsons_and_stay_wide_without_errors():
    metrics = compute_metrics(trials(None, [0] * 10 + [1] * 90) + trials("Latex", [0] * 100))
    assert metrics.intervals["bpcer"] == pytest.approx((5.523, 17.437), abs=1e-3)
    assert metrics.intervals["apcer"] == pytest.approx((0, 3.699), abs=1e-3)
    assert metrics.intervals["bpcer100"][1] == 100


def test_numbers_that_are_not_finite_are_refused():
    with pytest.raises(SettingsError):
        compute_metrics(RAMPS, float("nan"))
    with pytest.raises(DataError):
        compute_metrics(trials(None, [float("inf")]))


SCORES = st.lists(st.integers(0, 10).map(lambda tenths: tenths / 10), min_size=1, max_size=12)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SCORES, SCORES, SCORES)
def test_the_curve_and_its_points_match_plain_counting(live, latex, clay):
    everything = trials(None, live) + trials("Latex", latex) + trials("Clay", clay)
    metrics, curve = compute_metrics(everything), det_curve(everything)

    def accepted(scores):
        return np.array([100 * sum(s >= t for s in scores) / len(scores) for t in curve.thresholds])

    apcer, bpcer = np.maximum(accepted(latex), accepted(clay)), 100 - accepted(live)
    assert curve.apcer == pytest.approx(apcer) and curve.bpcer == pytest.approx(bpcer)
    assert curve.apcer_pooled == pytest.approx(accepted(latex + clay))
    assert (apcer[0], apcer[-1]) == (100, 0)
    assert metrics.bpcer10 == pytest.approx(bpcer[apcer <= 10].min())
    assert metrics.bpcer10 <= metrics.bpcer20 <= metrics.bpcer100
    for name, (low, high) in metrics.intervals.items():
        assert 0 <= low <= getattr(metrics, name) <= high <= 100
    assert compute_metrics(everything[::-1]) == metrics
    for name, point in metrics.operating_points.items():
        there = compute_metrics(everything, point.threshold)
        assert (there.rates["apcer"], there.rates["bpcer"]) == (point.apcer, point.bpcer)
        if not name.startswith("eer"):
            rate, one_in = name[:5], int(name[5:])
            assert getattr(there, rate) == pytest.approx(getattr(metrics, name))
            assert (there.bpcer if rate == "apcer" else there.apcer) <= 100 / one_in


def casts(*scores):
    return [Trial("", False, "Clay", s, str(cast)) for cast, own in enumerate(scores) for s in own]


@pytest.mark.parametrize(
    ("spoofs", "chance"),
    [
        (casts([1] * 5, [0] * 5), 50),  # a bad cast stays bad, however often it is tried
        (casts([1, 0, 0, 0, None], [1, 0, 0, 0, 0]), 100),
        (casts([1] + [0] * 9), 50),
        (trials("Clay", [1] + [0] * 9), 100 - 100 * 0.9**5),
        (casts([None] * 5), 0),
    ],
)
def test_the_chance_that_one_of_five_tries_passes(spoofs, chance):
    found = compute_metrics(spoofs).passes_in_tries["Clay"]
    assert found.percent == pytest.approx(chance)
    assert found.low <= found.percent <= found.high and found.low < found.high
