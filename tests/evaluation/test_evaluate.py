import json
import shutil

import pytest
from helpers import run
from PIL import Image

import ridgeguard
from ridgeguard.errors import DataError, SettingsError

SCORES = "label,score,sensor\nlive,0.9,Door\nspoof,0.6,door\nlive,0.2,Gate\nspoof,nan,Gate\n"


@pytest.fixture
def scores(tmp_path):
    (tmp_path / "theirs.csv").write_text(SCORES)
    return tmp_path / "theirs.csv"


def test_the_model_sensors_and_codes_survive_the_score_file(stored, small_tree, tmp_path):
    direct = ridgeguard.evaluate(stored, small_tree, save_scores=tmp_path / "s.csv")
    assert direct.model == ridgeguard.Detector.load(stored).id
    assert direct.codes["unknown_sensor"] >= 16 and list(direct.by_sensor) == ["SimA", "SimC"]
    saved = json.loads(run("evaluate", "--scores", tmp_path / "s.csv", "--json").stdout)
    assert saved == direct.model_dump(mode="json", exclude={"undecided", "unreadable", "notices"})


def test_that_most_prints_got_no_decision_comes_first(stored, small_tree):
    text = run("evaluate", stored, small_tree, "--sensor", "SimC").stdout
    assert text.startswith("No decision for 16 of 16 prints.")
    assert text.index("unknown_sensor") < text.index("never met a real spoof") < text.index("ACE")


def test_a_score_file_is_judged_by_sensor(scores):
    assert list(ridgeguard.evaluate_scores(scores).by_sensor) == ["Door", "Gate"]
    gate = ridgeguard.evaluate_scores(scores, sensor="gate")
    assert (gate.bpcer, gate.codes, gate.model) == (100, {"no_score": 1}, None)
    with pytest.raises(DataError, match="they name Door, Gate"):
        ridgeguard.evaluate_scores(scores, sensor="Lift")
    text = run("evaluate", "--scores", scores, "--tries", 3).stdout
    assert "100.0% (1 of 1; 20.7 to 100.0)" in text and "one of 3 tries" in text


@pytest.mark.parametrize("option", ["save_scores", "report", "save_charts"])
def test_no_output_replaces_a_file_of_the_users(stored, small_tree, scores, tmp_path, option):
    model = shutil.copy(stored, tmp_path / "model")
    listed = shutil.copy(next(small_tree.rglob("Testing/SimA/Live/*")), tmp_path / "print")
    (manifest := tmp_path / "manifest").write_text("path,label\nprint,live\n")
    (page := tmp_path / "notes.html").write_text("<!doctype html>")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for output in (model, listed, manifest, scores, page, tmp_path):
        with pytest.raises(SettingsError):
            ridgeguard.evaluate(model, manifest, **{option: output})
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_outputs_replace_their_own_kind_but_never_the_input(scores, tmp_path):
    names = {"save_scores": "s.csv", "report": "r.html", "save_charts": "charts"}
    for sensor in (None, "Gate"):
        outputs = {option: tmp_path / name for option, name in names.items()}
        ridgeguard.evaluate_scores(scores, sensor=sensor, **outputs)
    assert sorted(chart.name for chart in (tmp_path / "charts").iterdir()) == [
        *("01-scores-gate.pdf", "01-scores-gate.svg")
    ]
    with pytest.raises(SettingsError, match="also an input"):
        ridgeguard.evaluate_scores(tmp_path / "s.csv", save_scores=tmp_path / "s.csv")
    with pytest.raises(SettingsError, match=r"no \.pdf file"):
        ridgeguard.evaluate_scores(scores, report=tmp_path / "r.pdf")


def test_an_oversized_file_has_the_code_that_check_gives_it(stored, small_tree, tmp_path):
    tree = shutil.copytree(small_tree, tmp_path / "tree")
    Image.new("L", (4000, 4000)).save(large := tree / "Testing/SimA/Live/999_0_0.png")
    code = ridgeguard.Detector.load(stored).check(large).code
    assert code == "too_large" and ridgeguard.evaluate(stored, tree).codes[code] == 1
