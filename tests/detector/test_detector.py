import io
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image

from ridgeguard import Detector, read
from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Fingerprint
from ridgeguard.formats import compress
from ridgeguard.simulate import render

SHAPE = 256, 224
NOISE = np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8)
NO_PRINTS = {
    "white": np.full(SHAPE, 255, np.uint8),
    "black": np.zeros(SHAPE, np.uint8),
    "noise": NOISE,
    "one pixel": np.zeros((1, 1), np.uint8),
    "one row": NOISE[:1],
    "tiny": render("SimA", None, 1)[100:150, 90:140],
    "gradient": np.tile(np.arange(224, dtype=np.uint8), (256, 1)),
    "stripes": np.tile((127 + 120 * np.sin(np.arange(224) * 0.75)).astype(np.uint8), (256, 1)),
    "blurred print": cv2.GaussianBlur(render("SimA", None, 1), (0, 0), 8),
}


def test_live_and_fake_are_told_apart(detector, live, spoofs):
    assert np.mean([result.verdict == "live" for result in detector.check_many(live)]) > 0.8
    assert [result.verdict for result in detector.check_many(spoofs)].count("spoof") > 5
    assert not any(detector.check_many(spoofs))


def test_only_live_is_true(detector, live, spoofs):
    assert detector.check(live[0])
    assert not any(map(detector.check, [spoofs[0], NOISE, b"junk"]))


@pytest.mark.parametrize("any_sensor", [False, True])
@pytest.mark.parametrize("name", NO_PRINTS)
def test_what_is_no_print_is_undecided(model, name, any_sensor):
    result = Detector.load(model, any_sensor=any_sensor).check(NO_PRINTS[name])
    assert (result.verdict, result.score) == ("undecided", None)
    assert result.reason and result.code and result.advice


@pytest.mark.parametrize("sensor", ["SimB", "SimC", "SimD"])
def test_an_unknown_sensor_gets_no_verdict_even_at_a_known_size(detector, model, sensor):
    for subject in range(8):
        pixels = render(sensor, None, subject)
        resized = np.pad(pixels, 16, "edge")[16 : 16 + SHAPE[0], 16 : 16 + SHAPE[1]]
        for result in detector.check_many([pixels, resized]):
            assert result.verdict == "undecided"
            assert "ridgeguard adapt" in result.reason
    studied = Detector.load(model, any_sensor=True).check(pixels)
    assert studied.score is not None and studied.sensor is None


def test_partial_wet_dry_and_compressed_prints_get_a_verdict(detector, live):
    pixels = read(live[0])[0].pixels
    wet, dry = ((255 * (pixels / 255) ** gamma).astype(np.uint8) for gamma in (1.3, 0.75))
    for changed in (pixels[:150], wet, dry, compress(pixels, "jpeg", 75)):
        assert detector.check(changed).sensor == "SimA"


def test_every_form_of_a_print_scores_the_same(detector, live):
    image = Image.open(live[0])
    pixels = np.asarray(image)
    forms = [live[0], str(live[0]), live[0].read_bytes(), pixels, image, image.convert("RGBA")]
    forms += [pixels.astype(np.uint16) * 257, pixels.astype(np.uint16) << 4]
    for container in ("BMP", "TIFF", "PPM"):
        image.save(file := io.BytesIO(), container, dpi=(72, 72))
        forms.append(file.getvalue())
    forms.append(Fingerprint(pixels, ppi=1000, position=2))
    assert {result.score for result in detector.check_many(forms)} == {detector.check(image).score}


def test_a_file_of_several_prints_is_live_only_if_all_are(detector, live, spoofs):
    pages = [Image.open(path) for path in (live[0], spoofs[0], live[0])]
    pages[0].save(file := io.BytesIO(), "TIFF", save_all=True, append_images=pages[1:])
    results = detector.check_all(file.getvalue())
    assert [(r.index, r.verdict) for r in results] == [(0, "live"), (1, "spoof"), (2, "live")]
    assert detector.check(file.getvalue()).verdict == "spoof"


def test_a_slap_is_never_judged_as_one_finger(detector, live, spoofs):
    first, second = (read(path)[0].pixels for path in (live[0], spoofs[0]))
    assert "slap" in detector.check(Fingerprint(first, position=13)).reason
    assert "more than one finger" in detector.check(np.hstack([first, second])).reason


def test_a_reused_buffer_does_not_mix_results(detector, live, spoofs):
    paths = [live[0], spoofs[0]] * 10
    buffer = np.zeros(SHAPE, np.uint8)

    def scanner():
        for path in paths:
            buffer[:] = read(path)[0].pixels
            yield buffer

    expected = [result.score for result in detector.check_many(paths)]
    assert [result.score for result in detector.check_many(scanner())] == expected


def test_bad_input_is_a_result(detector, live):
    results = list(detector.check_many([b"", "missing.png", None, live[0]]))
    assert [result.verdict for result in results] == ["error", "error", "error", "live"]


def test_a_detector_can_be_pickled(detector, live):
    assert pickle.loads(pickle.dumps(detector.check))(live[0]) == detector.check(live[0])


def test_one_print_is_not_taken_for_many(detector, live):
    grey = read(live[0])[0].pixels
    for one in (grey, np.dstack([grey] * 3), Image.fromarray(grey), live[0]):
        assert [each.verdict for each in detector.check_many(one)] == ["live"]
    assert len(list(detector.check_many(np.stack([grey] * 3)))) == 3


def test_every_result_names_its_model(detector, live):
    assert {each.model for each in detector.check_many([live[0], NOISE, b""])} == {detector.id}


def test_cuda_is_used_or_refused(model, live, detector):
    try:
        on_gpu = Detector.load(model, device="cuda")
    except SettingsError as error:
        assert "onnxruntime-gpu" in str(error)
    else:
        assert on_gpu.check(live[0]).score == pytest.approx(detector.check(live[0]).score, abs=1e-2)
