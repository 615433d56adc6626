import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing
from ridgeguard.simulate import render
from ridgeguard.stages.appearance import FEATURES
from ridgeguard.stages.probes import cut, inspected, skin_measures
from ridgeguard.stages.region import region_box
from ridgeguard.stages.resolution import estimate_ppi
from ridgeguard.stages.skin import CLEAN_VALLEYS, shape_of
from ridgeguard.stages.tensors import branch, build, loop

PRINT = render("SimA", None, 1)


def session_of(stages, **inputs):
    return Session(build(stages, inputs).SerializeToString())


def doubled(pixels):
    return np.asarray(Image.fromarray(pixels).resize([2 * n for n in pixels.shape[::-1]]))


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=6))
@settings(max_examples=15)
def test_tensors_compute_as_numpy_does(numbers):
    def stages(x):
        total, squares = loop(x.shape[0], lambda n, s: (True, [s + x[n], x[n] * x[n]]), [0.0])
        (sign,) = branch(total < 0, lambda: [-1], lambda: [1])
        return {"total": total, "squares": squares, "sign": sign, "rest": 1 - x[1:] / 2}

    x = np.array(numbers, np.float32)
    got = session_of(stages, x=(np.float32, ["n"])).run(x=x)
    assert (got["total"], got["sign"]) == (x.sum(), -1 if x.sum() < 0 else 1)
    assert np.array_equal(got["squares"], x * x) and np.array_equal(got["rest"], 1 - x[1:] / 2)


@pytest.mark.parametrize("sensor", ["SimA", "SimB", "SimC"])
def test_the_mask_is_the_print_on_any_background(sensor):
    mask = inspected(render(sensor, None, 2), 500).mask
    rows, columns = mask.shape
    assert mask[rows // 3 : -rows // 3, columns // 3 : -columns // 3].all()
    assert not mask[[0, 0, -1, -1], [0, -1, 0, -1]].any()


def test_scale_comes_from_ridge_spacing():
    prints = [render("SimA", None, subject) for subject in range(6)]
    assert (estimate_ppi(prints), estimate_ppi(map(doubled, prints))) == (500, 1000)
    assert estimate_ppi([np.full((300, 300), 255, np.uint8)]) is None


@settings(max_examples=60)
@given(
    st.integers(1, 256),
    st.integers(1, 224),
    st.sampled_from([250, 500, 750, 1000]),
    st.sampled_from(["patches", "region"]),
)
def test_any_crop_gives_inputs_of_the_right_shape(height, width, ppi, kind):
    found = inspected(PRINT[-height:, -width:], ppi)
    images = found.images(Preprocessing(kind=kind), False, 3)
    assert (images.shape, images.dtype) == ((3 if kind == "patches" else 1, 64, 64), np.uint8)
    assert found.features.shape == (FEATURES,) and np.isfinite(found.features).all()


def test_more_patches_start_with_fewer_and_lie_apart():
    few, more = (inspected(PRINT, 500).images(Preprocessing(), False, count) for count in (3, 9))
    assert np.array_equal(few, more[:3]) and len({each.tobytes() for each in more}) == 9


def test_a_patch_is_the_mean_of_the_sensor_s_pixels():
    (patch,) = cut(PRINT, np.array([[100, 90]]), 64, 1000)
    expected = PRINT[36:164, 26:154].reshape(64, 2, 64, 2).mean(axis=(1, 3))
    assert np.abs(patch - expected).max() <= 0.5


def test_the_region_is_the_print_and_ignores_specks():
    page = np.pad(PRINT, 100, constant_values=255)
    page[3, 3] = 0
    boxes = session_of(lambda pixels: {"box": region_box(pixels)}, pixels=(np.uint8, "hw"))
    top, bottom, left, right = boxes.run(pixels=page)["box"]
    assert 100 <= left < 140 and 100 <= top < 140
    assert 150 < right - left <= 224 and 190 < bottom - top <= 256


def test_specks_make_valleys_less_clean_whatever_the_neighbours():
    patches = inspected(PRINT, 500).images(Preprocessing(), False, 6)
    specked = np.where(np.random.default_rng(0).random(patches.shape) < 0.02, patches // 2, patches)
    clean, dirty, both = (
        skin_measures(each)[CLEAN_VALLEYS]
        for each in (patches, specked, np.vstack([patches, specked]))
    )
    assert dirty < clean - 1 and both == pytest.approx((clean + dirty) / 2, abs=1e-4)


@given(st.integers(0, 999))
@settings(max_examples=10)
def test_shapes_agree_with_their_definitions(seed):
    rng, kind = np.random.default_rng(seed), (np.float32, "abc")
    bands, places = rng.gamma(2, 9, (1, 3, 50)) - 18, rng.random((1, 2, 50))
    shapes = session_of(lambda x, w: dict(zip("se", shape_of(x, w), strict=True)), x=kind, w=kind)
    got = shapes.run(x=bands.astype("f"), w=places.astype("f"))
    size, power, cube = (
        np.average(each, weights=places[0, 1])
        for each in (abs(bands[0, 2]), bands[0, 2] ** 2, bands[0, 2] ** 3)
    )
    assert got["s"][0, 1, 2] == pytest.approx(cube / power**1.5, abs=1e-3)
    assert got["e"][0, 1, 2] == pytest.approx(size / power**0.5, abs=1e-3)


def test_two_fingers_are_not_one_but_a_finger_with_a_smudge_is():
    fingers = [np.pad(render("SimA", None, 1, n), 60, constant_values=255) for n in range(2)]
    assert inspected(np.hstack(fingers), 450).refusal == "several_fingers"
    fingers[1][:, :200] = fingers[1][:200] = 255
    assert inspected(np.hstack(fingers), 450).refusal is None
