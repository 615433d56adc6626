"""Every setting of training and adaptation, the two presets, and settings files."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from ridgeguard.errors import SettingsError
from ridgeguard.files import StrPath
from ridgeguard.settings.fields import Count, Rate, Share, Strict, Weight
from ridgeguard.settings.paper import PAPER, Gan

Preset = Literal["default", "paper"]
Method = Literal["artefacts", "cyclegan", "calibrate"]
Augmentation = Literal["none", "simple", "cutmix", "texture"]


class Preprocessing(Strict):
    kind: Literal["patches", "region"] = "patches"
    side: int = Field(default=64, ge=32, le=512)
    first_patches: int = Field(default=4, ge=1, le=64)
    most_patches: int = Field(default=16, ge=1, le=64)

    @model_validator(mode="after")
    def _first_are_among_most(self) -> Self:
        if self.first_patches > self.most_patches:
            raise ValueError("first_patches is more than most_patches")
        return self


class Network(Strict):
    backbone: str = "efficientnet_b0.ra_in1k"
    pretrained: bool = True
    stages: int = Field(default=3, ge=1, le=7)
    patch_size: Count = 1
    width: Count = 128
    blocks: int = Field(default=0, ge=0)
    heads: Count = 4

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class Training(Strict):
    epochs: Count = 24
    least_epoch_size: Count = 1600
    batch_size: int = Field(default=32, ge=2)
    learning_rate: Rate = 2.5e-3
    weight_decay: Weight = 0.01
    schedule: Literal["constant", "one-cycle"] = "one-cycle"
    label_smoothing: Share = 0.1
    augmentation: Augmentation = "texture"
    artefact_share: Share = 0.3
    validation_fraction: Share = 0.2


class Adaptation(Strict):
    method: Method = "artefacts"
    epochs: Count = 4
    learning_rate: Rate = 3e-4
    calibrate: bool = True
    valley_weight: Weight = 2


class Settings(Strict):
    preset: Preset = "default"
    seed: int = Field(default=0, ge=0, lt=2**32)
    preprocessing: Preprocessing = Field(default_factory=Preprocessing)
    network: Network = Field(default_factory=Network)
    training: Training = Field(default_factory=Training)
    adaptation: Adaptation = Field(default_factory=Adaptation)
    gan: Gan = Field(default_factory=Gan)

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with `changes` laid over them, table by table. None changes nothing."""
        try:
            return Settings.model_validate(_merged(self.model_dump(), changes))
        except ValidationError as error:
            raise SettingsError(f"invalid setting: {explain(error)}") from None


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": PAPER,
}

Config = StrPath | Mapping[str, Any] | None
"""A TOML file, or the same tables as a dictionary."""


def make_settings(preset: str | None = None, config: Config = None, **options: Any) -> Settings:
    """The preset, then the settings file, then the options."""
    changes = read_config(config)
    name = preset or changes.get("preset", "default")
    if not isinstance(name, str) or name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}: choose {' or '.join(PRESETS)}")
    return Settings().changed(PRESETS[name]).changed(changes).changed({**options, "preset": name})


def read_config(config: Config) -> dict[str, Any]:
    if config is None or isinstance(config, Mapping):
        return dict(config or {})
    try:
        # Every key and every word that is a value is in lower case.
        return tomllib.loads(Path(config).read_text(encoding="utf-8-sig").lower())
    except OSError as error:
        raise SettingsError(f"can't read {config}: {error.strerror}") from error
    except ValueError as error:
        raise SettingsError(f"{config} is not TOML saved as UTF-8: {error}") from error


def explain(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: "
        + ("no such key" if problem["type"] == "extra_forbidden" else problem["msg"])
        for problem in error.errors()[:5]
    )


def _merged(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
        elif value is not None:
            merged[key] = value
    return merged
