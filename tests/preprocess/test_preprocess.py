import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeguard.card import APPEARANCE_FEATURES
from ridgeguard.preprocess.patches import spread
from ridgeguard.preprocess.region import region_box
from ridgeguard.preprocess.scale import estimate_ppi
from ridgeguard.preprocess.valleys import valley_cleanness
from ridgeguard.preprocess.view import SEVERAL_FINGERS, View
from ridgeguard.settings import Preprocessing
from ridgeguard.simulate import render

PRINT = render("SimA", None, 1)


@pytest.mark.parametrize("sensor", ["SimA", "SimB", "SimC"])
def test_the_mask_is_the_print_on_any_background(sensor):
    mask = View(render(sensor, None, 2), 500).found.mask
    rows, columns = mask.shape
    assert mask[rows // 3 : -rows // 3, columns // 3 : -columns // 3].all()
    assert not mask[[0, 0, -1, -1], [0, -1, 0, -1]].any()


@pytest.mark.parametrize(("zoom", "ppi"), [(1, 500), (2, 1000)])
def test_scale_comes_from_ridge_spacing(zoom, ppi):
    prints = (render("SimA", None, subject) for subject in range(6))
    assert estimate_ppi(cv2.resize(each, None, fx=zoom, fy=zoom) for each in prints) == ppi


def test_a_blank_image_has_no_scale():
    assert estimate_ppi([np.full((300, 300), 255, np.uint8)]) is None


@settings(max_examples=60)
@given(
    st.integers(1, 256),
    st.integers(1, 224),
    st.sampled_from([250, 500, 750, 1000]),
    st.sampled_from(["patches", "region"]),
)
def test_any_crop_gives_inputs_of_the_right_shape(height, width, ppi, kind):
    view = View(np.ascontiguousarray(PRINT[-height:, -width:]), ppi)
    inputs = view.inputs(Preprocessing(kind=kind), 0, 3)
    assert inputs.shape == (3 if kind == "patches" else 1, 64, 64)
    assert inputs.dtype == np.uint8
    if not view.flaw:
        assert view.appearance.shape == (APPEARANCE_FEATURES,)
        assert np.isfinite(view.appearance).all()


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 12))
def test_more_centres_start_with_fewer(seed, points, count):
    centres = np.random.default_rng(seed).uniform(0, 300, (points, 2)).astype(np.float32)
    assert np.array_equal(spread(centres, count + 5)[:count], spread(centres, count))


def test_the_region_is_the_print_and_ignores_specks():
    page = np.pad(PRINT, 100, constant_values=255)
    page[3, 3] = 0
    left, top, width, height = region_box(page)
    assert 100 <= left < 140 and 100 <= top < 140
    assert 150 < width <= 224 and 190 < height <= 256


def test_specks_make_valleys_less_clean():
    patches = View(PRINT, 500).inputs(Preprocessing(), 0, 6)
    specks = np.random.default_rng(0).random(patches.shape) < 0.02
    speckled = np.where(specks, patches // 2, patches)
    assert valley_cleanness(speckled).mean() < valley_cleanness(patches).mean() - 1


def test_four_fingers_are_not_one():
    fingers = [np.pad(render("SimA", None, 1, n), 30, constant_values=255) for n in range(4)]
    assert View(np.hstack(fingers), 500).flaw == SEVERAL_FINGERS
