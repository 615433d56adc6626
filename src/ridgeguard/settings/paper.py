"""The paper's preset and its CycleGAN."""

from typing import Any, Literal

from pydantic import Field

from ridgeguard.settings.fields import Count, Rate, Strict, Weight


class Gan(Strict):
    filters: Count = 16
    blocks: Count = 3
    crop: int = Field(default=64, ge=32, multiple_of=4)
    steps: Count = 500
    batch_size: Count = 4
    learning_rate: Rate = 2e-4
    loss: Literal["log", "least-squares"] = "least-squares"
    cycle_weight: Weight = 10
    identity_weight: Weight = 0
    label_weight: Weight = 0.3
    source_prints: Count = 40


PAPER: dict[str, Any] = {
    "preprocessing": {"kind": "region", "side": 224, "first_patches": 1, "most_patches": 1},
    "network": {"backbone": "efficientnet_b0.ra_in1k", "stages": 7, "patch_size": 7, "blocks": 2},
    "training": {
        "epochs": 50,
        "least_epoch_size": 1,
        "batch_size": 25,
        "learning_rate": 3e-4,
        "weight_decay": 0,
        "schedule": "constant",
        "label_smoothing": 0,
        "augmentation": "simple",
        "spoof_families": [],
        "reuse": 1,
        "validation_fraction": 0,
    },
    "adaptation": {
        "method": "cyclegan",
        "epochs": 20,
        "learning_rate": 3e-4,
        "calibrate": False,
    },
    "gan": {
        "filters": 64,
        "blocks": 9,
        "crop": 256,
        "steps": 16000,
        "batch_size": 1,
        "loss": "log",
        "label_weight": 0,
    },
}

PAPER_ON_CPU: dict[str, Any] = {
    "training": {"epochs": 6, "schedule": "one-cycle"},
    "adaptation": {"epochs": 2},
    "gan": {"filters": 16, "blocks": 3, "crop": 96, "steps": 2000, "identity_weight": 5},
}
"""Laid over `PAPER` where there is no GPU, on which that would take days."""
