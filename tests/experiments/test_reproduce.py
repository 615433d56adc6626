import csv
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from subprocess import PIPE

import pytest
from helpers import COMMAND, kill_when, run

from ridgeguard.errors import DataError
from ridgeguard.evaluation import Trial, write_scores
from ridgeguard.experiments.designs import entries
from ridgeguard.experiments.published import published_rows
from ridgeguard.experiments.reproduce import Reproduction
from ridgeguard.experiments.results import Line, Table, fill
from ridgeguard.experiments.systems import line_up
from ridgeguard.settings import make_settings
from ridgeguard.simulate import SENSORS, write_tree

LIVDET_2015 = ["CrossMatch", "Digital_Persona", "GreenBit", "Hi_Scan"]
TINY = """
[paper.preprocessing]
side = 64
[paper.network]
stages = 1
patch_size = 4
pretrained = false
[paper.gan]
crop = 64
"""


def table(path):
    with path.open(newline="") as text:
        return list(csv.DictReader(text))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "tiny.toml"
    config.write_text(TINY)
    return "--preset", "paper", "--budget", "smoke", "--config", config


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("four"), per_class=12)


@pytest.fixture(scope="module")
def killed_and_resumed(four, options, tmp_path_factory):
    """The folder, what the second run printed, and when the first wrote its models."""
    data = shutil.copytree(
        four, tmp_path_factory.mktemp("two") / "data", ignore=shutil.ignore_patterns("Sim[CD]")
    )
    out = data.with_name("out")
    command = "reproduce", data, "--out", out, *options, "--tables", "4,5,materials"
    kill_when(lambda: list(out.glob("cells/*/scores-*")), *command)
    kept = {path: path.stat().st_mtime_ns for path in out.glob("cells/*/cell.model")}
    done = run(*command)
    assert done.returncode == 0, done.stderr
    return out, done.stdout, kept


def test_a_killed_run_goes_on(killed_and_resumed):
    out, printed, kept = killed_and_resumed
    assert "2 models to train and 2 to adapt" in printed
    assert kept and all(path.stat().st_mtime_ns == time for path, time in kept.items())
    assert [bool(table(out / "table-5.csv")[0][sensor]) for sensor in SENSORS[:2]] == [False, True]
    assert "published" not in printed
    assert r"\begin{tabular}" in (out / "table-materials.tex").read_text()
    assert "Simulated prints" in (out / "report.html").read_text()


def test_the_same_model_on_ray(killed_and_resumed, four, options, tmp_path):
    data = shutil.copytree(four, tmp_path / "data", ignore=shutil.ignore_patterns("Sim[BCD]"))
    on_ray = "--tables", "materials", "--ray", "local"
    assert run("reproduce", data, "--out", tmp_path, *options, *on_ray).returncode == 0
    (path,) = tmp_path.glob("cells/*/*.model")
    assert path.read_bytes() == (killed_and_resumed[0] / path.relative_to(tmp_path)).read_bytes()


def test_a_cross_sensor_mean_leaves_out_the_sensor_in_training(four, tmp_path):
    study = plan(four, tmp_path)
    rows = study._plan["4"]
    for _, sensor, (cell,) in entries({"4": rows}):
        is_right = sensor in (cell.source, "SimA")
        trials = [Trial("live", True, None, 1), Trial("spoof", False, "Latex", 1 - is_right)]
        write_scores(study._study.scores_file(cell, sensor), trials)
    means = [line.mean[0] for line in fill("4", rows, study._study).lines if "ACE" in line.labels]
    assert means == pytest.approx([50, 100 / 3, 100 / 3, 100 / 3, 37.5])


def plan(data, out, preset="paper", **options):
    return Reproduction(data, out, line_up(preset, **options))


def test_tables_share_their_models(four, tmp_path):
    trained, adapted = plan(four, tmp_path, seeds=[0, 1])._waves()
    assert len(trained) == 2 * 4 * (4 + 3 + 3)  # Table 3's rows, each material out and each alone
    assert len(adapted) == 2 * 4 * 2  # Table 5 is one of Table 6's losses


def test_table_6_has_each_loss(four, tmp_path):
    rows = plan(four, tmp_path)._plan["6"]["paper"][:3]
    cells = {row.labels[1]: row.cells["SimB"][0] for row in rows}
    assert {name: cell.base and cell.settings.gan.loss for name, cell in cells.items()} == {
        "No-GAN": None,
        "GAN": "log",
        "LSGAN": "least-squares",
    }


def test_patch_sizes_and_gans_are_only_the_papers(four, tmp_path):
    tables = plan(four, tmp_path, "default")._plan
    assert "6" not in tables
    assert {row.labels[0] for row in tables["3"]["default"]} == {
        *("none", "simple", "cutmix", "texture")
    }


@pytest.mark.parametrize("has_gpu", [False, True])
def test_the_budget_goes_by_the_machine_unless_given(has_gpu, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: has_gpu)
    chosen, full = line_up("paper"), line_up("paper", budget="full")
    assert chosen.systems["paper"][0].settings == make_settings("paper", on_cpu=not has_gpu)
    assert ("there is no GPU" in chosen.notes) is not has_gpu
    assert full.systems["paper"][0].settings == make_settings("paper")


def test_ctrl_c_as_the_workers_start_is_quiet(four, options, tmp_path):
    command = [*COMMAND, "reproduce", four, "--out", tmp_path, *options, "--tables", "4"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, process_group=0) as process:
        assert any(line.startswith("Expect") for line in process.stdout)
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


def test_an_image_in_both_splits_stops_the_run(four, tmp_path):
    data = shutil.copytree(four, tmp_path / "data")
    shutil.copy(next((data / "Training/SimC/Live").iterdir()), data / "Testing/SimC/Live/9_9.png")
    with pytest.raises(DataError, match="in both splits"):
        plan(data, tmp_path / "out")


def test_published_figures_are_only_for_livdet_2015():
    assert not list(published_rows("4", ["Biometrika_2011", "Hi_Scan"]))
    assert not list(published_rows("4", ["Biometrika", "CrossMatch", "Italdata", "Swipe"]))
    assert dict(published_rows("5", LIVDET_2015))["GreenBit", "Acc"]["Hi_Scan"] == 91.2


@pytest.mark.parametrize(("name", "accuracy", "ace"), [("4", 67.81, 31.29), ("5", 79.31, 20.54)])
def test_published_means_leave_out_the_diagonal(name, accuracy, ace):
    study = type("Study", (), {"training": dict.fromkeys(LIVDET_2015), "out": Path()})
    means = [line.mean[0] for line in fill(name, {}, study).lines[-2:]]
    assert means == pytest.approx([accuracy, ace], abs=0.01)


def test_names_stay_text_in_every_format():
    name = "=a_b|c&d"
    written = Table("T", ("On",), [name], [Line((name,), {name: [1, 3]}, [1, 3])])
    assert f"'{name},2.00,1.41" in written.csv()
    assert r"| =a_b\|c\&d | 2.00 ± 1.41 |" in written.markdown()
    assert r"=a\_b$|$c\&d & 2.00 $\pm$ 1.41" in written.latex()
