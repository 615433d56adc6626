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
from ridgeguard.card import REAL_SPOOFS
from ridgeguard.datasets import load_dataset
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.model import Model
from ridgeguard.networks.classifier import Classifier
from ridgeguard.runtime import Session
from ridgeguard.settings import Network, make_settings
from ridgeguard.simulate import render
from ridgeguard.stages.probes import inspected
from ridgeguard.training.batches import Batches, Domain
from ridgeguard.training.export import load_weights
from ridgeguard.training.store import PrintStore

SMALL_BATCHES = "[training]\nleast_epoch_size = 4000\nbatch_size = 8\n"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "settings.toml").write_text(SMALL_BATCHES)
    return tmp_path / "settings.toml"


def assert_parity(model, paths, tolerance=1e-4):
    loaded = Model.load(model)
    how, (card,), (stored,) = loaded.card.preprocessing, loaded.card.networks, loaded.networks
    prints = [inspected(ridgeguard.read(path)[0].pixels, 500) for path in paths]
    images = np.concatenate([each.images(how, False, 4) for each in prints])
    network = Classifier(
        Network(**card.settings | {"pretrained": False}), how, len(card.heads)
    ).eval()
    load_weights(network, card.heads, card, stored)
    session = Session(stored.graph)
    for size in (1, 2, 5, len(images)):
        with torch.no_grad():
            expected = network(torch.from_numpy(images[:size]))[0].sigmoid().numpy()
        assert 1 / (1 + np.exp(-session.run(images=images[:size])["logits"])) == pytest.approx(
            expected, abs=tolerance
        )


def test_the_export_scores_as_torch_does(model, live, spoofs):
    assert_parity(model, live[:4] + spoofs[:4], tolerance=0.1)  # 8 bits may move a logit 0.15


def test_the_card_has_validation_figures(detector):
    (profile,) = detector.card.profiles
    assert (profile.name, profile.ppi, profile.ppi_from) == ("SimA", 500, "ridges")
    for tally in (profile.validation.live_rejected, profile.validation.spoofs_accepted):
        assert 0 < tally.total < 12 and tally.interval[1] > 20
    (curve,) = detector.card.curves
    assert curve.points[-1].loss < curve.points[0].loss
    assert curve.points[-1].validation_loss < curve.points[0].validation_loss
    assert detector.card.simulated


def test_the_paper_preset_trains_adapts_and_explains(small_tree, targets, tmp_path, live):
    config = {
        "network": {"patch_size": 4},
        "training": {"augmentation": "cutmix", "batch_size": 8, "least_epoch_size": 1},
        "adaptation": {"epochs": 1},
        "gan": {"filters": 4, "blocks": 1, "steps": 2, "identity_weight": 5},
    }
    first, second = tmp_path / "first.model", tmp_path / "second.model"
    ridgeguard.train(
        small_tree, first, sensor="SimA", preset="paper", epochs=1, config=config, keep_failed=True
    )
    assert_parity(first, live[:7])
    detector = ridgeguard.adapt(first, targets["SimB"], second, source=small_tree, keep_failed=True)
    (record,) = detector.card.adaptations
    assert (record.settings["method"], len(record.gan_losses)) == ("cyclegan", 2)
    assert any("checkerboard" in check.name for check in record.checks)
    ((result, picture),) = detector.explain(next(targets["SimB"].iterdir()))
    assert result.sensor == "SimB" and picture.shape[2] == 3


def test_a_killed_run_resumes_and_gives_the_same_model(
    small_tree, tmp_path, config, model, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # a GPU's sums vary from run to run

    def command(out):
        return (
            "train",
            small_tree,
            "--sensor",
            "SimA",
            "--epochs",
            1,
            "--config",
            config,
            "--keep-failed",
            "--out",
            out,
        )

    whole, killed = tmp_path / "whole.model", tmp_path / "killed.model"
    assert run(*command(whole)).returncode == 0
    shutil.copy(model, killed)
    kill_when(lambda: list(tmp_path.glob("killed.model.run/*.checkpoint")), *command(killed))
    assert killed.read_bytes() == model.read_bytes()
    assert "resuming after step" in run(*command(killed)).stderr
    assert killed.read_bytes() == whole.read_bytes()
    assert not (tmp_path / "killed.model.run").exists()


def test_two_processes_train_and_resume(small_tree, tmp_path, config, live):
    def command():
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
        launcher += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "ridgeguard"]
        options = [
            "--sensor",
            "SimA",
            "--epochs",
            "1",
            "--config",
            config,
            "--keep-failed",
            "--out",
            out,
        ]
        return [*launcher, "train", small_tree, *options]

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


def test_each_process_gets_both_classes_and_each_head_its_share(tree, detector):
    settings = make_settings()
    with PrintStore(settings.preprocessing) as store:
        prints = store.add_all(
            load_dataset(tree).select("train", "SimA"), detector.card.profiles[0]
        )
        batches = Batches(store, [Domain.of(prints)], ["clean", "dotted", REAL_SPOOFS], settings)
        shares = [batches.at(7, rank, 2) for rank in range(2)]
        assert np.array_equal(shares[0].images, batches.at(7, 0, 2).images)
    assert [share.liveness.mean() for share in shares] == [3 / 8, 3 / 8]
    assert sum(share.weights.sum(axis=0) for share in shares) == pytest.approx([1 / 3] * 3)
    assert all((share.weights[share.liveness == 0] > 0).sum(axis=1).max() == 1 for share in shares)


@pytest.mark.parametrize(
    ("backbone", "stages"),
    [("resnet18", 2), ("mobilenetv3_small_050", 3), ("vit_tiny_patch16_224", 2)],
)
def test_any_timm_backbone_trains_and_exports(backbone, stages, small_tree, live, tmp_path):
    config = QUICK | {"network": {"backbone": backbone, "stages": stages, "pretrained": False}}
    ridgeguard.train(
        small_tree, tmp_path / "m.model", sensor="SimA", config=config, keep_failed=True
    )
    assert_parity(tmp_path / "m.model", live[:2])
    assert ridgeguard.export(tmp_path / "m.model", tmp_path / "m.onnx") == ["SimA"]


def test_training_on_arrays_with_plugins_leaves_the_host_alone(tmp_path, monkeypatch):
    (tmp_path / "MyIdeas.py").write_text(
        "calls = set()\n"
        "def Dim(image, rng): calls.add('dim'); return image * 0.9\n"
        "def flat(image, rng): calls.add('flat'); return image.clip(90, 160)\n"
        "def copy(source, target, rng): calls.add((len(source), len(target))); return source\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "s.toml").write_text(
        "[Training]\nepochs = 1\nleast_epoch_size = 128\naugmentation = 'MyIdeas:Dim'\n"
        "spoof_families = ['Dotted', 'MyIdeas:flat']\n[adaptation]\nepochs = 1"
    )
    data = [(render("SimA", kind, n), kind or "live") for kind in (None, "Latex") for n in range(8)]
    state, options = torch.get_rng_state(), {"config": tmp_path / "s.toml", "keep_failed": True}
    detector = ridgeguard.train(data, tmp_path / "m.model", **options)
    assert torch.equal(state, torch.get_rng_state()) and not torch.backends.cudnn.benchmark
    assert [cue.name for cue in detector.card.profiles[0].cues] == [
        "dotted",
        "MyIdeas:flat",
        REAL_SPOOFS,
    ]
    target = [render("SimB", None, n) for n in range(20, 30)]
    ridgeguard.adapt(
        tmp_path / "m.model",
        target,
        tmp_path / "n.model",
        source=data,
        method="MyIdeas:copy",
        **options,
    )
    assert sys.modules["MyIdeas"].calls == {"dim", "flat", (16, 8)}


def test_several_sensors_from_a_manifest_with_a_corrupt_file(small_tree, tmp_path, caplog):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    rows = ["Path;Label;Sensor;Split", "cut.png;live;SimA;train"]
    for sensor in ("SimA", "SimD"):
        for path in (small_tree / "Training" / sensor).rglob("*.png"):
            rows.append(f"{path};{'Real' if 'Live' in path.parts else 'FAKE'};{sensor};train")
    (tmp_path / "prints.csv").write_text("\n".join(rows))
    detector = ridgeguard.train(
        tmp_path / "prints.csv", tmp_path / "m.model", config=QUICK, keep_failed=True
    )
    assert "cut.png" in caplog.text
    for sensor in ("SimA", "SimD"):
        assert (
            detector.check(next((small_tree / "Testing" / sensor / "Live").iterdir())).sensor
            == sensor
        )


def test_settings_that_make_no_spoofs_need_real_ones(tmp_path):
    write_prints(tmp_path / "data/live", "SimA", 6)
    with pytest.raises(DataError, match="too few spoofs"):
        ridgeguard.train(tmp_path / "data", tmp_path / "m.model", preset="paper")


def test_an_image_in_both_splits_stops_training(tree, tmp_path):
    copy = shutil.copytree(tree, tmp_path / "data")
    shutil.copy(next((copy / "Training/SimA/Live").iterdir()), copy / "Testing/SimA/Live/9_9_9.png")
    with pytest.raises(DataError, match="in both splits"):
        ridgeguard.train(copy, tmp_path / "m.model", sensor="SimA")


def test_a_file_that_is_no_model_is_not_replaced(tree, tmp_path):
    (tmp_path / "notes.model").write_text("mine")
    with pytest.raises(SettingsError, match="not a model"):
        ridgeguard.train(tree, tmp_path / "notes.model")
