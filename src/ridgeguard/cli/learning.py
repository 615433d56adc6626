"""The commands that make models."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ridgeguard.cli import options
from ridgeguard.errors import needs_extra


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write.")] = Path(
        "ridgeguard-demo"
    ),
) -> None:
    """Train, adapt and evaluate on simulated prints."""
    with needs_extra("train"):
        from ridgeguard.experiments.demo import run_demo
    for line in run_demo(folder):
        print(line, flush=True)


def train(
    data: options.Data,
    out: options.ModelOut,
    sensor: options.Sensor = None,
    preset: options.Preset = None,
    epochs: Annotated[int | None, Option(help="How long to train.")] = None,
    seed: options.Seed = None,
    ppi: options.Ppi = None,
    config: options.Config = None,
    live_label: options.LiveLabel = None,
) -> None:
    """Train a model on labelled prints. A killed run resumes when given again."""
    from ridgeguard.api import making
    from ridgeguard.cli.cards import show_card

    detector = making.train(
        data,
        out,
        sensor=sensor,
        preset=preset,
        epochs=epochs,
        seed=seed,
        ppi=ppi,
        config=config,
        live_label=live_label,
    )
    if detector:
        show_card(out, detector.card)


def adapt(
    model: options.ModelFile,
    target: Annotated[
        list[Path], Option(help="A folder of about 20 live prints from one sensor. May repeat.")
    ],
    out: options.ModelOut,
    source: Annotated[
        Path | None,
        Option(help="The model's training data: cyclegan needs it, and it adds a check."),
    ] = None,
    method: Annotated[
        Literal["artefacts", "cyclegan", "calibrate"] | None,
        Option(help="artefacts if unset, or cyclegan for the paper's preset."),
    ] = None,
    seed: options.Seed = None,
    ppi: options.Ppi = None,
    config: options.Config = None,
    live_label: options.LiveLabel = None,
    pictures: Annotated[
        bool, Option(help="Write before-and-after pictures to OUT.pictures.")
    ] = True,
    keep_failed: Annotated[
        bool, Option("--keep-failed", help="For studies: write a model that fails its checks.")
    ] = False,
) -> None:
    """Add sensors to a model."""
    from ridgeguard.api import making
    from ridgeguard.cli.cards import show_card

    detector = making.adapt(
        model,
        target,
        out,
        source=source,
        method=method,
        seed=seed,
        ppi=ppi,
        config=config,
        live_label=live_label,
        pictures=pictures,
        keep_failed=keep_failed,
    )
    show_card(out, detector.card)


def export(
    model: options.ModelFile,
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    sensor: Annotated[str | None, Option(help="Whose network; the newest if unset.")] = None,
) -> None:
    """Write a plain ONNX file, and beside it the settings that a port needs."""
    from ridgeguard.api import making

    sensors = making.export(model, out, sensor=sensor)
    print(f"Wrote {out} and {out}.json, for {', '.join(sensors)}")
