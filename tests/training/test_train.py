import os
import shutil
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import QUICK, kill_when, run, wait_until, write_prints

import ridgeguard
from ridgeguard.datasets import load_dataset
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.model import Model
from ridgeguard.preprocess.view import View
from ridgeguard.runtime import Session
from ridgeguard.settings import make_settings
from ridgeguard.training.batches import Batches, Domain
from ridgeguard.training.export import restore_network
from ridgeguard.training.store import PrintStore

TWO_STAGES = "[training]\nleast_epoch_size = 960\nbatch_size = 8\n"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "settings.toml").write_text(TWO_STAGES)
    return tmp_path / "settings.toml"


def assert_parity(model, paths):
    loaded = Model.load(model)
    settings, stored = loaded.card.settings, loaded.networks[0]
    views = [View(ridgeguard.read(path)[0].pixels, 500) for path in paths]
    images = np.concatenate([view.inputs(settings.preprocessing, 0, 4) for view in views])
    network, session = restore_network(stored, settings), Session(stored.graph)
    for size in (1, 2, 5, len(images)):
        with torch.no_grad():
            expected = network(torch.from_numpy(images[:size]))[0].sigmoid().numpy()
        assert 1 / (1 + np.exp(-session.run(images[:size])[0])) == pytest.approx(expected, abs=1e-4)


def test_the_export_scores_as_torch_does(model, live, spoofs):
    assert_parity(model, live[:4] + spoofs[:4])


def test_the_card_has_validation_figures(detector):
    (profile,) = detector.card.profiles
    assert (profile.name, profile.ppi, profile.ppi_from) == ("SimA", 500, "ridges")
    assert profile.validation.live and profile.validation.spoof
    assert detector.card.simulated


def test_the_paper_preset_trains_adapts_and_explains(tree, targets, tmp_path, live):
    config = {
        "network": {"patch_size": 4},
        "training": {"augmentation": "cutmix", "batch_size": 8},
        "adaptation": {"epochs": 1},
        "gan": {"filters": 4, "blocks": 1, "steps": 2, "identity_weight": 5},
    }
    first, second = tmp_path / "first.model", tmp_path / "second.model"
    ridgeguard.train(tree, first, sensor="SimA", preset="paper", epochs=1, config=config)
    assert_parity(first, live[:7])
    detector = ridgeguard.adapt(first, targets["SimB"], second, source=tree, keep_failed=True)
    (record,) = detector.card.adaptations
    assert (record.settings.method, len(record.gan_losses)) == ("cyclegan", 2)
    assert detector.card.failed_checks, "two steps can't make a generator that keeps ridges"
    ((result, picture),) = detector.explain(next(targets["SimB"].iterdir()))
    assert result.sensor == "SimB" and picture.shape[2] == 3


def test_a_killed_run_resumes_and_gives_the_same_model(tree, tmp_path, config, model):
    def command(out):
        return "train", tree, "--sensor", "SimA", "--epochs", 1, "--config", config, "--out", out

    whole, killed = tmp_path / "whole.model", tmp_path / "killed.model"
    assert run(*command(whole)).returncode == 0
    shutil.copy(model, killed)
    kill_when(lambda: list(tmp_path.glob("killed.model.run/*.checkpoint")), *command(killed))
    assert killed.read_bytes() == model.read_bytes()
    assert "resuming after step" in run(*command(killed)).stderr
    assert killed.read_bytes() == whole.read_bytes()
    assert not (tmp_path / "killed.model.run").exists()


def test_two_processes_train_and_resume(tree, tmp_path, config, live):
    def command():
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
        launcher += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "ridgeguard"]
        options = ["--sensor", "SimA", "--epochs", "1", "--config", config, "--out", out]
        return [*launcher, "train", tree, *options]

    out = tmp_path / "shared.model"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    with subprocess.Popen(command(), env=environment, stderr=subprocess.DEVNULL) as launcher:
        try:
            wait_until(lambda: list(tmp_path.glob("shared.model.run/*.checkpoint")))
        finally:
            launcher.send_signal(signal.SIGTERM)
    assert not out.exists()
    resumed = subprocess.run(command(), env=environment, capture_output=True, text=True)
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stderr.count("Training: resuming after step") == 1
    assert ridgeguard.Detector.load(out).check(live[0]).sensor == "SimA"


def test_each_process_gets_both_classes_of_one_batch(tree):
    settings = make_settings()
    with PrintStore(settings.preprocessing) as store:
        prints = store.add_all(load_dataset(tree).select("train", "SimA"), 500)
        batches = Batches(store, [Domain.of(prints, 0.3)], settings)
        shares = [batches.at(7, rank, 2) for rank in range(2)]
        assert np.array_equal(np.concatenate([images for images, _ in shares]), batches.at(7)[0])
    assert [labels.mean() for _, labels in shares] == [0.5, 0.5]


def test_several_sensors_from_a_manifest_with_a_corrupt_file(tree, tmp_path, caplog):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    rows = ["Path;Label;Sensor;Split", "cut.png;live;SimA;train"]
    for sensor in ("SimA", "SimD"):
        for path in (tree / "Training" / sensor).rglob("*.png"):
            rows.append(f"{path};{'Real' if 'Live' in path.parts else 'FAKE'};{sensor};train")
    (tmp_path / "prints.csv").write_text("\n".join(rows))
    detector = ridgeguard.train(tmp_path / "prints.csv", tmp_path / "m.model", config=QUICK)
    assert "cut.png" in caplog.text
    for sensor in ("SimA", "SimD"):
        assert detector.check(next((tree / "Testing" / sensor / "Live").iterdir())).sensor == sensor


def test_one_class_is_refused(tmp_path):
    write_prints(tmp_path / "data/live", "SimA", 6)
    with pytest.raises(DataError, match="no usable spoofs"):
        ridgeguard.train(tmp_path / "data", tmp_path / "m.model")


def test_an_image_in_both_splits_stops_training(tree, tmp_path):
    copy = shutil.copytree(tree, tmp_path / "data")
    shutil.copy(next((copy / "Training/SimA/Live").iterdir()), copy / "Testing/SimA/Live/9_9_9.png")
    with pytest.raises(DataError, match="in both splits"):
        ridgeguard.train(copy, tmp_path / "m.model", sensor="SimA")


def test_a_file_that_is_no_model_is_not_replaced(tree, tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(SettingsError, match="not a model"):
        ridgeguard.train(tree, tmp_path / "notes.csv")
