import json

import numpy as np
import pytest
from PIL import Image

from ridgeguard.datasets import audit, describe, load_dataset
from ridgeguard.errors import DataError


def write(root, seeds):
    for name, seed in seeds.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(seed).integers(0, 256, (40, 40), np.uint8)
        Image.fromarray(pixels).save(root / name)
    return root


@pytest.mark.parametrize(
    ("copy", "problem"),
    [("test/live/b.bmp", "in both splits"), ("train/fake/b.bmp", "both live and spoof")],
)
def test_a_leak_is_found_across_containers(tmp_path, copy, problem):
    found = audit(load_dataset(write(tmp_path, {"train/live/a.png": 1, copy: 1})).samples)
    with pytest.raises(DataError, match=problem) as refusal:
        found.refuse_leaks()
    assert "a.png" in str(refusal.value) and "b.bmp" in str(refusal.value)


def test_corrupt_files_and_harmless_copies_are_reported_not_refused(tmp_path):
    root = tmp_path / "kiosk"
    write(root, {"live/1_1.png": 1, "live/1_2.png": 1, "fake/Latex/2_1.png": 2, "fake/3_1.png": 3})
    cut = root / "fake/3_1.png"
    cut.write_bytes(cut.read_bytes()[:200])
    dataset = load_dataset(root)
    found = audit(dataset.samples)
    found.refuse_leaks()
    assert len(found.digests) == 3 and list(found.corrupt) == [cut]

    summary = json.loads(json.dumps(describe(dataset)))
    counts = {"live": 2, "spoof": 2, "materials": {"Latex": 1, "unknown": 1}, "subjects": 3}
    assert summary["sensors"] == {"kiosk": {"all": counts}}
    assert summary["duplicates"] == [[str(root / "live/1_1.png"), str(root / "live/1_2.png")]]
    assert list(summary["corrupt"]) == [str(cut)]
