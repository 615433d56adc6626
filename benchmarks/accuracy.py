"""Error rates of the default settings, over seeds and in every direction between sensors.

    python benchmarks/accuracy.py BENCH --work DIR [--dev] [--seeds 0 1 2] [PART ...]

BENCH holds `livdet/`, a LivDet root, and `live-only/`, a folder of live prints for each of some
more sensors. Models are kept in DIR and used again: delete those that a change makes stale.
With --dev no testing image is opened, so make every choice there.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import statistics
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import numpy as np

import ridgeguard
from ridgeguard import Detector
from ridgeguard.datasets import load_dataset, load_target
from ridgeguard.evaluation import Trial, compute_metrics
from ridgeguard.files import replacing
from ridgeguard.formats import compress
from ridgeguard.parallel import usable_cores

CODECS = {"JPEG 75": ("jpeg", 75), "WSQ 15:1": ("wsq", 15)}


class Study:
    """One source sensor and one seed. Each part yields a row's name and its figures."""

    def __init__(self, arguments, source, seed):
        self.root, self.work, self.dev = arguments.bench / "livdet", arguments.work, arguments.dev
        self.source, self.seed = source, seed
        self.data = load_dataset(self.root)
        self.others = [sensor for sensor in self.data.sensors if sensor != source]
        folders = sorted((arguments.bench / "live-only").iterdir())
        self.live_only = {folder.name: load_target(folder).samples for folder in folders}

    def same(self):
        yield "same sensor", self.rates(Detector.load(self.model), self.source)

    def unadapted(self):
        for target in self.others:
            detector = Detector.load(self.model, any_sensor=True)
            yield "no adaptation, --any-sensor", self.rates(detector, target)

    def method(self, method, prints=20):
        for target in self.others:
            detector = self.adapted([target], method, prints)
            failed = {"failed a check": 100 * bool(detector.card.failed_checks)}
            yield f"{method}, {prints} prints", self.rates(detector, target) | failed

    def prints(self):
        for count in (5, 100):
            yield from self.method("artefacts", count)

    def many(self):
        detector = self.adapted([*self.others, *self.live_only])
        for sensor in (self.source, *self.others):
            kind = "source" if sensor == self.source else "target"
            yield f"five sensors: {kind}", self.rates(detector, sensor)
        for sensor, samples in self.live_only.items():
            used = {sample.subject for sample in self.draw(sensor, 20)}
            results = [detector.check(s.path) for s in samples if s.subject not in used]
            trials = [Trial("", True, None, result.score) for result in results]
            figures = compute_metrics(trials).model_dump(include={"bpcer", "bpnrr"})
            yield f"five sensors: {sensor}", figures

    def unknown(self):
        models = {"trained": Detector.load(self.model), "adapted": self.adapted(self.others)}
        for name, detector in models.items():
            known = {profile.name for profile in detector.card.profiles}
            strangers = [s for samples in self.live_only.values() for s in samples]
            strangers += [s for each in self.others if each not in known for s in self.tests(each)]
            frames = [profile.frames[0] for profile in detector.card.profiles]
            verdicts = defaultdict(list)
            for sample in strangers:
                pixels = ridgeguard.read(sample.path)[0].pixels
                verdicts["as captured"].append(detector.check(pixels).verdict)
                for frame in frames:
                    verdicts["cropped or padded"].append(detector.check(fit(pixels, frame)).verdict)
            for how, given in verdicts.items():
                shares = {v: 100 * given.count(v) / len(given) for v in ("live", "spoof")}
                yield f"unknown sensor, {name} model, {how}", shares

    def compression(self):
        detector = self.adapted(self.others)
        for name, codec in CODECS.items():
            for sensor in (self.source, *self.others):
                kind = "same sensor" if sensor == self.source else "adapted"
                yield (
                    f"{kind}, {name}",
                    self.rates(detector, sensor, partial(compressed, self.work, codec)),
                )

    def halves(self):
        detector = self.adapted(self.others)
        for sensor in (self.source, *self.others):
            kind = "same sensor" if sensor == self.source else "adapted"
            yield f"{kind}, left half", self.rates(detector, sensor, left_half)

    @cached_property
    def model(self):
        path = self.work / f"{self.source}-{self.seed}.model"
        if not path.exists():
            ridgeguard.train(self.root, path, sensor=self.source, seed=self.seed)
        return path

    def adapted(self, targets, method="artefacts", prints=20):
        path = self.work / f"{self.source}-{self.seed}-{method}-{prints}-{'+'.join(targets)}.model"
        if not path.exists():
            folders = [path.with_suffix(".targets") / target for target in targets]
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)
                for sample in self.draw(folder.name, prints):
                    shutil.copy(sample.path, folder)
            source = self.root if method == "cyclegan" else None
            options = {"source": source, "method": method, "seed": self.seed}
            ridgeguard.adapt(self.model, folders, path, pictures=False, keep_failed=True, **options)
            shutil.rmtree(folders[0].parent)
        return Detector.load(path)

    def draw(self, sensor, count):
        """Live training prints or, without splits, prints of half of the subjects."""
        rng = random.Random(self.seed)
        if sensor in self.live_only:
            subjects = sorted({sample.subject for sample in self.live_only[sensor]})
            half = rng.sample(subjects, len(subjects) // 2)
            offered = [sample for sample in self.live_only[sensor] if sample.subject in half]
        else:
            offered = [sample for sample in self.data.select("train", sensor) if sample.is_live]
        return rng.sample(offered, count)

    def tests(self, sensor):
        return self.data.select("train" if self.dev else "test", sensor)

    def rates(self, detector, sensor, change=lambda found: found.pixels):
        trials = []
        for sample in self.tests(sensor):
            found = ridgeguard.read(sample.path)[0]
            # With --dev the source's own figures are on training prints, and flatter it.
            if sensor == self.source or found.digest() not in detector.model.digests:
                trials.append(Trial("", sample.is_live, None, detector.check(change(found)).score))
        metrics = compute_metrics(trials)
        undecided = 100 * sum(trial.score is None for trial in trials) / len(trials)
        figures = metrics.model_dump(include={"ace", "ferrfake", "ferrlive", "eer"})
        return figures | {"undecided": undecided}


def compressed(work, codec, fingerprint):
    """Cached, as WSQ is slower than all the rest."""
    path = work / "compressed" / f"{fingerprint.digest()}-{codec[0]}.npy"
    if not path.exists():
        with replacing(path) as partial_path, partial_path.open("wb") as file:
            np.save(file, compress(fingerprint.pixels, *codec))
    return np.load(path)


def left_half(fingerprint):
    return fingerprint.pixels[:, : fingerprint.width // 2]


def fit(pixels, frame):
    """Crop around the middle, or pad with the background, to a width and height."""
    for axis, wanted in enumerate(frame[::-1]):
        spare = pixels.shape[axis] - wanted
        pixels = pixels.take(range(spare // 2, spare // 2 + wanted), axis) if spare > 0 else pixels
    missing = [wanted - have for wanted, have in zip(frame[::-1], pixels.shape, strict=True)]
    background = np.percentile(pixels, 95)
    return np.pad(pixels, [(n // 2, n - n // 2) for n in missing], constant_values=background)


PARTS = {
    "same": Study.same,
    "unadapted": Study.unadapted,
    **{name: partial(Study.method, method=name) for name in ("artefacts", "calibrate", "cyclegan")},
    "prints": Study.prints,
    "many": Study.many,
    "unknown": Study.unknown,
    "compression": Study.compression,
    "halves": Study.halves,
}


def run(arguments, job):
    study = Study(arguments, *job)
    return [row for part in arguments.parts for row in PARTS[part](study)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bench", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_intermixed_args()
    sensors = load_dataset(arguments.bench / "livdet").sensors
    jobs = [(source, seed) for seed in arguments.seeds for source in sensors]
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    # one run a core beats one run on all
    table = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
        for (source, seed), rows in zip(jobs, pool.map(partial(run, arguments), jobs), strict=True):
            for name, figures in rows:
                for figure, value in figures.items():
                    for group in (f"from {source}", "mean"):
                        table[name, group][figure][seed].append(value or 0)
    for (name, group), figures in sorted(table.items()):
        cells = []
        for figure, by_seed in figures.items():
            values = [statistics.mean(each) for each in by_seed.values()]
            spread = statistics.stdev(values) if len(values) > 1 else 0
            cells.append(f"{figure} {statistics.mean(values):.2f} ± {spread:.2f}")
        print(f"{name} | {group} | {' | '.join(cells)}")


if __name__ == "__main__":
    main()
