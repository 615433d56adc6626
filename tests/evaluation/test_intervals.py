import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeguard.errors import DataError
from ridgeguard.evaluation import Trial, compute_metrics, rate_of
from ridgeguard.evaluation.intervals import number_subjects, paired_difference, running_shares

STUDIES = 200
LEAST_COVERAGE = 0.9  # 95%, less what 200 studies and Wilson's own dips can take off
PEOPLE = [1, 2, 3, 10, 40]
LIKENESS = [0, 0.1, 0.5, 0.95]


def errors(rng, owners, rate, likeness):
    """`likeness` is the correlation between two prints of one subject."""
    people = owners.max() + 1
    strength = 1 / likeness - 1 if likeness else 1e9
    own_rates = rng.beta(rate * strength, (1 - rate) * strength, people)
    return rng.random(len(owners)) < own_rates[owners]


def studies(people):
    rng = np.random.default_rng(people)
    for rate in np.linspace(0.01, 0.5, STUDIES):
        yield rng, np.repeat(np.arange(people), rng.integers(5, 30, people)), rate


@pytest.mark.parametrize("likeness", LIKENESS)
@pytest.mark.parametrize("people", PEOPLE)
def test_a_rates_interval_covers_the_truth(people, likeness):
    covered = []
    for rng, owners, rate in studies(people):
        found = rate_of(errors(rng, owners, rate, likeness), owners.tolist())
        covered.append(found.low <= 100 * rate <= found.high)
    assert np.mean(covered) >= LEAST_COVERAGE


@pytest.mark.parametrize("ratio", [1, 0.3])
@pytest.mark.parametrize("likeness", LIKENESS)
@pytest.mark.parametrize("people", PEOPLE)
def test_a_differences_interval_covers_the_truth(people, likeness, ratio):
    covered = []
    for rng, owners, rate in studies(people):
        before, after = (errors(rng, owners, each, likeness) for each in (rate, ratio * rate))
        found = paired_difference(1 * after - before, owners.tolist())
        covered.append(found.low <= 100 * (ratio - 1) * rate <= found.high)
    assert np.mean(covered) >= LEAST_COVERAGE


def test_more_prints_of_the_same_people_prove_nothing_more():
    assert rate_of([False] * 300, list("abc") * 100).high == pytest.approx(56.15, abs=0.01)
    assert rate_of([False] * 3).high == pytest.approx(56.15, abs=0.01)
    assert rate_of([False] * 300).high == pytest.approx(1.26, abs=0.01)


def test_prints_with_no_subject_are_independent():
    events = [True] * 10 + [False] * 90
    assert rate_of(events, [""] * 50 + [None] * 50) == rate_of(events, range(100))
    assert str(rate_of(events)) == "10.0% (10 of 100; 95% interval 5.5 to 17.4)"


def test_the_bound_is_close_to_that_of_resampling_with_an_unseen_subject():
    rng = np.random.default_rng(0)
    counts = rng.binomial(20, rng.beta(1, 6, 30))
    events = (np.arange(20) < counts[:, None]).ravel()
    found = rate_of(events, np.repeat(range(30), 20))
    weights = rng.dirichlet(np.ones(31), 20_000)
    drawn = [np.quantile(weights @ [*counts * 5, x], q) for x, q in ((0, 0.025), (100, 0.975))]
    assert found.interval == pytest.approx(drawn, rel=0.05)


def test_each_material_of_a_subject_is_a_cast_of_its_own():
    spoofs = [Trial("", False, m, 0, s) for m in ("Latex", "Clay") for s in "abc" * 10]
    rates = compute_metrics([*spoofs, *[Trial("", True, None, 1, "a")] * 5]).rates
    assert [rates[name].subjects for name in ("ferrfake", "apcer", "bpcer")] == [6, 3, 1]


@given(st.lists(st.sampled_from(["a", "b", "c", ""]), min_size=1, max_size=20))
def test_running_shares_match_counting_afresh(subjects):
    for count, found in enumerate(running_shares(number_subjects(subjects)).T):
        rate = rate_of(np.arange(len(subjects)) < count, subjects)
        assert found == pytest.approx((rate.percent, *rate.interval))
        assert 0 <= rate.low <= rate.percent <= rate.high <= 100


@pytest.mark.parametrize("arguments", [([],), ([True], "ab")])
def test_no_prints_or_unequal_lists_are_refused(arguments):
    with pytest.raises(DataError):
        rate_of(*arguments)
