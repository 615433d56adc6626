"""A poor capture is undecided for its true cause, and never helps a spoof."""

import cv2
import numpy as np
import pytest
from helpers import STORED

from ridgeguard import Detector
from ridgeguard.formats import compress
from ridgeguard.simulate import MATERIALS, render
from ridgeguard.stages.appearance import NOISE_COLOUR, NOISE_FLOOR
from ridgeguard.stages.probes import inspected

LIVE = [render("SimB", None, subject) for subject in range(700, 712)]
SPOOFS = [render("SimB", material, 720 + n) for material in MATERIALS for n in range(5)]


def noisy(pixels, sigma=16):
    noise = np.random.default_rng(0).normal(0, sigma, pixels.shape)
    return np.rint(pixels + noise).clip(0, 255).astype("u1")


def saved_twice(pixels):
    return compress(np.roll(compress(pixels, "jpeg", 70), (3, 2), (0, 1)), "jpeg", 95)


def smoothed_under_noise(pixels):
    return noisy(cv2.GaussianBlur(pixels, (0, 0), 0.5), 4)


def with_own_noise(pixels, seed):
    """As from a sensor that sharpens its noise."""
    noise = np.random.default_rng(seed).normal(0, 6, pixels.shape)
    noise -= cv2.GaussianBlur(noise, (0, 0), 0.6)
    return np.rint(cv2.GaussianBlur(pixels, (0, 0), 0.8) + noise).clip(0, 255).astype("u1")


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
    "JPEG twice": saved_twice,
    "JPEG under noise": lambda pixels: noisy(compress(pixels, "jpeg", 60), 3),
    "blur under noise": smoothed_under_noise,
    "denoised under noise": lambda pixels: noisy(cv2.bilateralFilter(pixels, 5, 30, 2), 4),
}


@pytest.fixture(scope="module")
def stored():
    return Detector.load(STORED / "format-5.model")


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


@pytest.mark.parametrize("name", ["JPEG twice", "JPEG under noise"])
def test_one_damage_under_another_is_known(stored, name):
    assert all(each.sensor == "SimB" for each in stored.check_many(map(WORSE[name], LIVE)))


def test_added_noise_restores_the_strength_of_a_sensor_s_noise_but_not_its_colour():
    own = [with_own_noise(pixels, seed) for seed, pixels in enumerate(LIVE)]
    before, after = (
        np.mean([inspected(pixels, 500).features for pixels in prints], axis=0)
        for prints in (own, map(smoothed_under_noise, own))
    )
    assert after[NOISE_FLOOR] == pytest.approx(before[NOISE_FLOOR], abs=0.1)
    assert (after[NOISE_COLOUR] < before[NOISE_COLOUR] - 0.1).all()


def judged_with(detector, prints, **fields):
    profiles = [each.but(**fields) for each in detector.card.profiles]
    changed = Detector(detector.model.with_profiles(profiles))
    return [changed.judge_all(pixels)[0].outputs for pixels in prints]


def test_only_a_damaged_print_gets_more_patches(stored):
    prints = LIVE[0], compress(LIVE[0], "jpeg", 75)
    usual, wary = (
        [len(each["boxes"]) for each in judged_with(stored, prints, unclear_if_damaged=further)]
        for further in (0, 10)
    )
    assert (usual, wary) == ([3, 3], [3, 16])


def test_damage_that_is_only_possible_raises_the_thresholds_in_part(stored):
    prints = [noisy(pixels, 1) for pixels in LIVE]
    sure, wary = (
        np.array([each["margin"] for each in judged_with(stored, prints, temperature=degrees)])
        for degrees in (1, 3)
    )
    assert 0.02 < (sure - wary).mean() < 0.5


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
