"""A poor capture is undecided for its true cause, and never helps a spoof."""

import cv2
import numpy as np
import pytest
from helpers import STORED

from ridgeguard import Detector
from ridgeguard.formats import compress
from ridgeguard.simulate import MATERIALS, render

LIVE = [render("SimB", None, subject) for subject in range(700, 712)]
SPOOFS = [render("SimB", material, 720 + n) for material in MATERIALS for n in range(5)]


def noisy(pixels):
    return np.clip(pixels + np.random.default_rng(0).normal(0, 16, pixels.shape), 0, 255).astype(
        "u1"
    )


def through_webp(pixels):
    return cv2.imdecode(cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, 60])[1], 0)


def only_a_corner(pixels):
    covered = np.full_like(pixels, pixels[4, 100])
    covered[90:170, 70:150] = pixels[90:170, 70:150]
    return covered


POOR = {
    "faint": lambda pixels: (180 - (180.0 - pixels) * 0.25).astype("u1"),
    "blurred": lambda pixels: cv2.blur(pixels, (7, 1)),
    "noisy": noisy,
    "compressed": lambda pixels: compress(pixels, "jpeg", 20),
    "inverted": np.invert,
    "partial": lambda pixels: pixels[70:190, 55:170],
}
WORSE = {
    **POOR,
    "JPEG 90": lambda pixels: compress(pixels, "jpeg", 90),
    "JPEG 75": lambda pixels: compress(pixels, "jpeg", 75),
    "16 levels": lambda pixels: pixels // 16 * 16 + 8,
    "median": lambda pixels: cv2.medianBlur(pixels, 3),
    "WebP": through_webp,
    "bilateral": lambda pixels: cv2.bilateralFilter(pixels, 5, 30, 2),
    "corner": only_a_corner,
}


@pytest.fixture(scope="module")
def stored():
    return Detector.load(STORED / "format-3.model")


@pytest.mark.parametrize("code", POOR)
def test_a_poor_capture_of_a_live_finger_gets_its_cause(stored, code):
    results = list(stored.check_many(map(POOR[code], LIVE)))
    assert [each.code for each in results].count(code) >= 9


@pytest.mark.parametrize("name", WORSE)
def test_a_worse_image_helps_no_spoof(stored, name):
    passed = sum(map(bool, stored.check_many(map(WORSE[name], SPOOFS))))
    assert passed <= sum(map(bool, stored.check_many(SPOOFS)))


@pytest.mark.parametrize("name", ["WebP", "bilateral"])
def test_damage_that_the_model_never_saw_gets_no_verdict(stored, name):
    assert sum(bool(each.code) for each in stored.check_many(map(WORSE[name], LIVE))) >= 10


@pytest.mark.parametrize("how", [("jpeg", 75), ("jpeg", 90), ("wsq", 15)])
def test_usual_compression_gets_verdicts(stored, how):
    assert sum(bool(stored.check(compress(each, *how)).code) for each in LIVE) <= 1


@pytest.mark.parametrize("widths", [30, ((0, 0), (7, 90))])
def test_a_black_border_changes_nothing(stored, widths):
    for pixels in (LIVE[0], SPOOFS[0], render("SimA", None, 700)):
        assert stored.check(np.pad(pixels, widths)) == stored.check(pixels)


def test_a_white_background_needs_its_sensor_s_frame(stored):
    pixels = render("SimA", None, 700)
    assert stored.check(pixels) and stored.check(pixels[:200])
    assert stored.check(np.pad(pixels, 20, constant_values=255)).code == "unknown_sensor"
