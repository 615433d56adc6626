import csv
import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from helpers import STORED, json_lines, run, write_prints
from PIL import Image

from ridgeguard import Detector, read

WITHOUT_EXTRAS = """
import sys
for name in "torch timm cv2 matplotlib jinja2 fastapi uvicorn ray".split():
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
    assert "never met a real spoof" in run("inspect", adapted).stdout
    assert (
        json.loads(run("inspect", tree, "--json").stdout)["sensors"]["SimA"]["test"]["live"] == 24
    )
    assert "Latex 8" in run("inspect", tree).stdout
    (image,) = json_lines(run("inspect", live[0], "--json").stdout)
    assert (image["width"], image["height"], image["ppi"]) == (224, 256, None)


ONLY_THE_RUNTIME = """
import json, os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
names = session.get_modelmeta().custom_metadata_map
for pixels in numpy.load(sys.argv[2]).values():
    verdict, score, code, sensor = session.run(None, {"pixels": pixels})
    named = [[*json.loads(names[k]), None][at] for k, at in (("codes", code), ("sensors", sensor))]
    print(json.dumps([int(verdict), float(score), *named]))
"""


@pytest.mark.parametrize("name", ["format-2", "format-1-paper"])
def test_an_export_alone_gives_the_detector_s_verdicts(name, tmp_path):
    model, out = STORED / f"{name}.model", tmp_path / "m.onnx"
    assert [run("export", model, "--out", out).returncode for _ in range(2)] == [0, 0]
    prints = [read(path)[0].pixels for path in sorted((STORED / "prints").iterdir())]
    odd = [
        np.zeros(shape, np.uint8) for shape in ((0, 0), (1, 1), (1, 900), (300, 300), (5000, 5000))
    ]
    np.savez(tmp_path / "prints.npz", *prints, *odd)
    command = [sys.executable, "-c", ONLY_THE_RUNTIME, out, tmp_path / "prints.npz"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    given = json_lines(done.stdout)
    for (verdict, score, *names), result in zip(
        given, Detector.load(model).check_many(prints), strict=False
    ):
        assert [("spoof", "live", "undecided")[verdict], *names] == [
            result.verdict,
            result.code,
            result.sensor,
        ]
        assert np.isnan(score) if result.code else score == pytest.approx(result.score, abs=1e-6)
    assert [each[0] for each in given[len(prints) :]] == [-1] * len(odd)
    vectors = csv.DictReader((tmp_path / "m.onnx.vectors/expected.csv").read_text().splitlines())
    assert {row["verdict"] for row in vectors} == {"1", "0", "-1"}


def test_an_export_is_valid_onnx_with_standard_operators(tmp_path):
    run("export", STORED / "format-2.model", "--out", tmp_path / "m.onnx")
    onnx.checker.check_model(graph := onnx.load(tmp_path / "m.onnx"))
    assert [each.domain for each in graph.opset_import] == [""]
    assert [each.name for each in graph.graph.input] == ["pixels"]


def test_no_command_replaces_its_model_or_a_print(model, targets, live, tmp_path):
    mine = tmp_path / "mine.model"
    mine.write_bytes(live[0].read_bytes())
    for out in (model, mine):
        before = out.read_bytes()
        for arguments in (
            ("export", model),
            ("tune", model, targets["SimB"], "--max-bpcer", 20),
            ("adapt", model, "--target", targets["SimB"], "--method", "calibrate"),
        ):
            assert run(*arguments, "--out", out).returncode == 2
        assert out.read_bytes() == before


def test_the_base_install_checks_evaluates_and_calibrates(model, tree, targets, tmp_path, live):
    write_prints(tmp_path / "more", "SimA", 20)
    out = tmp_path / "m.model"
    for arguments in (
        ("check", model, live[0]),
        ("evaluate", model, tree, "--sensor", "SimA"),
        ("adapt", model, "--target", targets["SimB"], "--method", "calibrate", "--out", out),
        ("tune", model, tmp_path / "more", "--max-bpcer", 20, "--out", tmp_path / "tuned.model"),
        ("export", STORED / "format-1.model", "--out", tmp_path / "m.onnx"),
        ("check", model, live[0], "--explain", tmp_path / "why"),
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
