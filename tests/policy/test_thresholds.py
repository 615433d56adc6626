import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeguard.card import REAL_SPOOFS, Cue
from ridgeguard.policy import cues, limits

MARGINS = st.lists(st.floats(-8, 8), min_size=30, max_size=200)
PERCENTS = st.floats(1, 40)


def prints(head, logits):
    return [{head: float(logit), "clean valleys": 0.0, "even valleys": 0.0} for logit in logits]


def rough(logits, spoofs=(), made=(-20,), name="rough"):
    evidence = cues.Evidence(prints(name, logits), len(logits), prints(name, spoofs))
    return cues.family_cue(cues.bare_cue(name, [name]), evidence, prints(name, made))


def test_a_threshold_rises_to_stop_made_spoofs_but_not_into_the_live_prints():
    live = np.random.default_rng(0).normal(2, 0.5, 20)
    assert rough(live).threshold < rough(live, made=[-0.5]).threshold == -0.5
    assert rough(live, made=[2]).threshold < live.min() + 0.5


def test_dry_live_prints_do_not_drag_the_dotted_cue_down():
    dry = [3.0] * 15 + [-1.5] * 5
    assert rough(dry).threshold < -1
    assert rough(dry, name="dotted").threshold == rough([9.0] * 20, name="dotted").threshold == 0


def test_one_odd_live_print_hardly_moves_a_threshold():
    usual = np.random.default_rng(0).normal(2, 1.4, 20)
    assert rough(usual).threshold < np.quantile(usual, 0.05)
    assert rough([*usual[1:], -50]).threshold > rough(usual).threshold - 0.8


def test_prints_that_happen_to_be_alike_leave_room_for_other_people():
    assert rough([2.0] * 20).threshold < 0


def test_a_cue_is_milder_only_where_real_spoofs_cover_its_fault():
    live = np.random.default_rng(0).normal(2, 1.4, 200)
    assert (
        rough(live, [-9] * 60).threshold < rough(live, [2] * 60).threshold == rough(live).threshold
    )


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
