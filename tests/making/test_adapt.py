import shutil

import numpy as np
import pytest
from helpers import BRIEF, write_prints
from PIL import Image

import ridgeguard
from ridgeguard import Detector
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.making import checks, translation_checks
from ridgeguard.settings import Preprocessing
from ridgeguard.simulate import render
from ridgeguard.stages.probes import inspected
from ridgeguard.training.teaching import Translation


@pytest.fixture
def out(tmp_path):
    return tmp_path / "m.model"


def test_one_model_knows_each_sensor(adapted, tree):
    detector = Detector.load(adapted)
    results = ridgeguard.evaluate(detector, tree).by_sensor
    for sensor in ("SimB", "SimC"):
        assert results[sensor].ace < 35
        paths = sorted((tree / "Testing" / sensor).rglob("*.png"))
        assert {result.sensor for result in detector.check_many(paths)} - {None} == {sensor}
        assert results[sensor].bpnrr < 10
    assert results["SimD"].bpnrr == results["SimD"].apnrr == 100


def test_earlier_sensors_score_exactly_as_before(adapted, detector, live, spoofs):
    before, after = (
        [(r.score, r.sensor) for r in each.check_many(live + spoofs)]
        for each in (detector, Detector.load(adapted))
    )
    assert before == after


def test_the_card_has_the_checks_and_pictures_are_written(adapted):
    card = Detector.load(adapted).card
    assert [profile.met_real_spoofs for profile in card.profiles] == [True, False, False]
    names = " ".join(check.name for check in card.adaptations[0].checks)
    for part in (
        "SimA is no worse",
        "SimB, held out: live prints pass (4 of 4",
        "SimC: made rough",
    ):
        assert part in names
    names = {path.name for path in adapted.with_name("adapted.model.pictures").iterdir()}
    assert names == {"training-images.png", "sensor-1-SimB.png", "sensor-2-SimC.png"}


def test_target_prints_are_refused_as_tests(adapted, targets, tmp_path):
    shutil.copytree(targets["SimB"], tmp_path / "live")
    with pytest.raises(DataError, match="trained or adapted on"):
        ridgeguard.evaluate(adapted, tmp_path)


def test_a_sensor_is_replaced_only_on_request(adapted, targets, out):
    options = {"method": "calibrate", "keep_failed": True}
    with pytest.raises(DataError, match=r"already match SimB.*--replace"):
        ridgeguard.adapt(adapted, targets.values(), out, **options)
    again = ridgeguard.adapt(adapted, targets.values(), out, replace=True, **options)
    assert [(p.name, p.network) for p in again.card.profiles] == [(f"Sim{n}", 0) for n in "ABC"]
    assert len(again.model.networks) == 1


def test_labelled_target_spoofs_are_used(model, tree, out):
    detector = ridgeguard.adapt(model, tree / "Training/SimD", out, config=BRIEF)
    profile = detector.card.profiles[1]
    assert (profile.name, profile.spoof_prints, profile.cues[-1].name) == (
        "SimD",
        24,
        "real spoofs",
    )
    assert profile.validation.spoofs_accepted.total < 12


def test_a_simulated_model_is_not_adapted_to_other_prints(model, out):
    unlike = [(render("SimB", None, n) // 2 + 90)[:, 10:] for n in range(10)]
    with pytest.raises(DataError, match="ridgeguard train"):
        ridgeguard.adapt(model, unlike, out)


@pytest.mark.parametrize("count", [4, 10, 20])
def test_spoofs_among_the_target_s_prints_are_named(model, tmp_path, out, count):
    write_prints(tmp_path / "new", "SimB", 20)
    spoofs = write_prints(tmp_path / "new", "SimB", count)
    for number, path in enumerate(spoofs):
        pixels = np.array(Image.open(path))
        specks = np.random.default_rng(number).random(pixels.shape) < 0.02
        Image.fromarray(np.where(specks, pixels // 2, pixels)).save(path)
    with pytest.raises(DataError, match=f"{count} of 20 live prints") as refusal:
        ridgeguard.adapt(model, tmp_path / "new", out)
    assert all(str(path) in str(refusal.value) for path in spoofs)


def test_copies_and_junk_are_not_usable_prints(model, tmp_path, out):
    first, *_ = write_prints(tmp_path / "new", "SimB", 4)
    shutil.copy(first, first.with_name("copy.png"))
    first.with_name("cut.png").write_bytes(first.read_bytes()[:99])
    with pytest.raises(DataError, match="has 4 usable live prints, and needs at least 5"):
        ridgeguard.adapt(model, first.parent, out)


def test_wrong_targets_and_methods_name_the_cause(model, tree, targets, out):
    with pytest.raises(DataError, match="named as spoofs"):
        ridgeguard.adapt(model, tree / "Training/SimB/Fake/Latex", out)
    with pytest.raises(DataError, match="already match SimA"):
        ridgeguard.adapt(model, tree / "Testing/SimA/Live", out)
    with pytest.raises(SettingsError, match="paper's preset"):
        ridgeguard.adapt(model, targets["SimB"], out, method="cyclegan")
    with pytest.raises(SettingsError, match="--source"):
        ridgeguard.adapt(model, targets["SimB"], out, method="mine:method")
    with pytest.raises(DataError, match="no prints of SimA"):
        ridgeguard.adapt(model, targets["SimB"], out, source=tree / "Training/SimC")


def test_checks_catch_inverted_and_checkered_ridges():
    def translated(change):
        patches = inspected(render("SimA", None, 1), 500).images(Preprocessing(), False)
        return [Translation(each, change(each), True) for each in patches]

    checkers = np.indices((64, 64)).sum(axis=0).astype(np.uint8) % 2 * 12
    assert translation_checks.ridges_are_kept(translated(lambda x: x // 2)).passed
    assert not translation_checks.ridges_are_kept(translated(np.invert)).passed
    assert translation_checks.is_not_checkered(translated(lambda x: x // 2)).passed
    assert not translation_checks.is_not_checkered(translated(lambda x: x // 2 + checkers)).passed


def test_checks_catch_a_profile_that_takes_the_source_s_prints(detector):
    (source,) = detector.card.profiles
    wider = [each.but(limit=2 * each.limit) for each in source.conditions]
    assert not checks.keeps_its_prints(source, [source.but(conditions=wider)]).passed
