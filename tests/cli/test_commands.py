import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from helpers import json_lines, run
from PIL import Image

from ridgeguard.preprocess.view import View
from ridgeguard.settings import Preprocessing

WITHOUT_EXTRAS = """
import sys
for name in "torch timm onnx matplotlib jinja2 fastapi uvicorn ray".split():
    sys.modules[name] = None
from ridgeguard.cli import main
main()
"""


def run_without_extras(*arguments):
    command = [sys.executable, "-c", WITHOUT_EXTRAS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_check_exit_codes(model, live, spoofs, tmp_path):
    assert run("check", model, live[0]).returncode == 0
    assert run("check", model, live[0], spoofs[0]).returncode == 1
    assert run("check", model, tmp_path).returncode == 2
    missing = run("check", tmp_path / "none.model", live[0])
    assert (missing.returncode, missing.stdout) == (2, "")
    assert missing.stderr.startswith("error: there is no model file")


def test_check_goes_on_after_a_bad_file(model, detector, live, spoofs, tmp_path):
    (tmp_path / "cut.png").write_bytes(live[0].read_bytes()[:500])
    paths = [spoofs[0], tmp_path / "cut.png", tmp_path / "missing.png", live[0]]
    done = run("check", model, *paths, "--json")
    assert done.returncode == 2
    assert json_lines(done.stdout) == [result.to_dict() for result in detector.check_many(paths)]
    assert [each["verdict"] for each in json_lines(done.stdout)] == [
        *("spoof", "error", "error", "live")
    ]


def test_a_file_name_cannot_forge_a_line(model, spoofs, tmp_path):
    (tmp_path / "a\nlive 0.999 b.png").write_bytes(spoofs[0].read_bytes())
    (line,) = run("check", model, tmp_path).stdout.splitlines()
    assert line.startswith("spoof")


def test_raw_images_and_explanations(model, detector, live, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "print.raw").write_bytes(Image.open(live[0]).tobytes())
    options = "--raw-size", "224x256", "--explain", tmp_path / "why", "--json"
    results = json_lines(run("check", model, tmp_path, *options).stdout)
    assert [each["score"] for each in results] == [detector.check(live[0]).score] * 2
    pictures = [Image.open(path) for path in (tmp_path / "why").iterdir()]
    assert len(pictures) == 2 and pictures[0].width > 2 * pictures[0].height


def test_evaluate_agrees_with_its_saved_scores(model, tree, tmp_path):
    scores = tmp_path / "scores.csv"
    options = "--sensor", "sima", "--json", "--save-scores", scores
    direct = json.loads(run("evaluate", model, tree, *options).stdout)
    saved = json.loads(run("evaluate", "--scores", scores, "--json").stdout)
    assert direct["ace"] < 25 and "WoodGlue" in direct["apcer_by_material"]
    assert saved == {key: direct[key] for key in saved}
    assert "APCER, WoodGlue" in run("evaluate", "--scores", scores).stdout


def test_evaluate_refuses_training_prints_in_another_container(model, tree, tmp_path):
    (tmp_path / "live").mkdir()
    Image.open(next((tree / "Training/SimA/Live").iterdir())).save(tmp_path / "live/new.bmp")
    done = run("evaluate", model, tmp_path)
    assert done.returncode == 2 and "trained or adapted on" in done.stderr


def test_inspect(adapted, tree, live):
    card = json.loads(run("inspect", adapted, "--json").stdout)
    assert [profile["name"] for profile in card["profiles"]] == ["SimA", "SimB", "SimC"]
    assert "APCER is unmeasured on SimB, SimC" in run("inspect", adapted).stdout
    assert (
        json.loads(run("inspect", tree, "--json").stdout)["sensors"]["SimA"]["test"]["live"] == 24
    )
    assert "Latex 8" in run("inspect", tree).stdout
    (image,) = json_lines(run("inspect", live[0], "--json").stdout)
    assert (image["width"], image["height"], image["ppi"]) == (224, 256, None)


def test_an_export_gives_the_detector_s_score(adapted, detector, live, tmp_path):
    out = tmp_path / "net.onnx"
    assert run("export", adapted, "--out", out, "--sensor", "SimA").returncode == 0
    sidecar = json.loads((tmp_path / "net.onnx.json").read_text())
    (profile,), (judged,) = sidecar["profiles"], detector.judge_all(live[0])
    view = View(np.asarray(Image.open(live[0])), profile["ppi"])
    images = view.inputs(Preprocessing(**sidecar["preprocessing"]), 0, judged.reading.patches)
    logits, _ = onnxruntime.InferenceSession(out).run(None, {"images": images})
    score = 1 / (1 + np.exp(profile["threshold"] - logits.mean()))
    assert score == pytest.approx(judged.result.score, abs=1e-5)


def test_the_base_install_checks_evaluates_and_calibrates(model, tree, targets, tmp_path, live):
    out = tmp_path / "m.model"
    for arguments in (
        ("check", model, live[0]),
        ("evaluate", model, tree, "--sensor", "SimA"),
        ("adapt", model, "--target", targets["SimB"], "--method", "calibrate", "--out", out),
    ):
        done = run_without_extras(*arguments)
        assert done.returncode == 0, done.stderr


def test_a_missing_extra_says_what_to_install(model, tree, targets, tmp_path):
    out = tmp_path / "out"
    for extra, arguments in (
        ("train", ("train", tree, "--out", out)),
        ("train", ("adapt", model, "--target", targets["SimB"], "--out", out)),
        ("train", ("demo", out)),
        ("train", ("reproduce", tree, "--out", out)),
        ("report", ("evaluate", model, tree, "--report", out)),
        ("serve", ("serve", model)),
        ("ray", ("check", model, tree, "--ray", "local")),
    ):
        done = run_without_extras(*arguments)
        assert done.returncode == 2 and f'pip install ".[{extra}]"' in done.stderr
    assert not out.exists()
