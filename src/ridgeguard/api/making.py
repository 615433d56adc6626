"""What the commands that make models do."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ridgeguard.api.arrays import Data, Label, opened
from ridgeguard.card import Policy
from ridgeguard.datasets import MANIFEST_SUFFIXES, Sample, audit
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import to_png
from ridgeguard.errors import DataError, SettingsError, needs_extra
from ridgeguard.files import StrPath, write_atomically
from ridgeguard.making.adapt import adapt_model
from ridgeguard.making.export import VECTORS, vectors_folder, write_export
from ridgeguard.making.pictures import draw_pictures
from ridgeguard.making.sequence import by_sensor
from ridgeguard.making.train import train_model
from ridgeguard.making.tune import Tuned, tune_model
from ridgeguard.model import Model
from ridgeguard.outputs import EXPORT, MODEL, Kind, folder_of, guard
from ridgeguard.settings import Config, Settings, inherit, make_settings, read_config

_log = logging.getLogger(__name__)
_PICTURES = Kind(
    "a folder of pictures", (), folder_of(r"(training-images|sensor-\d+-.*)\.png"), True
)


def train(
    data: Data,
    out: StrPath,
    *,
    sensor: str | None = None,
    preset: str | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    ppi: int | None = None,
    config: Config = None,
    live_label: Label | None = None,
    keep_failed: bool = False,
) -> Detector | None:
    """Train on the training prints in `data`, which may all be live, and write the model to `out`.

    Raises `AdaptationError`, and writes no model, if the result fails its own checks.
    Returns its detector, or None in all but the first of torchrun's processes.
    """
    options: dict[str, Any] = {"seed": seed, "training": {"epochs": epochs}}
    settings = make_settings(preset, config, **options)
    if _is_cut_down(settings):
        settings = make_settings(preset, config, on_cpu=True, **options)
    leads = os.environ.get("RANK", "0") == "0"
    with guard((out if leads else None, MODEL)), opened(data, live_label=live_label) as dataset:
        samples = dataset.select("train", sensor)
        sensors = {sample.sensor for sample in samples}
        found = audit(
            [s for s in dataset.samples if dataset.sensor_is_guessed or s.sensor in sensors]
        )
        found.refuse_leaks()
        model = train_model(samples, found, settings, Path(out), ppi, keep_failed=keep_failed)
    return Detector(model) if model else None


def adapt(
    model: StrPath,
    target: Data | Iterable[StrPath],
    out: StrPath,
    *,
    source: Data | None = None,
    method: str | None = None,
    seed: int | None = None,
    ppi: int | None = None,
    config: Config = None,
    live_label: Label | None = None,
    pictures: bool = True,
    replace: bool = False,
    keep_failed: bool = False,
) -> Detector:
    """Add the sensor of each `target` folder, or of some images, and write the result to `out`.

    Raises `AdaptationError`, and writes no model, if the result fails its own checks.
    """
    base, folder = Model.load(model), Path(f"{out}.pictures")
    given = _settings_of(base, retrains=method != "calibrate")
    settings = given.changed(read_config(config)).changed(
        {"seed": seed, "adaptation": {"method": method}}
    )
    if (settings.preprocessing, settings.network) != (given.preprocessing, given.network):
        raise SettingsError("adapting can't change a model's preprocessing or network settings")
    with ExitStack() as stack:
        stack.enter_context(
            guard((out, MODEL), (folder if pictures else None, _PICTURES), inputs=[model])
        )

        def training_prints(data: Data, *, is_target: bool) -> list[Sample]:
            return stack.enter_context(
                opened(data, live_label=live_label, is_target=is_target)
            ).select("train")

        groups = [
            g for each in _targets(target) for g in by_sensor(training_prints(each, is_target=True))
        ]
        labelled = [] if source is None else training_prints(source, is_target=False)
        made = adapt_model(
            base,
            groups,
            labelled,
            settings,
            Path(out),
            ppi,
            replaces=replace,
            keep_failed=keep_failed,
        )
        made.save(out)
        if pictures:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for earlier in folder.glob("*.png"):
                earlier.unlink()
            for name, picture in draw_pictures(base, made).items():
                write_atomically(folder / name, to_png(picture))
            _log.info("Before-and-after pictures, which show prints, are in %s", folder)
    return Detector(made.model)


def tune(
    model: StrPath,
    data: Data,
    out: StrPath,
    *,
    max_bpcer: float | None = None,
    max_apcer: float | None = None,
    sensor: str | None = None,
    live_label: Label | None = None,
    force: bool = False,
) -> list[Tuned]:
    """Write `model` to `out` with thresholds that meet one limit, in percent, on each sensor."""
    percent = max_apcer if max_bpcer is None else max_bpcer
    if percent is None or None not in (max_bpcer, max_apcer):
        raise SettingsError("give either --max-bpcer or --max-apcer")
    if not 0 < percent < 100:
        raise SettingsError(f"the limit is in percent, above 0 and below 100, and not {percent:g}")
    policy = Policy(limits="apcer" if max_bpcer is None else "bpcer", percent=percent)
    with (
        guard((out, MODEL), inputs=[model]),
        opened(data, live_label=live_label, is_target=True) as dataset,
    ):
        found = audit(samples := dataset.select("train", sensor))
        found.refuse_leaks()
        tuned, outcomes = tune_model(Model.load(model), samples, found, policy, force=force)
        tuned.save(out)
    return outcomes


def export(model: StrPath, out: StrPath) -> list[str]:
    """Write the whole detector as one ONNX file, with test vectors. Returns its sensors."""
    loaded = Model.load(model)
    with guard((out, EXPORT), (vectors_folder(Path(out)), VECTORS), inputs=[model]):
        write_export(loaded, Path(out))
    return [profile.name for profile in loaded.card.profiles]


def _settings_of(model: Model, *, retrains: bool) -> Settings:
    """The preset's, then the model's own. An older format's were for another method."""
    card = model.card
    settings = make_settings("paper" if card.preprocessing.kind == "region" else "default")
    stored = {**card.settings, "network": card.networks[0].settings}
    if card.converted_from == 1 and settings.preset == "default":
        stored = {"seed": stored.get("seed")}
    settings = inherit(settings, stored).but(preprocessing=card.preprocessing)
    if retrains and _is_cut_down(settings):
        on_cpu = make_settings("paper", on_cpu=True)
        if settings.gan.steps >= make_settings("paper").gan.steps:  # the model was made on a GPU
            settings = settings.but(gan=on_cpu.gan, adaptation=on_cpu.adaptation)
    return settings


def _is_cut_down(settings: Settings) -> bool:
    if settings.preset != "paper":
        return False
    with needs_extra("train"):
        from ridgeguard.training.machine import Machine
    if has_no_gpu := not Machine().is_gpu:
        _log.info(
            "There is no GPU, so the paper's preset has its CPU budget; --config changes that"
        )
    return has_no_gpu


def _targets(target: Any) -> Iterator[Data]:
    """Several folders or manifests are several targets. Images are one."""
    items = [target] if isinstance(target, str | os.PathLike) else list(target)
    if not items:
        raise DataError("no target was given")
    are_paths = all(isinstance(each, str | os.PathLike) for each in items)
    if are_paths and any(
        Path(each).suffix.lower() in MANIFEST_SUFFIXES or not Path(each).is_file() for each in items
    ):
        yield from items
    else:
        yield items
