import numpy as np
import pytest
from helpers import QUICK, run, write_prints
from PIL import Image

import ridgeguard
from ridgeguard.errors import AdaptationError, DataError
from ridgeguard.making import checks
from ridgeguard.making.sequence import hold_out, surveyed
from ridgeguard.settings import make_settings
from ridgeguard.simulate import render


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A sensor with bright ridges and no spoofs, beside one with three."""
    root = tmp_path_factory.mktemp("site")
    for path in write_prints(root / "data/door/live", "SimB", 20):
        Image.fromarray(255 - np.asarray(Image.open(path))).save(path)
    write_prints(root / "data/kiosk/live", "SimA", 20)
    write_prints(root / "data/kiosk/spoof", "SimA", 3, "Latex")
    ridgeguard.train(root / "data", root / "site.model", epochs=8)
    return root / "site.model"


@pytest.mark.parametrize(("sensor", "as_taken"), [("SimB", np.invert), ("SimA", np.asarray)])
def test_live_prints_alone_stop_spoofs_whatever_the_polarity(site, sensor, as_taken):
    detector = ridgeguard.Detector.load(site)
    live, spoofs = (
        sum(bool(detector.check(as_taken(render(sensor, kind, n)))) for n in range(800, 820))
        for kind in (None, "Latex")
    )
    assert live >= 16 and spoofs <= 2


def test_the_card_says_what_each_sensor_has_met(site):
    door, kiosk = ridgeguard.Detector.load(site).card.profiles
    assert (door.bright_ridges, kiosk.bright_ridges) == (True, False)
    assert door.validation.spoofs_accepted is None and kiosk.validation.spoofs_accepted.total == 3
    shown = run("inspect", site).stdout
    assert "door has never met a real spoof" in shown and "of 3 (95% interval" in shown


def test_a_threshold_at_the_floor_fails_its_check(detector, tree):
    profile = detector.card.profiles[0]
    samples = ridgeguard.datasets.load_dataset(tree).select("test", "SimA")
    for offset, passes in ((0, True), (-50, False)):
        alone = ridgeguard.Detector(detector.model.with_profiles([profile.but(offset=offset)]))
        rate = checks.made_spoofs_passing(alone, profile, samples, "dotted")
        assert checks.spoofs_pass("", rate.count, rate.total).passed is passes


def test_a_model_that_passes_a_family_of_made_spoofs_is_not_written(tmp_path):
    write_prints(tmp_path / "door/live", "SimA", 10)
    unchanged = "ridgeguard.synthetic.augment:_same"
    config = {"training": QUICK["training"] | {"spoof_families": [unchanged]}}
    with pytest.raises(AdaptationError, match=r"made .* spoofs pass \(36 of 36"):
        ridgeguard.train(tmp_path / "door", tmp_path / "m.model", config=config)
    assert not (tmp_path / "m.model").exists()


def test_swapped_labels_are_refused(tmp_path):
    write_prints(tmp_path / "data/live", "SimA", 12, "Latex")
    write_prints(tmp_path / "data/spoof", "SimA", 12)
    with pytest.raises(DataError, match=r"swapped|look like spoofs"):
        ridgeguard.train(tmp_path / "data", tmp_path / "m.model")


@pytest.mark.parametrize("count", [2, 8, 20])
def test_plain_casts_among_live_prints_are_named(count, tmp_path, caplog):
    write_prints(tmp_path / "door/live", "SimB", 20 - count)
    casts = write_prints(tmp_path / "door/live", "SimB", count, "Ecoflex", 600)
    groups = [ridgeguard.datasets.load_target(tmp_path / "door").samples]
    if count > 2:
        with pytest.raises(DataError, match=f"(?s)look like spoofs.*{casts[-1].name}"):
            surveyed(groups, make_settings(), None, screened=True)
    else:
        ((_, kept),) = surveyed(groups, make_settings(), None, screened=True)
        assert len(kept) == 18 and all(each.name in caplog.text for each in casts)


def test_one_finger_is_refused_whatever_its_files_are_called(tmp_path):
    takes = [(render("SimA", None, 5, 0, take), "live") for take in range(6)]
    with pytest.raises(DataError, match="capture about 20 different fingers"):
        ridgeguard.train(takes, tmp_path / "m.model")


def test_names_that_state_one_finger_are_believed(tmp_path):
    for take, path in enumerate(write_prints(tmp_path / "door/live", "SimA", 6)):
        path.rename(path.with_name(f"007_3_{take}.png"))
    with pytest.raises(DataError, match="one or two fingers"):
        ridgeguard.train(tmp_path / "door", tmp_path / "m.model")


def test_held_out_prints_share_no_finger_with_the_rest(tree):
    samples = ridgeguard.datasets.load_dataset(tree).select("train", "SimA")
    held = hold_out([(None, samples)], make_settings())
    fingers = [{s.path.stem[:-2] for s in samples if (s in held) is side} for side in (True, False)]
    assert all(fingers) and fingers[0].isdisjoint(fingers[1])


def test_the_wide_condition_for_unknown_damage_admits_no_stranger(detector):
    captured, *_, other = detector.card.profiles[0].conditions
    draws = np.random.default_rng(0).standard_normal((500, len(captured.mean)))
    draws *= 1.3 * captured.limit / np.linalg.norm(draws, axis=1, keepdims=True)
    strangers = captured.mean + draws @ np.linalg.inv(captured.whitening)
    distances = np.linalg.norm((strangers - other.mean) @ other.whitening, axis=1) / other.limit
    assert other.name == "other damage" and distances.min() > 1
