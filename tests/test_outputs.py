import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import run
from matplotlib.figure import Figure
from PIL import Image

import ridgeguard
from ridgeguard.errors import SettingsError
from ridgeguard.evaluation import Trial, write_scores
from ridgeguard.evaluation.scores import SCORES
from ridgeguard.outputs import CHART, MARK, MODEL, REPORT, Kind, folder_of, guard
from ridgeguard.report import write_scores_report

STORED = Path(__file__).parent / "stored/format-1.model"
TRIALS = [Trial("a", True, None, 0.9, "1"), Trial("b", False, "Latex", 0.1, "2")]
VECTORS = Kind("a folder of vectors", (), folder_of(r"\d+\.pgm"), is_folder=True)
WRITERS = {
    MODEL: lambda path: shutil.copy(STORED, path),
    SCORES: lambda path: write_scores(path, TRIALS),
    REPORT: lambda path: write_scores_report(path, "scores", TRIALS, 0.5),
    CHART: lambda path: Figure().savefig(path, format="pdf", metadata={"Creator": MARK}),
}


def refused(cause, *outputs, inputs=()):
    with pytest.raises(SettingsError, match=cause), guard(*outputs, inputs=inputs):
        pass


@pytest.mark.parametrize("earlier", WRITERS, ids=lambda kind: kind.name)
def test_only_an_output_of_the_same_kind_is_replaced(earlier, tmp_path):
    WRITERS[earlier](path := tmp_path / "out")
    with guard((path, earlier), (None, MODEL)):
        pass
    for kind in WRITERS.keys() - {earlier}:
        refused("won't be replaced", (path, kind))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (MODEL, "weights of another program"),
        (SCORES, "claimed_id,test_label,is_bonafide,attack_type,score,my notes\r\n"),
        (SCORES, "path,label,score\r\n"),
        (REPORT, f"<!doctype html><p>My notes on a report. {MARK}"),
        (CHART, f"<?xml?><svg><text>{MARK}</text></svg>"),
    ],
)
def test_a_file_that_resembles_ours_is_safe(kind, content, tmp_path):
    (path := tmp_path / f"mine{kind.suffixes[0]}").write_text(content, newline="")
    refused("won't be replaced", (path, kind))


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    shutil.copy(STORED, model := tmp_path / "a.model")
    os.link(model, tmp_path / "hard.model")
    (tmp_path / "soft.model").symlink_to(model)
    for name in ("a.model", "hard.model", "soft.model", f"../{tmp_path.name}/a.model"):
        refused("also an input", (tmp_path / name, MODEL), inputs=[None, model])


def test_a_folder_is_replaced_only_if_it_holds_nothing_else(tmp_path):
    Image.new("L", (8, 8)).save(vector := tmp_path / "1.pgm")
    with guard((tmp_path, VECTORS)):
        pass
    refused("also an input", (tmp_path, VECTORS), inputs=[vector])
    refused("is a folder", (tmp_path, MODEL))
    (tmp_path / "notes.txt").touch()
    refused("won't be replaced", (tmp_path, VECTORS))


def test_one_name_is_for_one_output_of_one_run(tmp_path):
    path = tmp_path / "new/folder/out"
    refused("can't hold both", (path, SCORES), (tmp_path / "new/../new/folder/out", REPORT))
    with guard((path, SCORES)):
        refused("another run", (path, SCORES))
        refused("another run", (path, SCORES))
    assert not any(tmp_path.iterdir()), "neither a lock nor an empty folder stays"


def test_a_name_must_not_promise_another_format(tmp_path):
    refused(r"no \.pdf file: end its name in \.html", (tmp_path / "r.PDF", REPORT))
    refused("can't write", (STORED / "r.html", REPORT))
    with guard((tmp_path / "v1.2", MODEL), (tmp_path / "scores.txt", SCORES)):
        pass


def test_an_option_given_twice_is_an_error():
    done = run("evaluate", "--scores", "a", "--scores=b")
    assert done.returncode == 2
    assert "--scores takes one value" in done.stderr


def test_the_release_changes_with_the_code(tmp_path):
    def release():
        command = [sys.executable, "-c", "import ridgeguard.version as v; print(v.release())"]
        return subprocess.check_output(command, cwd=tmp_path)

    original = release()
    shutil.copytree(Path(ridgeguard.__file__).parent, tmp_path / "ridgeguard")
    assert release() == original
    with (tmp_path / "ridgeguard/formats/reader.py").open("a") as file:
        file.write("LIMIT = 1\n")
    assert release() != original
