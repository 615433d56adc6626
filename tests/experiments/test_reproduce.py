import csv
import shutil
from pathlib import Path

import pytest
from helpers import kill_when, run

from ridgeguard.errors import DataError
from ridgeguard.experiments.published import published_rows
from ridgeguard.experiments.reproduce import Reproduction
from ridgeguard.experiments.results import Line, Table, fill
from ridgeguard.simulate import SENSORS, write_tree

LIVDET_2015 = ["CrossMatch", "Digital_Persona", "GreenBit", "Hi_Scan"]
TINY = """
[default.network]
stages = 1
[default.training]
least_epoch_size = 32
"""


def table(path):
    with path.open(newline="") as text:
        return list(csv.DictReader(text))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "tiny.toml"
    config.write_text(TINY)
    return "--preset", "default", "--budget", "smoke", "--config", config


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("four"), per_class=6)


def test_four_sensors_with_a_kill_on_the_way(four, options, tmp_path):
    command = "reproduce", four, "--out", tmp_path, *options, "--tables", "4,5,materials"
    kill_when(lambda: len(list(tmp_path.glob("cells/*/scores-*"))) >= 4, *command)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cells/*/cell.model")}
    done = run(*command)
    assert done.returncode == 0, done.stderr
    assert "4 models to train and 4 to adapt" in done.stdout
    assert kept and all(path.stat().st_mtime_ns == time for path, time in kept.items())

    rows = [row for row in table(tmp_path / "table-4.csv") if row["Rate"] == "Acc"]
    for row, source in zip(rows, SENSORS, strict=False):
        others = [float(row[sensor]) for sensor in SENSORS if sensor != source]
        assert row[source] and float(row["Mean"]) == pytest.approx(sum(others) / 3, abs=0.02)
    assert [bool(table(tmp_path / "table-5.csv")[0][s]) for s in SENSORS] == [0, 1, 1, 1]
    assert "published" not in done.stdout
    assert r"\begin{tabular}" in (tmp_path / "table-materials.tex").read_text()
    assert "Simulated prints" in (tmp_path / "report.html").read_text()


def test_the_other_tables_and_the_same_models_on_ray(options, tmp_path):
    data = write_tree(tmp_path / "data", per_class=6, sensors=["SimA", "SimB"])
    for folder in (
        "Training/SimA/Fake/Latex",
        "Training/SimB/Fake/Latex",
        "Training/SimB/Fake/Ecoflex",
    ):
        shutil.rmtree(data / folder)
    here, there = tmp_path / "here", tmp_path / "there"
    done = run("reproduce", data, "--out", here, *options, "--tables", "6,leave-one-out")
    assert done.returncode == 0, done.stderr
    assert [row["GAN"] for row in table(here / "table-6.csv")][:3] == ["No-GAN", "GAN", "LSGAN"]
    assert [row["Material"] for row in table(here / "table-leave-one-out.csv")][::2] == [
        *("Ecoflex", "Gelatine")
    ]
    on_ray = "--tables", "leave-one-out", "--ray", "local"
    assert run("reproduce", data, "--out", there, *options, *on_ray).returncode == 0
    files = [path.relative_to(there) for path in there.glob("cells/*/*")]
    assert len(files) == 4
    assert all((here / file).read_bytes() == (there / file).read_bytes() for file in files)


def plan(data, out, tables="3,4,5,6,materials,leave-one-out", seeds="0"):
    return Reproduction(data, out, "paper", tables, seeds, "full", None, None)


def test_tables_share_their_models(four, tmp_path):
    trained, adapted = plan(four, tmp_path, seeds="0,1")._waves()
    assert len(trained) == 2 * 4 * (4 + 3)  # seeds, sensors, Table 3's rows and materials
    assert len(adapted) == 2 * 4 * 2  # Table 5 is Table 6's log loss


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
