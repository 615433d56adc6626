"""The commands that make models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ridgeguard.cli import options
from ridgeguard.errors import needs_extra

KeepFailed = Annotated[
    bool, Option("--keep-failed", help="For studies: write a model that fails its checks.")
]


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
    keep_failed: KeepFailed = False,
) -> None:
    """Train a model on live prints, with spoofs if there are any. A killed run resumes."""
    from ridgeguard.allocator import keep_freed_memory
    from ridgeguard.api import making
    from ridgeguard.cli.cards import show_card

    keep_freed_memory()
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
        keep_failed=keep_failed,
    )
    if detector:
        show_card(out, detector.model)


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
        str | None,
        Option(help="artefacts, calibrate, cyclegan or module:function; the preset's if unset."),
    ] = None,
    seed: options.Seed = None,
    ppi: options.Ppi = None,
    config: options.Config = None,
    live_label: options.LiveLabel = None,
    pictures: Annotated[
        bool, Option(help="Write before-and-after pictures to OUT.pictures.")
    ] = True,
    replace: Annotated[
        bool, Option("--replace", help="Start again a sensor that the model was adapted to.")
    ] = False,
    keep_failed: KeepFailed = False,
) -> None:
    """Add sensors to a model."""
    from ridgeguard.allocator import keep_freed_memory
    from ridgeguard.api import making
    from ridgeguard.cli.cards import show_card

    keep_freed_memory()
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
        replace=replace,
        keep_failed=keep_failed,
    )
    show_card(out, detector.model)


def tune(
    model: options.ModelFile,
    data: options.Data,
    out: options.ModelOut,
    max_bpcer: Annotated[
        float | None, Option(metavar="PERCENT", help="The most live prints to reject.")
    ] = None,
    max_apcer: Annotated[
        float | None, Option(metavar="PERCENT", help="The most spoofs of any material to accept.")
    ] = None,
    sensor: options.Sensor = None,
    live_label: options.LiveLabel = None,
    force: Annotated[
        bool, Option("--force", help="Write even a threshold that passes most spoofs.")
    ] = False,
) -> None:
    """Move a model's thresholds to meet a limit on one error rate."""
    from ridgeguard.api import making
    from ridgeguard.cli.cards import show_tuned

    for tuned in making.tune(
        model,
        data,
        out,
        max_bpcer=max_bpcer,
        max_apcer=max_apcer,
        sensor=sensor,
        live_label=live_label,
        force=force,
    ):
        show_tuned(tuned)


def export(
    model: options.ModelFile, out: Annotated[Path, Option(help="The ONNX file to write.")]
) -> None:
    """Write the whole detector as one ONNX file, and test vectors beside it."""
    from ridgeguard.api import making

    print(f"Wrote {out} and {out}.vectors, for {', '.join(making.export(model, out))}")
