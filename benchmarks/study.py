"""The bench's prints, and models made from them with default settings, kept for use again."""

import random
import shutil
from functools import cache

import numpy as np
from PIL import Image

import ridgeguard
from ridgeguard import Detector
from ridgeguard.datasets import load_dataset, load_target
from ridgeguard.errors import AdaptationError, DataError
from ridgeguard.evaluation import Trial, compute_metrics
from ridgeguard.model import Model
from ridgeguard.networks.classifier import Classifier
from ridgeguard.settings import Network
from ridgeguard.simulate import render
from ridgeguard.stages.probes import inspected
from ridgeguard.training.export import load_weights, store_network

BIOMETRIKA, HI_SCAN = SENSORS = "Biometrika_2011", "Hi_Scan"
KINDS = ("trained", "adapted", "live only")


@cache
def pixels_of(path):
    return ridgeguard.read(path)[0].pixels


def in_float32(model):
    """Its last network, which is the newest sensor's, exported again from its weights."""
    card, how = model.card.networks[-1], model.card.preprocessing
    network = Classifier(Network(**card.settings), how, len(card.heads))
    load_weights(network, card.heads, card, model.networks[-1])
    stored = store_network(network, inspected(render("SimA", None, 0), 500).images(how, False))
    return Detector(Model.assemble(model.card, [*model.networks[:-1], stored], model.digests))


class Study:
    """One seed. With `dev`, the training splits stand in for the testing ones."""

    def __init__(self, bench, work, seed, dev):
        self.bench, self.work, self.seed, self.dev = bench, work, seed, dev
        self.data = load_dataset(bench / "livdet")
        folders = sorted((bench / "live-only").iterdir())
        self.live_only = {folder.name: load_target(folder).samples for folder in folders}
        self.glue = sorted((bench / "small/Biometrika_2013").rglob("*.png"))

    def model(self, kind, sensor):
        if kind == "trained":
            return Detector.load(self.trained(sensor))
        return self.made(kind, sensor, "20", self.draw(sensor))

    def models(self, sensor, kinds=KINDS):
        """By kind. One that is refused is named, and left out of the figures."""
        made = {}
        for kind in kinds:
            try:
                made[kind] = self.model(kind, sensor)
            except (AdaptationError, DataError) as error:
                print(f"refused: {kind}, {sensor}, seed {self.seed}: {error!r}", flush=True)
        return made

    def trained(self, sensor):
        path = self.work / f"trained-{sensor}-{self.seed}.model"
        if not path.exists():
            ridgeguard.train(self.bench / "livdet", path, sensor=sensor, seed=self.seed)
        return path

    def made(self, kind, sensor, name, live, spoofs=(), change=None):
        """`live only`, or `adapted` or `calibrated` from the other LivDet sensor's model."""
        path = self.work / f"{kind}-{sensor}-{name}-{self.seed}.model"
        if not path.exists():
            folder = path.with_suffix(".prints") / sensor
            shutil.rmtree(folder, ignore_errors=True)
            for label, files in (("live", live), ("spoof", spoofs)):
                for file in files:
                    copy = folder / label / f"{file.stem}{'f' * ('Fake' in file.parts)}.png"
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    Image.fromarray((change or np.asarray)(pixels_of(file))).save(copy)
            try:
                if kind == "live only":
                    ridgeguard.train(folder, path, seed=self.seed)
                else:
                    source = self.trained(HI_SCAN if sensor == BIOMETRIKA else BIOMETRIKA)
                    method = "calibrate" if kind == "calibrated" else None
                    ridgeguard.adapt(
                        source, folder, path, method=method, seed=self.seed, pictures=False
                    )
            finally:
                shutil.rmtree(folder.parent)
        return Detector.load(path)

    def draw(self, sensor, count=20, is_live=True):
        """Training prints or, without splits, prints of half of the subjects."""
        if sensor in self.live_only:
            offered = [
                s for s in self.live_only[sensor] if s.subject in self.half(self.live_only[sensor])
            ]
        else:
            offered = [s for s in self.data.select("train", sensor) if s.is_live is is_live]
        return [sample.path for sample in random.Random(self.seed).sample(offered, count)]

    def half(self, samples):
        subjects = sorted({sample.subject for sample in samples})
        return random.Random(self.seed).sample(subjects, (len(subjects) + 1) // 2)

    def tests(self, sensor):
        return self.data.select("train" if self.dev else "test", sensor)

    def rates(self, detector, sensor, change=np.asarray):
        trials = [
            Trial("", s.is_live, None, detector.check(change(pixels_of(s.path))).score)
            for s in self.tests(sensor)
        ]
        figures = compute_metrics(trials).model_dump(include={"ace", "ferrfake", "ferrlive"})
        live, spoofs = (
            np.array([t.score or 0 for t in trials if t.is_live is kind]) for kind in (True, False)
        )
        figures["live undecided"] = 100 * np.mean(live == 0)
        at_2 = max(np.sort(live)[len(live) // 50], 1e-9)
        figures["spoofs accepted at 2% live rejected"] = 100 * np.mean(spoofs >= at_2)
        if sensor == BIOMETRIKA:
            passed = sum(bool(detector.check(change(pixels_of(path)))) for path in self.glue)
            figures["glue casts accepted"] = passed
            figures["glue ACE"] = (100 * passed / len(self.glue) + figures["ferrlive"]) / 2
        return figures
