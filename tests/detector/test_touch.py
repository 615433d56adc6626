import numpy as np
import pytest
from helpers import STORED

from ridgeguard import Detector, Result, Verdict
from ridgeguard.codes import Code
from ridgeguard.detector.touch import pool
from ridgeguard.fingerprint import Fingerprint
from ridgeguard.simulate import render

LIVE, SPOOF = (
    [render("SimA", kind, 700, 0, take) for take in range(3)] for kind in (None, "Latex")
)
BLANK = np.full_like(LIVE[0], 255)


@pytest.fixture(scope="module")
def touch():
    return Detector.load(STORED / "format-2.model").check_touch


def test_most_frames_decide(touch):
    assert touch([*LIVE[:2], SPOOF[0]]).verdict == "live"
    assert touch([LIVE[0], *SPOOF[:2]]).verdict == touch([LIVE[0], SPOOF[0]]).verdict == "spoof"


def test_blank_frames_do_no_harm_and_copies_count_once(touch):
    assert touch([BLANK, BLANK - 1, LIVE[0], BLANK - 2]) == touch([LIVE[0]])
    assert touch([LIVE[0]] * 5 + SPOOF[:2]).verdict == "spoof"
    assert touch([BLANK]).code == "no_finger"


@pytest.mark.parametrize("other", ["SimB", "SimD"])
def test_frames_of_two_sensors_are_refused(touch, other):
    assert touch([*LIVE, render(other, None, 700)]).code == "mixed_sensors"


def test_each_finger_of_a_record_must_be_live(touch):
    frames = [Fingerprint(each, position=2) for each in LIVE]
    assert touch(frames) and not touch([*frames, Fingerprint(SPOOF[0], position=3)])


def test_bad_input_is_an_error(touch):
    assert touch([*LIVE, b"junk"]).verdict == touch([]).verdict == "error"


def test_refused_frames_cannot_leave_one_live_frame_to_speak_alone():
    live = Result(Verdict.LIVE, 0.9, sensor="door")
    blurred = Result(Verdict.UNDECIDED, sensor="door", code=Code.BLURRED)
    assert pool([live, blurred, blurred]) == blurred and pool([live, live, blurred]) == live
