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
    from ridgeguard import api
    from ridgeguard.cli.display import show_card

    detector = api.train(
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
    from ridgeguard import api
    from ridgeguard.cli.display import show_card

    detector = api.adapt(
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


def reproduce(
    data: options.Data,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for tables, report and models.")],
    preset: Annotated[
        Literal["default", "paper"] | None, Option(help="Run one preset; both if unset.")
    ] = None,
    tables: Annotated[
        str, Option(help="Any of 3, 4, 5, 6, materials and leave-one-out, with commas.")
    ] = "3,4,5,6,materials,leave-one-out",
    seeds: Annotated[str, Option(help="Seeds, with commas, such as 0,1,2.")] = "0",
    budget: Annotated[
        Literal["full", "small", "smoke"], Option(help="full is the paper's; smoke tests a set-up.")
    ] = "full",
    config: Annotated[
        Path | None, Option(help="A TOML file of settings, under [default] and [paper].")
    ] = None,
    plan: Annotated[bool, Option("--plan", help="Print the plan and its time, then stop.")] = False,
    show_prints: options.ShowPrints = False,
    live_label: options.LiveLabel = None,
    ray: options.Ray = None,
) -> None:
    """Run the paper's experiments. A killed run goes on from its finished cells."""
    with needs_extra("train"):
        from ridgeguard.experiments.reproduce import Reproduction
    reproduction = Reproduction(data, out, preset, tables, seeds, budget, config, live_label)
    print(reproduction.describe(), flush=True)
    if not plan:
        print(reproduction.run(ray, show_prints=show_prints))


def export(
    model: options.ModelFile,
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    sensor: Annotated[str | None, Option(help="Whose network; the newest if unset.")] = None,
) -> None:
    """Write a plain ONNX file, and beside it the settings that a port needs."""
    from ridgeguard import api

    sensors = api.export(model, out, sensor=sensor)
    print(f"Wrote {out} and {out}.json, for {', '.join(sensors)}")
