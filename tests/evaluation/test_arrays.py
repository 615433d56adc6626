import numpy as np
import pytest
from helpers import write_prints
from PIL import Image

import ridgeguard
from ridgeguard.api.arrays import opened
from ridgeguard.errors import DataError, ImageError

IMAGES = [np.full((40, 30), grey, np.uint8) for grey in (10, 20)]
LABELS = ["Live", "fake"]


def seen(data, **options):
    with opened(data, **options) as dataset:
        return [(ridgeguard.read(s.path)[0].pixels[0, 0], s.is_live) for s in dataset.samples]


@pytest.mark.parametrize(
    "data",
    [
        (IMAGES, LABELS),
        [np.array(IMAGES), np.array(LABELS)],
        (IMAGES, LABELS, [7, 8]),
        (tuple(IMAGES), ("live", "Latex")),
        (list(map(Image.fromarray, IMAGES)), LABELS),
        tuple(zip(IMAGES, LABELS, strict=True)),
        zip(IMAGES, LABELS, "ab", strict=True),
    ],
)
def test_every_form_gives_the_same_prints(data):
    assert seen(data) == [(10, True), (20, False)]


def test_files_may_stand_for_images(tmp_path):
    files = [str(tmp_path / name) for name in ("a.png", "b.png")]
    for image, file in zip(IMAGES, files, strict=True):
        Image.fromarray(image).save(file)
    pairs = list(zip(files, LABELS, strict=True))
    assert seen((files, LABELS)) == seen(pairs) == [(10, True), (20, False)]


@pytest.mark.parametrize("labels", [[1, 0], np.array([1.0, 0.0]), np.array([True, False])])
def test_numbers_need_to_be_told_which_is_live(labels):
    with pytest.raises(DataError, match=r"label 0: .*live_label="):
        seen((IMAGES, labels))
    assert seen((IMAGES, labels), live_label=labels[1]) == [(10, False), (20, True)]


@pytest.mark.parametrize("images", [IMAGES, np.array(IMAGES), tuple(IMAGES)])
def test_bare_images_are_live_only_in_a_target(images):
    assert seen(images, is_target=True) == [(10, True), (20, True)]
    with pytest.raises(DataError, match="no labels"):
        seen(images)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "single NoneType"),
        (IMAGES[0], "single ndarray"),
        ({"live": IMAGES}, "single dict"),
        ([], "no prints"),
        (([], []), "no prints"),
        ([1, 2, 3], "first item"),
        ((IMAGES, ["live"]), "2 prints and 1 labels"),
        ((IMAGES, np.eye(2)), "no labels|one word|first item"),
        ((IMAGES, ["live", None]), "label 1"),
        ((np.zeros((2, 1200)), LABELS), "not an image"),
        ((LABELS, IMAGES), "first image"),
    ],
)
def test_anything_else_is_refused_with_its_cause(data, cause):
    with pytest.raises(DataError, match=cause):
        seen(data)


def test_the_images_are_never_files_and_are_let_go():
    with opened((IMAGES, LABELS)) as dataset:
        assert not dataset.source.exists()
    with pytest.raises(ImageError):
        ridgeguard.read(dataset.samples[0].path)


def test_evaluate_gives_arrays_the_figures_of_files(stored, tmp_path):
    files = write_prints(tmp_path / "live", "SimA", 3) + write_prints(
        tmp_path / "Latex", "SimA", 3, "Latex"
    )
    images = [np.asarray(Image.open(file)) for file in files]
    found = ridgeguard.evaluate(stored, (images, ["live"] * 3 + ["latex"] * 3), sensor="Door")
    assert (
        found.by_sensor["Door"]
        == ridgeguard.evaluate(stored, tmp_path, sensor="Door").by_sensor["Door"]
    )
    assert found.rates["apcer"].total == 3


def test_rates_from_arrays_of_scores():
    scores, labels = np.array([0.9, np.nan, 0.7, 0.1, 0.2], np.float32), [1, 1, 0, 0, 0]
    found = ridgeguard.evaluate_scores(
        scores,
        labels,
        materials=[None, None, "latex", "Latex", "Clay"],
        subjects=list("aabbb"),
        live_label=1,
    )
    assert found.apcer_by_material == {"Clay": 0, "Latex": 50}
    assert (found.ferrlive, found.bpcer, found.rates["ferrlive"].subjects) == (50, 0, 1)
    for arguments in ((scores,), (scores, labels), (["high"], ["live"]), (np.eye(2), LABELS)):
        with pytest.raises(DataError):
            ridgeguard.evaluate_scores(*arguments)
