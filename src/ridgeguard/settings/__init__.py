"""Every setting of training and adaptation, the two presets, and settings files."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from ridgeguard.errors import SettingsError
from ridgeguard.files import StrPath
from ridgeguard.plugins import is_plugin
from ridgeguard.settings.fields import Count, Rate, Share, Strict, Weight
from ridgeguard.settings.paper import PAPER, PAPER_ON_CPU, Gan

Preset = Literal["default", "paper"]
METHODS = ("artefacts", "cyclegan", "calibrate")
AUGMENTATIONS = ("none", "simple", "cutmix", "texture")
SPOOF_FAMILIES = ("clean", "rough", "dotted")
OWN_BACKBONE = "ridgenet"


def _one_of(built_in: tuple[str, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in built_in and not is_plugin(name):
            raise ValueError(f"give {', '.join(built_in)} or module:function, not {name!r}")
        return name

    return AfterValidator(check)


class Preprocessing(Strict):
    kind: Literal["patches", "region"] = "patches"
    side: int = Field(default=64, ge=32, le=512)
    first_patches: int = Field(default=3, ge=1, le=64)
    most_patches: int = Field(default=16, ge=1, le=64)

    @model_validator(mode="after")
    def _first_are_among_most(self) -> Self:
        if self.first_patches > self.most_patches:
            raise ValueError("first_patches is more than most_patches")
        return self


class Network(Strict):
    backbone: str = OWN_BACKBONE
    pretrained: bool = True
    stages: int = Field(default=3, ge=1)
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
    epochs: Count = 48
    least_epoch_size: Count = 2000
    batch_size: int = Field(default=32, ge=2)
    learning_rate: Rate = 6e-3
    weight_decay: Weight = 0.01
    schedule: Literal["constant", "one-cycle"] = "one-cycle"
    label_smoothing: Share = 0.1
    augmentation: Annotated[str, _one_of(AUGMENTATIONS)] = "texture"
    spoof_families: tuple[Annotated[str, _one_of(SPOOF_FAMILIES)], ...] = SPOOF_FAMILIES
    reuse: Count = 4
    validation_fraction: Share = 0.2


class Adaptation(Strict):
    method: Annotated[str, _one_of(METHODS)] = "artefacts"
    epochs: Count = 32
    learning_rate: Rate = 3e-3
    calibrate: bool = True
    live_rejected: Share | None = None


class Settings(Strict):
    preset: Preset = "default"
    seed: int = Field(default=0, ge=0, lt=2**32)
    preprocessing: Preprocessing = Field(default_factory=Preprocessing)
    network: Network = Field(default_factory=Network)
    training: Training = Field(default_factory=Training)
    adaptation: Adaptation = Field(default_factory=Adaptation)
    gan: Gan = Field(default_factory=Gan)

    def changed(self, changes: Mapping[str, Any]) -> Settings:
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


def make_settings(
    preset: str | None = None, config: Config = None, *, on_cpu: bool = False, **options: Any
) -> Settings:
    """The preset, cut down `on_cpu` if it must be, then the settings file, then the options."""
    changes = read_config(config)
    name = preset or changes.get("preset", "default")
    if not isinstance(name, str) or name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}: choose {' or '.join(PRESETS)}")
    settings = Settings().changed(PRESETS[name])
    if on_cpu and name == "paper":
        settings = settings.changed(PAPER_ON_CPU)
    return settings.changed(changes).changed({**options, "preset": name})


def inherit(settings: Settings, provenance: Mapping[str, Any]) -> Settings:
    """Lay over `settings` each stored one that is still valid, and names no code to run."""
    for key, value in provenance.items():
        is_table = isinstance(value, Mapping)
        for change in [{key: {k: v}} for k, v in value.items()] if is_table else [{key: value}]:
            if not any(map(is_plugin, _words(change))):
                with suppress(SettingsError):
                    settings = settings.changed(change)
    return settings


def read_config(config: Config) -> dict[str, Any]:
    if config is None or isinstance(config, Mapping):
        return dict(config or {})
    try:
        return dict(_in_lower_case(tomllib.loads(Path(config).read_text(encoding="utf-8-sig"))))
    except OSError as error:
        raise SettingsError(f"can't read {config}: {error.strerror}") from error
    except ValueError as error:
        raise SettingsError(f"{config} is not TOML saved as UTF-8: {error}") from error


def _in_lower_case(value: Any) -> Any:
    """Keys and our own words are in lower case. A path or a plug-in's name is the user's."""
    if isinstance(value, dict):
        return {key.lower(): _in_lower_case(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_in_lower_case, value))
    return value.lower() if isinstance(value, str) and not is_plugin(value) else value


def _words(value: Any) -> list[str]:
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return [word for part in parts for word in _words(part)]
    return [value] if isinstance(value, str) else []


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
