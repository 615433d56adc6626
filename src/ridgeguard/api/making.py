"""What the commands that make models do, for programs and commands alike."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from ridgeguard.adaptation import adapt_model, draw_pictures
from ridgeguard.datasets import Sample, audit, load_dataset, load_target, same_name
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import to_png
from ridgeguard.errors import AdaptationError, DataError, SettingsError, needs_extra
from ridgeguard.files import StrPath, check_output, write_atomically
from ridgeguard.model import Model, looks_like_model
from ridgeguard.settings import Config, make_settings, read_config

_log = logging.getLogger(__name__)


def train(
    data: StrPath,
    out: StrPath,
    *,
    sensor: str | None = None,
    preset: str | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    ppi: int | None = None,
    config: Config = None,
    live_label: str | None = None,
) -> Detector | None:
    """Train on the training prints in `data`, and write the model to `out`.

    Returns its detector, or None in all but the first of torchrun's processes.
    """
    settings = make_settings(preset, config, seed=seed, training={"epochs": epochs})
    _check_model_output(Path(out))
    dataset = load_dataset(data, live_label=live_label)
    samples = dataset.select("train", sensor)
    with needs_extra("train"):
        from ridgeguard.training.train import train_model
    sensors = {sample.sensor for sample in samples}
    found = audit([s for s in dataset.samples if dataset.sensor_is_guessed or s.sensor in sensors])
    found.refuse_leaks()
    model = train_model(samples, found, settings, Path(out), ppi)
    return Detector(model) if model else None


def adapt(
    model: StrPath,
    target: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    source: StrPath | None = None,
    method: str | None = None,
    seed: int | None = None,
    ppi: int | None = None,
    config: Config = None,
    live_label: str | None = None,
    pictures: bool = True,
    keep_failed: bool = False,
) -> Detector:
    """Add the sensor of each `target` folder to `model`, and write the result to `out`.

    Raises `AdaptationError`, and writes no model, if the result fails its own checks.
    """
    base = Model.load(model)
    given = base.card.settings
    settings = given.changed(read_config(config)).changed(
        {"seed": seed, "adaptation": {"method": method}}
    )
    if (settings.preprocessing, settings.network) != (given.preprocessing, given.network):
        raise SettingsError("adapting can't change a model's preprocessing or network settings")
    _check_model_output(Path(out))
    groups: list[list[Sample]] = []
    for path in [target] if isinstance(target, str | os.PathLike) else target:
        samples = load_target(path, live_label=live_label).select("train")
        sensors = sorted({sample.sensor for sample in samples})
        groups += [[sample for sample in samples if sample.sensor == name] for name in sensors]
    if not groups:
        raise DataError("no target was given")
    labelled = load_dataset(source, live_label=live_label).select("train") if source else []
    adapted = adapt_model(base, groups, labelled, settings, Path(out), ppi)
    if pictures:
        folder = Path(f"{out}.pictures")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, picture in draw_pictures(base, adapted).items():
            write_atomically(folder / name, to_png(picture))
        _log.info("Before-and-after pictures, which show prints, are in %s", folder)
    failed = [check for check in adapted.checks if not check.passed]
    if failed and not keep_failed:
        lines = [f"{check.name}: {check.value:g}, limit {check.limit:g}" for check in failed]
        raise AdaptationError("\n  ".join(["no model was written, as checks failed:", *lines]))
    adapted.save(out)
    return Detector(adapted.model)


def export(model: StrPath, out: StrPath, *, sensor: str | None = None) -> list[str]:
    """Write one of the model's networks as plain ONNX, and beside it, as JSON, what a port needs.

    Returns the sensors that this network judges: by default it is the newest one.
    """
    loaded = Model.load(model)
    profiles = loaded.card.profiles
    named = [each for each in profiles if sensor is None or same_name(each.name, sensor)]
    if not named:
        names = ", ".join(profile.name for profile in profiles)
        raise SettingsError(f"the model has no sensor {sensor!r}, only {names}")
    network = max(profile.network for profile in named)
    served = [profile for profile in profiles if profile.network == network]
    check_output(out, [model])
    write_atomically(out, loaded.networks[network].graph)
    sidecar = {
        "preprocessing": loaded.card.settings.preprocessing.model_dump(),
        "profiles": [profile.model_dump(exclude={"network"}) for profile in served],
    }
    write_atomically(f"{out}.json", json.dumps(sidecar, indent=1))
    if others := [profile.name for profile in profiles if profile.network != network]:
        _log.warning("Other networks judge %s: export them with --sensor", ", ".join(others))
    return [profile.name for profile in served]


def _check_model_output(out: Path) -> None:
    check_output(out)
    if out.exists() and out.stat().st_size and not looks_like_model(out):
        raise SettingsError(f"{out} exists and is not a model, so it won't be replaced")
