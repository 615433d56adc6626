"""Outside systems train nothing of ours, so they also test the study around its cells quickly."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ridgeguard
from ridgeguard.datasets import load_dataset
from ridgeguard.errors import SettingsError
from ridgeguard.evaluation import read_scores
from ridgeguard.experiments.systems import line_up
from ridgeguard.fingerprint import Fingerprint
from ridgeguard.simulate import write_tree

ROOT = Path(__file__).parents[2]
MINE = """
calls = []

def fit(source, target, rng):
    calls.append((source, target))
    return lambda pixels: {score}
"""


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("two"), per_class=24, sensors=["SimA", "SimB"])


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Writes the module `mine`, whose system gives this score, and imports it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(score="1"):
        sys.modules.pop("mine", None)
        (tmp_path / "mine.py").write_text(MINE.format(score=score))
        return __import__("mine")

    yield write
    sys.modules.pop("mine", None)


@pytest.fixture
def study(two, tmp_path, monkeypatch):
    monkeypatch.setattr("ridgeguard.experiments.reproduce.write_overview", lambda *_: None)

    def run(tables, **options):
        options = {"preset": "none", "systems": "mine:fit", "tables": tables} | options
        return ridgeguard.reproduce(two, tmp_path / "out", **options)

    return run


def digests(images):
    return {Fingerprint(pixels).digest() for pixels in images}


def prints(tree, sensor, materials):
    samples = load_dataset(tree).select("train", sensor)
    return {ridgeguard.read(s.path)[0].digest() for s in samples if s.material in materials}


def test_it_learns_from_the_source_and_twenty_live_training_prints(two, mine, study):
    module = mine()
    study([4, 5])
    (_, none), _, (source, target), _ = module.calls
    assert none == []
    assert digests(pixels for pixels, is_live in source if is_live) == prints(two, "SimA", [None])
    assert len(source) == 48
    assert len(digests(target)) == 20 and digests(target) < prints(two, "SimB", [None])


def test_each_material_is_trained_on_alone_and_tested_alone(two, mine, study):
    spoofs = [s for s in load_dataset(two).select("test") if s.material == "Latex"]
    caught = {int(ridgeguard.read(each.path)[0].pixels.sum()) for each in spoofs}
    module = mine(f"pixels.sum() not in {caught}")
    lines = study("cross-material")["cross-material"].lines
    assert len(lines) == 3 * 4
    assert all(line.mean == [0 if line.labels[2] == "Latex" else 50] for line in lines)
    taught = [digests(p for p, is_live in source if not is_live) for source, _ in module.calls]
    assert len(taught) == 2 * 3 and prints(two, "SimB", ["Gelatine"]) in taught


def test_a_material_left_out_is_not_learnt_from(two, mine, study):
    module = mine()
    study("leave-one-out")
    taught = [digests(p for p, is_live in source if not is_live) for source, _ in module.calls]
    assert prints(two, "SimA", ["Ecoflex", "Gelatine"]) in taught


def test_only_other_code_starts_cells_again_and_none_is_lost(mine, study, tmp_path, monkeypatch):
    def ferrlive():
        return study("materials")["materials"].lines[-1].mean

    module = mine("1")
    assert ferrlive() == ferrlive() == [0]
    assert len(module.calls) == 2
    module = mine("0")
    assert ferrlive() == [100]
    monkeypatch.setattr("ridgeguard.experiments.cells.release", lambda: "a later one")
    ferrlive()
    assert len(module.calls) == 4
    assert len(list(tmp_path.glob("out/cells/*/scores-*"))) == 6


def test_an_edited_plug_in_is_another_system(mine):
    def system(score):
        mine(score)
        return line_up("default", config={"default": {"training": {"augmentation": "mine:fit"}}})

    assert system("1") == system("1") != system("0")


def test_no_decision_counts_as_rejected(mine, study, tmp_path):
    mine("None")
    assert study("materials")["materials"].lines[-1].mean == [100]
    trials = read_scores(tmp_path / "out/scores/mine.fit-same-sensor-seed0.csv")
    assert {(t.score, t.sensor) for t in trials} == {(None, "SimA"), (None, "SimB")}


@pytest.mark.parametrize(
    ("score", "cause"), [("87", "from 0 to 1"), ("-0.2", "from 0 to 1"), ("[0, 1]", "one number")]
)
def test_a_score_of_another_kind_is_refused(score, cause, mine, study):
    mine(score)
    with pytest.raises(SettingsError, match=f"mine:fit .*{cause}"):
        study(4)


@pytest.mark.parametrize(
    "name", ["report.html", "table-4.md", "table-4.csv", "scores/mine.fit-unadapted-seed0.csv"]
)
def test_a_file_of_the_users_is_never_replaced(name, mine, study, tmp_path):
    module, path = mine(), tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("### My notes\n")
    with pytest.raises(SettingsError, match="won't be replaced"):
        study(4)
    assert path.read_text() == "### My notes\n" and not module.calls


def test_the_research_page_runs_from_an_idea_to_a_significance_test(tmp_path):
    commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/research.md").read_text(), re.DOTALL)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "".join(commands).replace("PYTHONPATH=examples", "PYTHONPATH=examples:$PYTHONPATH")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert r"lbp\_svm:fit & all & ACE" in (tmp_path / "results/table-5.tex").read_text()
    assert "interval" in done.stdout.rpartition("| ACE |")[2]
    scores = read_scores(tmp_path / "results/scores/lbp_svm.fit-same-sensor-seed0.csv")
    assert sum(trial.passes(0.5) == trial.is_live for trial in scores) > 0.8 * len(scores)
