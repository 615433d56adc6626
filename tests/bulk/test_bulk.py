import csv
import os
import shutil

import numpy as np
import pytest
from helpers import json_lines, kill_when, run

from ridgeguard import Result, Verdict
from ridgeguard.bulk.livdet import livdet_score
from ridgeguard.bulk.output import ResultsFile
from ridgeguard.errors import SettingsError


def rows(path):
    with path.open(newline="") as text:
        return list(csv.DictReader(text))


def test_a_killed_run_loses_and_repeats_nothing(model, live, spoofs, tmp_path):
    folder, out = tmp_path / "prints", tmp_path / "results.csv"
    for index in range(1500):
        (folder / str(index % 7)).mkdir(parents=True, exist_ok=True)
        os.link(live[0] if index else spoofs[0], folder / str(index % 7) / f"{index}.png")
    command = "check", model, folder, "--out", out
    kill_when(lambda: out.exists() and out.stat().st_size > 20_000, *command)
    with out.open("a") as file:
        file.write("half a li")
    shutil.copy(live[0], folder / "0/0-added-since.png")
    done = run(*command)
    assert "Resuming after" in done.stderr
    assert done.returncode == 1, "the spoof was judged before the kill"
    assert sorted(row["path"] for row in rows(out)) == sorted(map(str, folder.rglob("*.png")))
    assert {path.name for path in tmp_path.iterdir()} == {"prints", "results.csv"}


def interrupted(path, identity):
    with pytest.raises(KeyboardInterrupt), ResultsFile(path, identity) as file:
        file.write([Result(Verdict.LIVE, 0.9, path="a")])
        file.write([Result(Verdict.SPOOF, 0.1, path="b")])
        raise KeyboardInterrupt


def test_results_that_never_reached_the_disk_are_done_again(tmp_path):
    interrupted(path := tmp_path / "out.jsonl", b"same")
    os.truncate(path, path.stat().st_size - 5)
    with ResultsFile(path, b"same") as file:
        assert list(file.still_to_do("aab")) == ["a", "b"]
    assert [each["path"] for each in json_lines(path.read_text())] == ["a"]


def test_other_files_are_not_overwritten(tmp_path):
    interrupted(tmp_path / "out.csv", b"one model")
    (tmp_path / "manifest.csv").write_text("path,label\n")
    for name, cause in (("out.csv", "unfinished run"), ("manifest.csv", "other than results")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(SettingsError, match=cause), ResultsFile(tmp_path / name, b"another"):
            pass
        assert (tmp_path / name).read_bytes() == before


def test_a_name_stays_text_in_a_spreadsheet(model, live, tmp_path):
    shutil.copy(live[0], tmp_path / "=1+1.png")
    run("check", model, "=1+1.png", "--out", "out.csv", cwd=tmp_path)
    assert rows(tmp_path / "out.csv")[0]["path"] == "'=1+1.png"


@pytest.mark.parametrize(("score", "written"), [(0.496, 49), (0.49999999999999994, 49), (0.5, 50)])
def test_livdet_scores_never_round_up(score, written):
    assert livdet_score(Result(Verdict.LIVE if score >= 0.5 else Verdict.SPOOF, score)) == written


def test_the_livdet_protocol(model, detector, tree, live, spoofs, tmp_path):
    unknown = next((tree / "Testing/SimB/Live").iterdir())
    lines = [str(live[0]).replace("/", "\\"), "missing.png", "", str(spoofs[0]), str(unknown), ""]
    (tmp_path / "in.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert run("livdet", model, 1, "in.txt", "out.txt", "out.bin", cwd=tmp_path).returncode == 0
    first, missing, spoof, stranger = map(int, (tmp_path / "out.txt").read_text().split())
    assert 0 <= spoof < 50 <= first <= 100 and missing == stranger == -1000
    embeddings = np.fromfile(tmp_path / "out.bin", "<f4").reshape(4, 128)
    assert np.array_equal(embeddings[0], detector.check(live[0]).embedding)
    assert not embeddings[1].any()
