from collections import Counter

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ridgeguard.datasets import audit, load_dataset
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.simulate import MATERIALS, SENSORS, is_simulated, render, write_tree


def test_every_argument_changes_the_print_and_nothing_else_does():
    base = {"sensor": "SimA", "material": None, "subject": 1, "finger": 0, "take": 0, "seed": 0}
    other = {"sensor": "SimB", "material": "Latex", "subject": 2, "finger": 1, "take": 1, "seed": 1}
    first = render(**base)
    for name, value in other.items():
        assert not np.array_equal(render(**base | {name: value}), first)
    assert first.dtype == np.uint8 and np.array_equal(render(**base), first)


@pytest.mark.parametrize(("sensor", "period"), [("SimA", 9), ("SimC", 9), ("SimD", 13.5)])
def test_ridge_period_follows_the_resolution(sensor, period):
    middles = [render(sensor, None, subject)[50:178, 40:168] for subject in range(6)]
    power = sum(np.abs(np.fft.fft2(middle - middle.mean())) ** 2 for middle in middles)
    cycles = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128, 1 / 128)] * 2)).round().astype(int)
    peak = 4 + np.bincount(cycles.ravel(), power.ravel())[4:].argmax()
    assert 128 / peak == pytest.approx(period, rel=0.12)


def test_sensors_differ_and_ridges_are_dark():
    prints = [render(sensor, None, 1) for sensor in SENSORS]
    backgrounds = [np.median(pixels[:6, :6]) for pixels in prints]
    assert np.diff(sorted(backgrounds)).min() > 20
    assert prints[0].shape == prints[1].shape
    for pixels, background in zip(prints, backgrounds, strict=True):
        assert np.percentile(pixels[90:150, 80:140], 20) < background - 25


@pytest.mark.parametrize("arguments", [("SimZ", None, 1), ("SimA", "Clay", 1), ("SimA", None, -1)])
def test_bad_arguments(arguments):
    with pytest.raises(SettingsError):
        render(*arguments)


def test_the_tree_is_a_livdet_root_with_an_unseen_material(tmp_path):
    dataset = load_dataset(write_tree(tmp_path, per_class=6, sensors=("SimA", "SimD")))
    counts = Counter((s.sensor, s.split, s.is_live) for s in dataset.samples)
    assert list(counts.values()) == [6] * 8
    train, test = dataset.select("train"), dataset.select("test")
    assert len({s.subject for s in train}) >= 5
    assert not {s.subject for s in train} & {s.subject for s in test}
    assert {s.material for s in test} == {None, *MATERIALS}
    assert {s.material for s in test} - {s.material for s in train} == {"WoodGlue"}
    found = audit(dataset.samples)
    assert not found.duplicates and not found.corrupt


def test_only_untouched_simulator_files_count_as_simulated(tmp_path):
    written = next(write_tree(tmp_path, per_class=1, sensors=["SimA"]).rglob("*.png"))
    assert is_simulated(written)
    with Image.open(written) as image:
        kept = PngInfo()
        for key, value in image.text.items():
            kept.add_text(key, value)
        image.save(tmp_path / "unmarked.png")
    Image.fromarray(render("SimA", None, 99)).save(tmp_path / "pasted.png", pnginfo=kept)
    (tmp_path / "cut.png").write_bytes(written.read_bytes()[:500])
    for name in ("unmarked.png", "pasted.png", "cut.png", "absent.png", "Training"):
        assert not is_simulated(tmp_path / name)


def test_writing_again_replaces_simulated_prints_and_never_others(tmp_path):
    write_tree(tmp_path, per_class=3, sensors=["SimA"])
    files = list(write_tree(tmp_path, per_class=1, sensors=["SimA"]).rglob("*.png"))
    assert len(files) == 4
    files[0].write_bytes(b"someone's own")
    with pytest.raises(DataError, match="not a simulated print"):
        write_tree(tmp_path, per_class=1, sensors=["SimA"])
    assert all(file.exists() for file in files)
