"""The paper's preset and its CycleGAN."""

from typing import Any, Literal

from pydantic import Field

from ridgeguard.settings.fields import Count, Rate, Strict, Weight


class Gan(Strict):
    """The defaults are the reference implementation's, but for the paper's loss (Eq. 8 to 10)."""

    generator: Literal["painting", "retouching"] = "painting"
    filters: Count = 64
    blocks: Count = 9
    crop: int = Field(default=256, ge=32, multiple_of=4)
    margin: int = Field(default=30, ge=0)
    """A region is enlarged until it is this much wider than a crop."""
    steps: Count = 16000
    batch_size: Count = 1
    learning_rate: Rate = 2e-4
    loss: Literal["log", "least-squares"] = "log"
    cycle_weight: Weight = 10
    identity_weight: Weight = 0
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
}

PAPER_ON_CPU: dict[str, Any] = {
    "training": {"epochs": 4, "least_epoch_size": 100, "schedule": "one-cycle"},
    "adaptation": {"epochs": 6, "calibrate": True, "live_rejected": 0.2},
    "gan": {
        "generator": "retouching",
        "filters": 8,
        "blocks": 2,
        "crop": 224,
        "margin": 0,
        "steps": 600,
        "learning_rate": 1e-3,
        "loss": "least-squares",
        "cycle_weight": 5,
    },
}
"""Laid over `PAPER` where there is no GPU, since an adaptation would then take many hours."""
