import shutil

import numpy as np
import pytest
from helpers import run, write_prints

from ridgeguard import Detector, Result, Verdict
from ridgeguard.bulk.livdet import livdet_score, run_protocol
from ridgeguard.errors import SettingsError


@pytest.mark.parametrize(("score", "written"), [(0.496, 49), (0.49999999999999994, 49), (0.5, 50)])
def test_scores_never_round_up(score, written):
    assert livdet_score(Result(Verdict.LIVE if score >= 0.5 else Verdict.SPOOF, score)) == written


def test_the_protocol(model, live, spoofs, tmp_path):
    (unknown,) = write_prints(tmp_path, "SimC", 1)
    lines = [str(live[0]).replace("/", "\\"), "missing.png", "", str(spoofs[0]), str(unknown), ""]
    (tmp_path / "in.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert run("livdet", model, 1, "in.txt", "out.txt", "out.bin", cwd=tmp_path).returncode == 0
    first, missing, spoof, stranger = map(int, (tmp_path / "out.txt").read_text().split())
    assert 0 <= spoof < 50 <= first <= 100 and missing == stranger == -1000
    embeddings = np.fromfile(tmp_path / "out.bin", "<f4").reshape(4, 128)
    assert np.array_equal(embeddings[0], Detector.load(model).check(live[0]).embedding)
    assert not embeddings[1].any()


def test_only_its_own_outputs_are_replaced(model, live, tmp_path):
    names = "in.txt", "scores", "vectors", "labels.txt", "print"
    listing, scores, vectors, labels, image = (tmp_path / name for name in names)
    shutil.copy(live[0], image)
    listing.write_text("print\n")
    labels.write_text("100\n")
    detector = Detector.load(model)
    for _ in range(2):
        run_protocol(detector, listing, scores, vectors)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for outputs in ((labels, None), (listing, None), (scores, image), (vectors, scores)):
        with pytest.raises(SettingsError, match=r"won't be replaced|also an input"):
            run_protocol(detector, listing, *outputs)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_form_that_needs_a_matcher_is_refused(model, live, tmp_path):
    for name in ("templates", "probes"):
        (tmp_path / name).write_text(str(live[0]))
    done = run("livdet", model, 1, "templates", "probes", "liveness", "ims", cwd=tmp_path)
    assert done.returncode == 2 and "LivDet in Action" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [str(live[0])] * 2
