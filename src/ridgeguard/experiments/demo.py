"""The whole job on simulated prints."""

import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from ridgeguard.api import making
from ridgeguard.datasets import load_dataset
from ridgeguard.detector import Detector
from ridgeguard.errors import needs_extra
from ridgeguard.evaluation.run import Scored, score_samples, summarise
from ridgeguard.evaluation.summary import percent
from ridgeguard.making.pictures import TRAINING_IMAGES
from ridgeguard.profiling.prints import spaced
from ridgeguard.report import write_evaluation
from ridgeguard.report.page import Picture
from ridgeguard.simulate import SENSORS, write_tree

_BRIEF = {"training": {"epochs": 6}, "adaptation": {"epochs": 5}}
_TARGET_PRINTS = 20


def run_demo(folder: Path) -> Iterator[str]:
    """Yield what to tell the user, as the work goes on."""
    with needs_extra("train"):
        import_module("ridgeguard.training.teaching")  # fail before writing anything
    source, *targets = SENSORS
    yield "All prints in this demo are SIMULATED. Its figures say nothing about real spoofs."
    yield f"\n1. Simulating live and fake fingers on {len(SENSORS)} sensors in {folder / 'data'}"
    dataset = load_dataset(write_tree(folder / "data"))
    tests = dataset.select("test")

    yield f"\n2. Training on {source}"
    first = folder / "source.model"
    making.train(dataset.source, first, sensor=source, config=_BRIEF)
    yield "   The other sensors get no verdict:"
    yield from _errors(score_samples(Detector.load(first), tests))
    yield "   Scored all the same (--any-sensor):"
    yield from _errors(score_samples(Detector.load(first, any_sensor=True), tests))

    yield f"\n3. Adapting to {', '.join(targets)}, with {_TARGET_PRINTS} live prints of each"
    folders = [folder / "targets" / sensor for sensor in targets]
    for target in folders:
        target.mkdir(parents=True, exist_ok=True)
        live = [sample for sample in dataset.select("train", target.name) if sample.is_live]
        for sample in spaced(live, _TARGET_PRINTS):
            shutil.copy(sample.path, target)
    second = folder / "adapted.model"
    detector = making.adapt(first, folders, second)
    scored = score_samples(detector, tests)
    yield from _errors(scored)

    made = Path(f"{second}.pictures", TRAINING_IMAGES).read_bytes()
    pictures = [Picture("Spoofs made from the new sensors' live prints", made)]
    write_evaluation(folder / "report.html", detector, scored, made=pictures)
    yield f"\nThe report is {folder / 'report.html'}. These models know only simulated prints. Try:"
    prints = folder / "data" / "Testing" / targets[0] / "Live"
    yield "   " + shlex.join(
        map(str, [sys.executable, "-m", "ridgeguard", "check", second, prints])
    )


def _errors(scored: Sequence[Scored]) -> Iterator[str]:
    for sensor, each in summarise(scored).by_sensor.items():
        undecided = each.counts.live_undecided + each.counts.spoof_undecided
        yield (
            f"     {sensor}: ACE {percent(each.ace):>5}%, "
            f"spoofs accepted {percent(each.ferrfake):>6}%, "
            f"undecided {undecided} of {each.counts.live + each.counts.spoof}"
        )
