import shutil

import numpy as np
import pytest
from helpers import write_prints

import ridgeguard
from ridgeguard import Detector
from ridgeguard.adaptation import checks
from ridgeguard.errors import AdaptationError, DataError, SettingsError
from ridgeguard.preprocess.view import View
from ridgeguard.settings import Preprocessing
from ridgeguard.training.retrain import Example

BRIEF = {"adaptation": {"epochs": 1}, "training": {"least_epoch_size": 640}}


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
    after = Detector.load(adapted)
    assert list(after.check_many(live + spoofs)) == list(detector.check_many(live + spoofs))


def test_the_card_says_what_is_unmeasured_and_pictures_are_written(adapted):
    card = Detector.load(adapted).card
    assert [profile.apcer for profile in card.profiles] == ["measured", "unmeasured", "unmeasured"]
    assert any("SimA is no worse" in check.name for check in card.adaptations[0].checks)
    names = {path.name for path in adapted.with_name("adapted.model.pictures").iterdir()}
    assert names == {"training-images.png", "sensor-1-SimB.png", "sensor-2-SimC.png"}


def test_target_prints_are_refused_as_tests(adapted, targets, tmp_path):
    shutil.copytree(targets["SimB"], tmp_path / "live")
    with pytest.raises(DataError, match="trained or adapted on"):
        ridgeguard.evaluate(adapted, tmp_path)


def test_adapting_again_replaces_the_profile_and_drops_its_network(adapted, targets, tmp_path):
    again = ridgeguard.adapt(adapted, targets.values(), tmp_path / "m.model", method="calibrate")
    assert [(p.name, p.network) for p in again.card.profiles] == [(f"Sim{n}", 0) for n in "ABC"]
    assert len(again.model.networks) == 1


def test_labelled_target_spoofs_are_used(model, tree, tmp_path):
    target = tree / "Training/SimD"
    detector = ridgeguard.adapt(model, target, tmp_path / "m.model", config=BRIEF, keep_failed=True)
    profile = detector.card.profiles[1]
    assert (profile.name, profile.spoof_prints, profile.apcer) == ("SimD", 24, "measured")


def test_the_patch_cyclegan_keeps_ridges(model, targets, tree, tmp_path):
    config = BRIEF | {"gan": {"filters": 4, "blocks": 1, "steps": 10}}
    options = {"source": tree, "method": "cyclegan", "config": config, "keep_failed": True}
    detector = ridgeguard.adapt(model, targets["SimB"], tmp_path / "m.model", **options)
    (record,) = detector.card.adaptations
    assert len(record.gan_losses) == 10
    assert next(check for check in record.checks if "inverted" in check.name).passed


def test_a_model_that_fails_its_checks_is_not_written(model, targets, tree, tmp_path):
    config = BRIEF | {"gan": {"filters": 4, "blocks": 1, "steps": 1, "label_weight": 0}}
    out = tmp_path / "m.model"
    with pytest.raises(AdaptationError, match="inverted"):
        ridgeguard.adapt(model, targets["SimB"], out, source=tree, method="cyclegan", config=config)
    assert not out.exists()


def test_copies_and_junk_are_not_usable_prints(model, tmp_path):
    first, *_ = write_prints(tmp_path / "new", "SimB", 4)
    shutil.copy(first, first.with_name("copy.png"))
    first.with_name("cut.png").write_bytes(first.read_bytes()[:99])
    with pytest.raises(DataError, match="has 4 usable live prints, and needs at least 5"):
        ridgeguard.adapt(model, first.parent, tmp_path / "m.model")


def test_wrong_targets_and_methods_name_the_cause(model, tree, targets, tmp_path):
    out = tmp_path / "m.model"
    with pytest.raises(DataError, match="named as spoofs"):
        ridgeguard.adapt(model, tree / "Training/SimB/Fake/Latex", out)
    with pytest.raises(DataError, match="already match SimA"):
        ridgeguard.adapt(model, tree / "Testing/SimA/Live", out)
    with pytest.raises(SettingsError, match="--source"):
        ridgeguard.adapt(model, targets["SimB"], out, method="cyclegan")
    with pytest.raises(DataError, match="no prints of SimA"):
        ridgeguard.adapt(model, targets["SimB"], out, source=tree / "Training/SimC")


@pytest.fixture
def patches(live, spoofs):
    views = {path: View(ridgeguard.read(path)[0].pixels, 500) for path in live[:6] + spoofs}
    return [(view.inputs(Preprocessing(), 0, 4), path in live) for path, view in views.items()]


def changed(patches, change):
    return [Example(images, change(images), is_live) for images, is_live in patches]


def test_checks_catch_inverted_and_checkered_ridges(patches):
    checkers = np.indices((64, 64)).sum(axis=0).astype(np.uint8) % 2 * 12
    assert checks.ridges_are_kept(changed(patches, lambda x: x // 2)).passed
    assert not checks.ridges_are_kept(changed(patches, lambda x: 255 - x)).passed
    assert checks.is_not_checkered(changed(patches, lambda x: x // 2)).passed
    assert not checks.is_not_checkered(changed(patches, lambda x: x // 2 + checkers)).passed


def test_checks_catch_spoofs_turned_live(patches, detector):
    judge = detector.session(0)
    assert checks.spoofs_stay_spoofs(changed(patches, lambda x: x), judge).passed
    assert not checks.spoofs_stay_spoofs(changed(patches, lambda _: patches[0][0]), judge).passed


def test_checks_catch_a_profile_that_takes_the_source_s_prints(detector):
    (source,) = detector.card.profiles
    wider = [look.model_copy(update={"limit": 2 * look.limit}) for look in source.looks]
    assert not checks.keeps_its_prints(source, [source.model_copy(update={"looks": wider})]).passed
