import numpy as np
import pytest
from helpers import STORED, run, write_prints

import ridgeguard
from ridgeguard import Detector
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.model import Model
from ridgeguard.policy.limits import with_offset
from ridgeguard.simulate import render

MODEL = STORED / "format-2.model"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("tuning")
    write_prints(root / "live", "SimB", 60, first_subject=1000)
    write_prints(root / "spoof/Latex", "SimB", 30, "Latex", first_subject=1000)
    return root


def test_a_limit_on_live_prints_holds_on_other_people_and_moves_only_its_sensor(data, tmp_path):
    done = run("tune", MODEL, data, "--max-bpcer", 10, "--out", tmp_path / "m.model")
    assert done.returncode == 0 and "APCER, Latex" in done.stdout and "95% interval" in done.stdout
    before, after = Detector.load(MODEL), Detector.load(tmp_path / "m.model")
    rejected = [not after.check(render("SimB", None, n)) for n in range(1100, 1200)]
    assert 0 < sum(rejected) < 20 and after.id != before.id
    other = render("SimA", None, 1100)
    assert after.check(other).score == pytest.approx(before.check(other).score)
    with pytest.raises(DataError, match="tuned with"):
        ridgeguard.evaluate(after, data)
    (again,) = ridgeguard.tune(tmp_path / "m.model", data, tmp_path / "n.model", max_apcer=10)
    assert again.metrics.apcer <= 10


def test_a_limit_on_spoofs_tightens_a_threshold_that_is_too_low(data, tmp_path):
    model = Detector.load(MODEL).model
    model.with_profiles([p.but(offset=-20) for p in model.card.profiles]).save(
        lax := tmp_path / "lax.model"
    )
    assert ridgeguard.evaluate(lax, data).apcer > 90
    (tuned,) = ridgeguard.tune(lax, data, tmp_path / "m.model", max_apcer=10)
    assert tuned.metrics.apcer <= 10 and tuned.metrics.bpcer < 10


def test_only_a_threshold_under_the_default_raises_the_shifts_for_damage():
    profile = Model.load(STORED / "format-4.model").card.profiles[-1]
    name, scale = profile.cues[0].name, profile.cues[0].scale
    shifts = 0, 1.3 * scale, 10 * scale  # from none, to more than the live prints lie above it
    profile = profile.but(conditions=[profile.conditions[0].but(shifts={name: s}) for s in shifts])
    for offset, rises in ((-2, [0, 1, 2]), (1, [0, 0, 0])):
        after = [each.shifts[name] for each in with_offset(profile, offset).conditions]
        assert np.subtract(after, shifts) / scale == pytest.approx(rises)


def test_too_little_data_says_how_much_is_needed(data, tmp_path):
    with pytest.raises(DataError, match=r"at least 300 live prints.* 60 "):
        ridgeguard.tune(MODEL, data, tmp_path / "m.model", max_bpcer=1)
    with pytest.raises(DataError, match="at least 30 spoofs of each material"):
        ridgeguard.tune(MODEL, data / "live", tmp_path / "m.model", max_apcer=10)


def test_a_threshold_that_passes_most_spoofs_needs_force(tmp_path):
    write_prints(tmp_path / "live", "SimB", 30, "Latex")  # so low that they drag the threshold down
    options = MODEL, tmp_path / "live", tmp_path / "m.model"
    with pytest.raises(DataError, match="--force"):
        ridgeguard.tune(*options, max_bpcer=10)
    assert not options[-1].exists() and ridgeguard.tune(*options, max_bpcer=10, force=True)


@pytest.mark.parametrize("limits", [{}, {"max_bpcer": 5, "max_apcer": 5}, {"max_bpcer": 0}])
def test_one_limit_is_needed(data, tmp_path, limits):
    with pytest.raises(SettingsError):
        ridgeguard.tune(MODEL, data, tmp_path / "m.model", **limits)


def test_an_unknown_sensor_is_refused(tmp_path):
    write_prints(tmp_path / "kiosk", "SimD", 15)
    with pytest.raises(DataError, match="doesn't know kiosk"):
        ridgeguard.tune(MODEL, tmp_path / "kiosk", tmp_path / "m.model", max_bpcer=20)


def test_unrecognised_prints_may_outnumber_each_known_sensor_s(tmp_path):
    letters = "D" * 7 + "A" * 6 + "B" * 6
    prints = [render(f"Sim{letter}", None, 1300 + number) for number, letter in enumerate(letters)]
    outcomes = ridgeguard.tune(MODEL, prints, tmp_path / "m.model", max_bpcer=50)
    assert {each.sensor for each in outcomes} == {"SimA", "SimB"}
