import csv
import os
import shutil

import pytest
from helpers import json_lines, kill_when, run, write_prints
from PIL import Image

from ridgeguard import Detector, Result, Verdict
from ridgeguard.bulk import output
from ridgeguard.bulk.output import RESULTS, ResultsFile, content_key
from ridgeguard.codes import Code
from ridgeguard.errors import SettingsError
from ridgeguard.outputs import guard


def rows(path):
    with path.open(newline="") as text:
        return list(csv.DictReader(text))


def test_a_killed_run_loses_repeats_and_keeps_stale_nothing(model, live, spoofs, tmp_path):
    folder, out = tmp_path / "prints", tmp_path / "results.csv"
    folder.mkdir()
    for index in range(1200):
        os.link(live[0], folder / f"{index}.png")
    Image.open(live[0]).save(swapped := folder / "0.bmp")
    command = "check", model, folder, "--out", out
    kill_when(lambda: out.exists() and out.stat().st_size > 20_000, *command)
    assert rows(out)[0]["verdict"] == "live"
    with out.open("a") as file:
        file.write("half a li")
    shutil.copy(live[0], folder / "0-added-since.png")
    (folder / "1.png").unlink()
    before = swapped.stat()
    Image.open(spoofs[0]).save(swapped)
    os.utime(swapped, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert swapped.stat().st_size == before.st_size
    done = run(*command)
    assert "; 2 more have changed or gone" in done.stderr
    assert "1200 live, 1 spoof" in done.stderr and done.returncode == 1
    assert [row["path"] for row in rows(out) if row["verdict"] != "live"] == [str(swapped)]
    assert sorted(row["path"] for row in rows(out)) == sorted(map(str, folder.iterdir()))
    assert {path.name for path in tmp_path.iterdir()} == {"prints", "results.csv"}


def interrupted(path, files, everything=()):
    with pytest.raises(KeyboardInterrupt), ResultsFile(path, b"run", everything) as file:
        for name in files:
            file.write([Result(Verdict.LIVE, 0.9, path=name)], content_key(name))
        raise KeyboardInterrupt


@pytest.fixture
def abc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        (tmp_path / name).write_text(name)


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-5], lambda text: text.replace('"b"', '"c"')]
)
def test_results_that_were_cut_or_edited_are_done_again(abc, tmp_path, damage):
    interrupted(path := tmp_path / "out.jsonl", "ab")
    path.write_text(damage(path.read_text()))
    with ResultsFile(path, b"run", "aab") as file:
        assert list(file.still_to_do("aab")) == ["a", "b"]
    assert [each["path"] for each in json_lines(path.read_text())] == ["a"]


def test_a_resumed_run_can_be_resumed(abc, tmp_path):
    interrupted(path := tmp_path / "out.csv", "ab")
    (tmp_path / "a").write_text("changed")
    interrupted(path, "a", everything="abc")
    with ResultsFile(path, b"run", "abc") as file:
        assert list(file.still_to_do("abc")) == ["c"]
    assert [row["path"] for row in rows(path)] == ["b", "a"]


def test_another_run_or_release_leaves_unfinished_results_alone(abc, tmp_path, monkeypatch):
    interrupted(path := tmp_path / "out.csv", "ab")
    with pytest.raises(SettingsError, match="unfinished run"):
        ResultsFile(path, b"another run", "ab")
    monkeypatch.setattr(output, "release", lambda: "the next")
    with pytest.raises(SettingsError, match="another release"):
        ResultsFile(path, b"run", "ab")
    assert len(rows(path)) == 2


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_finished_results_stay_until_there_are_new_ones(tmp_path, name):
    path = tmp_path / name
    with ResultsFile(path, b"run", ()) as file:
        file.write([Result(Verdict.ERROR, None, 'a "b"', path="\\ü", code=Code.UNREADABLE)], 0)
    before = path.read_bytes()
    with guard((path, RESULTS)):
        interrupted(path, "")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        "path",
        "path,verdict,score,reason,sensor,index,position,code,advice,model,my notes\r\n",
        '{"path": "a.png", "verdict": "live"}\n',
    ],
)
def test_a_users_table_is_not_results(tmp_path, text):
    (tmp_path / "mine.json").write_text(text, newline="")
    with pytest.raises(SettingsError, match="replaced"), guard((tmp_path / "mine.json", RESULTS)):
        pass


def test_a_name_stays_text_in_a_spreadsheet(model, live, tmp_path):
    shutil.copy(live[0], tmp_path / "=1+1.png")
    (tmp_path / "out.csv").write_bytes(b"path,verdict,score,reason,sensor,index,position\r\n")
    run("check", model, "=1+1.png", "--out", "out.csv", cwd=tmp_path)
    assert rows(tmp_path / "out.csv")[0]["path"] == "'=1+1.png"


def test_every_form_has_the_code_the_advice_and_the_model(model, tmp_path):
    (stranger,) = write_prints(tmp_path, "SimC", 1)
    detector, code = Detector.load(model), Code.UNKNOWN_SENSOR
    wanted = {"code": code, "advice": code.advice, "model": detector.id}
    text = run("check", model, stranger)
    assert all(value in text.stdout for value in wanted.values())
    assert text.stderr.splitlines() == detector.card.notices() != []
    run("check", model, stranger, "--out", tmp_path / "out.csv")
    as_json = json_lines(run("check", model, stranger, "--json").stdout)
    assert wanted.items() <= as_json[0].items() & rows(tmp_path / "out.csv")[0].items()


def test_a_touch_gets_one_verdict(model, live, spoofs, tmp_path):
    Image.new("L", (224, 256), 255).save(blank := tmp_path / "blank.png")
    done = run("check", model, live[0].parent, blank, "--touch", "--json")
    assert ([each["verdict"] for each in json_lines(done.stdout)], done.returncode) == (["live"], 0)
    done = run("check", model, live[0], *spoofs, "--touch", "--out", tmp_path / "out.csv")
    assert ([row["verdict"] for row in rows(tmp_path / "out.csv")], done.returncode) == (
        ["spoof"],
        1,
    )


def test_pictures_among_the_prints_hide_and_replace_none(model, live, tmp_path):
    shutil.copy(live[0], tmp_path / "a.png")
    command = "check", model, tmp_path, "--explain", tmp_path
    for _ in range(2):
        assert run(*command).stdout.count("\n") == 1
    (picture,) = set(tmp_path.iterdir()) - {tmp_path / "a.png"}
    shutil.copy(live[1], picture)
    assert "won't be replaced" in run(*command).stderr
    assert picture.read_bytes() == live[1].read_bytes()
