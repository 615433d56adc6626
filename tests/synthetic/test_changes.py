import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from ridgeguard.settings import SPOOF_FAMILIES, Preprocessing
from ridgeguard.simulate import render
from ridgeguard.stages.probes import inspected
from ridgeguard.synthetic import augment, operations, spoofs
from ridgeguard.synthetic.damage import damages

FOUND = inspected(render("SimB", None, 1), 500)
PATCH = FOUND.images(Preprocessing(), False, 1)[0].astype(np.float32)
CHANGES = [*map(spoofs.family, SPOOF_FAMILIES), augment.other_skin, augment.other_optics]


@settings(max_examples=40)
@given(st.integers(0, 999), st.sampled_from([*CHANGES, augment.rotated_and_zoomed]), st.booleans())
def test_a_change_is_seeded_and_leaves_its_input_alone(seed, change, is_flat):
    image = np.full_like(PATCH, 255) if is_flat else PATCH
    given = image.copy()
    first, second = (change(given, np.random.default_rng(seed)) for _ in range(2))
    assert first.shape == image.shape and np.isfinite(first).all()
    assert np.array_equal(first, second) and np.array_equal(given, image)


@pytest.mark.parametrize("family", SPOOF_FAMILIES)
def test_a_made_spoof_of_a_negative_is_the_negative_of_the_made_spoof(family):
    dark = spoofs.made_spoof(FOUND, False, family, np.random.default_rng(0))
    bright = spoofs.made_spoof(
        FOUND.showing(255 - FOUND.pixels), True, family, np.random.default_rng(0)
    )
    assert np.array_equal(dark, 255 - bright) and not np.array_equal(dark, FOUND.pixels)


@pytest.mark.parametrize("damage", damages(), ids=lambda damage: damage.name)
def test_each_damage_changes_a_print_and_keeps_its_frame(damage):
    changed = damage.at_random(FOUND.pixels, np.random.default_rng(0), 500)
    assert (changed.shape, changed.dtype) == (FOUND.pixels.shape, np.uint8)
    assert not np.array_equal(changed, FOUND.pixels)


def test_equal_levels_are_matched_without_stripes():
    saturated = PATCH.clip(0, np.median(PATCH))
    matched = operations.with_levels_of(saturated, PATCH)
    assert np.allclose(matched.T, operations.with_levels_of(saturated.T, PATCH), atol=40)
    top, bottom = (matched[rows][saturated[rows] == saturated.max()] for rows in np.s_[:16, -16:])
    assert abs(top.mean() - bottom.mean()) < 0.2 * np.ptp(matched[saturated == saturated.max()])


@pytest.mark.parametrize("sigma", [0.5, 2.5, 40])
def test_a_large_image_is_blurred_without_seams(sigma):
    image = np.random.default_rng(0).random((600, 300), np.float32)
    total, weight = (
        gaussian_filter(each, sigma, mode="constant", truncate=5) for each in (image, image * 0 + 1)
    )
    assert np.allclose(operations.blurred(image, sigma), total / weight, atol=1e-5)


def test_operations_agree_with_their_definitions():
    assert operations.darkest(PATCH, 2)[10, 20] == PATCH[8:13, 18:23].min()
    assert operations.moved(PATCH, 1.5, -2)[10, 20] == pytest.approx(PATCH[11:13, 18].mean())
    assert operations.blurred(np.full((40, 50), 7.0), 6) == pytest.approx(7)
    assert len({augment.turned(PATCH, np.random.default_rng(n)).tobytes() for n in range(80)}) == 8
