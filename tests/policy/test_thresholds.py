import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeguard.card import REAL_SPOOFS, Cue, Tally, Validation
from ridgeguard.making.checks import on_real_prints
from ridgeguard.policy import cues, limits
from ridgeguard.policy.families import FAMILIES
from ridgeguard.stages.skin import CLEAN_VALLEYS, MEASURES

MARGINS = st.lists(st.floats(-8, 8), min_size=30, max_size=200)
PERCENTS = st.floats(1, 40)


def prints(head, logits, **others):
    return [dict.fromkeys(MEASURES, 0.0) | others | {head: float(logit)} for logit in logits]


def rough(logits, spoofs=(), made=(-20,), head=-2):
    live, spoofs = (
        prints("rough", each, **{REAL_SPOOFS: real}) for each, real in ((logits, 2), (spoofs, head))
    )
    evidence = cues.Evidence(live, len(live), spoofs)
    return cues.family_cue("rough", "rough", evidence, prints("rough", made))


def test_a_threshold_rises_to_stop_made_spoofs_but_not_into_the_live_prints():
    live, weight = np.random.default_rng(0).normal(2, 0.5, 20), FAMILIES["rough"].head
    assert rough(live).threshold < rough(live, made=[-0.5]).threshold == -0.5 * weight
    assert rough(live, made=[2]).threshold < weight * live.min() + 0.5


def test_unusually_clean_live_prints_ask_less_of_others_but_only_by_a_spread():
    def room(skin):
        live = prints("dotted", [0] * 20, **{CLEAN_VALLEYS: skin / weight})
        cue = cues.family_cue("dotted", "dotted", cues.Evidence(live, 5), prints("dotted", [-99]))
        return (skin - cue.threshold) / cue.scale

    weight = FAMILIES["dotted"].skin[CLEAN_VALLEYS]
    assert room(15) == pytest.approx(room(22)) and room(22) < room(23.3) < room(40)
    assert room(40) == pytest.approx(room(22) + 1)


def test_one_odd_live_print_hardly_moves_a_threshold():
    usual = np.random.default_rng(0).normal(2, 1.4, 20)
    assert rough(usual).threshold < np.quantile(usual, 0.05)
    assert rough([*usual[1:], -50]).threshold > rough(usual).threshold - 0.8


def test_prints_that_happen_to_be_alike_leave_room_for_other_people():
    assert rough([2.0] * 20).threshold < 0


def test_the_real_head_yields_only_where_a_cue_covers_most_real_spoofs():
    live, real = np.random.default_rng(0).normal(2, 1.4, 200), Cue(name="r", weights={"r": 1})
    covered, half = rough(live, [-9] * 60), rough(live, [-9, 2] * 30)
    assert rough(live, [-9] * 60, head=-1) == rough(live)
    assert half == rough(live) and REAL_SPOOFS in covered.weights
    few, many, unbacked = (
        cues.relieved(real, [cue], cues.Evidence([], people)).threshold
        for cue, people in ((covered, 3), (covered, 90), (half, 3))
    )
    assert -1 < few < many < unbacked == 0
    assert rough(live[:4], [-9] * 60).weights[REAL_SPOOFS] < covered.weights[REAL_SPOOFS] / 2


@pytest.mark.parametrize(
    ("total", "fewest"), [(1, 1), (4, 1), (5, 1), (10, 4), (80, 40), (3000, 1500)]
)
def test_a_handful_of_held_out_prints_may_be_unlucky(total, fewest):
    def passes(count):
        errors = Validation(live_rejected=Tally(count=total - count, total=total))
        return on_real_prints("", errors)[0].passed

    assert passes(fewest) and not passes(fewest - 1)


def test_few_unseen_spoofs_do_not_set_the_threshold():
    live, spoofs = prints(REAL_SPOOFS, [1.0] * 20), prints(REAL_SPOOFS, [-0.4] * 5)
    assert cues.real_cue(live, spoofs, is_own=True).threshold == pytest.approx(0.3)
    assert cues.real_cue(live, spoofs[:4], is_own=True) == cues.real_cue(live, [], is_own=True)


def test_a_threshold_follows_damage_up_but_never_down():
    cue, before = Cue(name="x", weights={"x": 1}, threshold=-2), np.linspace(-5, 3, 40)
    assert cues.shift(cue, prints("x", before), prints("x", before / 2 + 1)) == pytest.approx(2)
    assert cues.shift(cue, prints("x", before), prints("x", before - 1)) == 0


@given(MARGINS, PERCENTS)
def test_the_offset_for_live_prints_meets_its_limit(live, percent):
    assert 100 * np.mean(np.array(live) < limits.strictest_offset(live, percent)) <= percent


@given(MARGINS, MARGINS, MARGINS, PERCENTS)
def test_the_offset_for_spoofs_meets_its_limit_on_each_material(latex, glue, live, percent):
    offset = limits.mildest_offset([latex, glue], live, percent)
    assert all(100 * np.mean(np.array(each) >= offset) <= percent for each in (latex, glue))
    assert offset >= min(0, *live) - 0.01
