import json
import subprocess
import sys
from dataclasses import replace

import pytest
from helpers import run

import ridgeguard
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.evaluation import Trial, write_scores
from ridgeguard.evaluation.comparison import compare_trials

RIGHT = [
    Trial(
        f"/data/{material}/{who}_{take}.png", not material, material, 0.1 if material else 0.9, who
    )
    for material in (None, "Latex")
    for who in "abcdefghijklmnopqrst"
    for take in range(5)
]


def wrong_on(spoofs):
    return [replace(t, score=0.8) if t.material and spoofs(t) else t for t in RIGHT]


def test_errors_on_every_cast_are_a_difference_and_as_many_on_a_few_are_not():
    spread = compare_trials(RIGHT, wrong_on(lambda trial: trial.label[-5] in "01"))
    bunched = compare_trials(RIGHT, wrong_on(lambda trial: trial.subject in "abc"))
    assert (spread.ace_difference, spread.ferrfake_difference) == (20, 40)
    assert bunched.ace_difference_interval[0] < 0 < spread.ace_difference_interval[0]
    assert bunched.ace_difference == bunched.b.ace - bunched.a.ace == 7.5


def test_pairing_shows_a_difference_that_the_two_intervals_hide():
    a = wrong_on(lambda trial: trial.label[-5] < "1234"[ord(trial.subject) % 4] < "4")
    b = [replace(t, score=0.8) if t.label[-5] == "4" else t for t in a]
    found = compare_trials(a, b)
    assert found.a.intervals["ace"][1] > found.b.intervals["ace"][0]
    assert found.ace_difference_interval[0] > 0


def test_no_change_is_no_proof_of_no_difference():
    same = compare_trials(RIGHT, RIGHT)
    low, high = same.ace_difference_interval
    assert (same.ace_difference, same.changed) == (0, []) and low < 0 < high


def test_files_pair_up_in_any_order_from_any_machine_at_their_own_thresholds(tmp_path):
    theirs = [
        Trial(
            t.label.replace("/data", "D:\\sets").replace("/", "\\"),
            t.is_live,
            t.material,
            100 * t.score,
        )
        for t in reversed(wrong_on(lambda trial: trial.label.endswith("t_4.png")))
    ]
    theirs[-1] = replace(theirs[-1], score=None)
    write_scores(tmp_path / "a.csv", RIGHT)
    write_scores(tmp_path / "b.csv", theirs)
    arguments = "compare", tmp_path / "a.csv", tmp_path / "b.csv", "--threshold-b", 50
    found = json.loads(run(*arguments, "--json").stdout)
    assert found["ace_difference"] == 1 and found["b"]["rates"]["apcer"]["subjects"] == 20
    assert [(c["path"], c["verdict_a"], c["verdict_b"]) for c in found["changed"]] == [
        ("/data/Latex/t_4.png", "spoof", "live"),
        ("/data/None/a_0.png", "live", "undecided"),
    ]
    assert "may be chance" in (text := run(*arguments).stdout) and "t_4.png" in text


def test_bare_names_pair_by_their_material():
    bare = [replace(trial, label=trial.label.rpartition("/")[2]) for trial in RIGHT]
    assert compare_trials(bare, bare[::-1]).changed == []


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (RIGHT[1:], "only A has /data/None/a_0.png"),
        ([*RIGHT, RIGHT[0]], "several rows"),
        ([replace(trial, label="") for trial in RIGHT], "must name its print"),
        ([replace(RIGHT[0], is_live=False), *RIGHT[1:]], "labelled live in one"),
    ],
)
def test_prints_that_dont_pair_are_refused(other, cause):
    with pytest.raises(DataError, match=cause):
        compare_trials(RIGHT, other)


def test_two_models_agree_with_their_score_files_and_need_no_torch(stored, small_tree, tmp_path):
    models, files = (stored.with_name("format-1.model"), stored), ("a.csv", "b.csv")
    for model, file in zip(models, files, strict=True):
        ridgeguard.evaluate(model, small_tree, save_scores=tmp_path / file)
    code = "import sys; sys.modules.update(torch=None, matplotlib=None); import ridgeguard.__main__"
    command = [sys.executable, "-c", code, "compare", *models, small_tree, "--json"]
    direct = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    saved = ridgeguard.compare(*(tmp_path / file for file in files))
    assert direct == saved.model_dump(mode="json") | {"notices": direct["notices"]}
    assert direct["a"]["model"] != direct["b"]["model"] and len(direct["notices"]) == 2
    assert saved.ace_difference == pytest.approx(saved.b.ace - saved.a.ace)
    with pytest.raises(SettingsError, match="give it labelled prints"):
        ridgeguard.compare(*models)
