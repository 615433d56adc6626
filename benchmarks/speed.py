"""Times of ridgeguard and the baselines, in one run. Run nothing else meanwhile.

    python benchmarks/speed.py LIVDET MODEL [PART ...]

The prints are of those sensors in LIVDET that MODEL knows.
Accuracy plays no part, so the baselines are untrained.
"""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
from functools import cached_property
from io import BytesIO
from pathlib import Path

import baselines
import numpy as np
import torch
from PIL import Image
from processes import RIDGEGUARD, measure, post, serving

import ridgeguard
from ridgeguard.allocator import keep_freed_memory
from ridgeguard.datasets import load_dataset
from ridgeguard.formats import compress
from ridgeguard.training.export import store_network
from ridgeguard.training.gan_step import CycleGan
from ridgeguard.training.machine import Machine

PRINTS_A_SENSOR = 100
BASELINE_FILES = 600
BASELINE_BATCHES = (4, 25)


def milliseconds(work, items, rounds=3):
    """The mean over items, in the median round."""
    work(items[0])
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        for item in items:
            work(item)
        times.append(1000 * (time.perf_counter() - start) / len(items))
    return statistics.median(times)


def show(work, unit, ours, **others):
    ratios = [f"{name} {value:.2f} ({value / ours:.1f}x)" for name, value in others.items()]
    print(" | ".join([work, f"{ours:.2f} {unit}", *ratios]), flush=True)


class Bench:
    def __init__(self, root, model, scratch):
        self.root, self.model, self.scratch = root, model, scratch
        self.data, self.detector = load_dataset(root), ridgeguard.Detector.load(model)
        self.by_sensor = {
            sensor: [s.path for s in random.Random(0).sample(tests, PRINTS_A_SENSOR)]
            for sensor in self.data.sensors
            if any(profile.name == sensor for profile in self.detector.card.profiles)
            for tests in [self.data.select("test", sensor)]
        }
        self.files = [file for turn in zip(*self.by_sensor.values(), strict=True) for file in turn]
        self.paper = baselines.paper_network()

    @cached_property
    def script(self):
        torch.save(self.paper.state_dict(), weights := self.scratch / "paper.pt")
        return sys.executable, baselines.__file__, weights

    def one(self):
        import onnxruntime  # after ridgeguard, which turns its telemetry off

        images = [baselines.decode(file) for file in self.files]
        session = onnxruntime.InferenceSession(
            store_network(self.paper, baselines.regions(images[:8])).graph
        )
        ort = milliseconds(lambda x: session.run(None, {"images": baselines.regions([x])}), images)
        ours = milliseconds(self.detector.check, images)
        paper = milliseconds(lambda x: baselines.eager_scores(self.paper, [x]), images, 1)
        show("pixels to verdict", "ms", ours, **{"paper": paper, "paper-ORT": ort})
        for sensor, files in self.by_sensor.items():
            own = [baselines.decode(file) for file in files]
            paper = milliseconds(lambda x: baselines.eager_scores(self.paper, [x]), own, 1)
            origin = next(p.origin for p in self.detector.card.profiles if p.name == sensor)
            show(f"  {sensor}, {origin}", "ms", milliseconds(self.detector.check, own), paper=paper)
        paper = milliseconds(
            lambda file: baselines.eager_scores(self.paper, [baselines.decode(file)]), self.files, 1
        )
        show("file to verdict", "ms", milliseconds(self.detector.check, self.files), paper=paper)
        show("  decoding", "ms", milliseconds(ridgeguard.read, self.files))

    def http(self):
        bodies = [file.read_bytes() for file in self.files]
        with serving(self.model) as (_, connect):
            connection = connect()
            served = milliseconds(lambda body: post(connection, body), bodies)
        show("HTTP", "ms", served, Python=milliseconds(self.detector.check, bodies))

    def cold(self):
        ours, paper = (
            statistics.median(measure(*command, self.files[0])[0] for _ in range(5))
            for command in ((*RIDGEGUARD, "check", self.model), self.script)
        )
        show("cold start", "s", ours, paper=paper)

    def folder(self, count=10_000):
        """The baseline's time a file comes from a smaller folder, less its start."""
        start = measure(*self.script, self.files[0])[0]
        few = self.links(BASELINE_FILES, self.files)
        paper = min(measure(*self.script, few, size)[0] for size in BASELINE_BATCHES) - start
        seconds = self.scan(count, self.files)
        show("  a file", "ms", 1000 * seconds / count, paper=1000 * paper / BASELINE_FILES)

    def memory(self):
        """On the first sensor's files, which keeps the large run short."""
        for count in (10_000, 100_000):
            self.scan(count, next(iter(self.by_sensor.values())))

    def scan(self, count, files):
        command = *RIDGEGUARD, "check", self.model, self.links(count, files)
        seconds, cores, peak = measure(*command, "--out", self.scratch / "results.csv")
        print(f"{count} files | {seconds:.1f} s | {cores:.2f} cores | {peak:.0f} MB", flush=True)
        return seconds

    def links(self, count, files):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for index, file in zip(range(count), itertools.cycle(files)):
            (folder / f"{index}.png").symlink_to(file)
        return folder

    def train(self):
        """On each sensor, with its spoofs and from 20 live prints. The paper's is projected."""
        batch = baselines.regions(map(baselines.decode, self.files[: baselines.BATCH]))
        step = milliseconds(baselines.plain_training_step(), [batch]) / 1000
        for sensor in self.data.sensors:
            samples, out = self.data.select("train", sensor), ("--out", self.scratch / "m.model")
            ours, _, peak = measure(*RIDGEGUARD, "train", self.root, "--sensor", sensor, *out)
            paper = 50 * len(samples) / baselines.BATCH * step
            show(f"train {sensor}, in {peak:.0f} MB", "s", ours, paper=paper)
            (live := self.scratch / sensor / "live").mkdir(parents=True)
            for sample in random.Random(0).sample([s for s in samples if s.is_live], 20):
                (live / sample.path.name).symlink_to(sample.path)
            show("  from 20 live prints", "s", measure(*RIDGEGUARD, "train", live.parent, *out)[0])

    def gan(self):
        how, machine = baselines.PAPER.gan, Machine(torch.device("cpu"))
        images = [torch.rand(2, 1, 1, how.crop, how.crop) * 2 - 1]
        step = baselines.plain_gan_step(how)
        plain = milliseconds(lambda pair: step(*pair), images, 2)
        keep_freed_memory()  # as the commands do
        gan, rng = CycleGan(how, machine), np.random.default_rng(0)
        ours = milliseconds(lambda pair: gan.learn(*pair, rng), images, 2)
        show("CycleGAN step", "s", ours / 1000, plain=plain / 1000)

    def formats(self):
        for sensor, (file, *_) in self.by_sensor.items():
            image, times = Image.open(file).convert("L"), []
            for name in ("PNG", "BMP", "TIFF", "JPEG", "JPEG2000", "PPM"):
                image.save(content := BytesIO(), name)
                times.append(
                    f"{name} {milliseconds(ridgeguard.read, [content.getvalue()] * 5):.2f}"
                )
            wsq = milliseconds(lambda pixels: compress(pixels, "wsq", 15), [np.asarray(image)])
            print(f"decoding, {sensor}, ms | {' | '.join(times)} | WSQ both ways {wsq:.0f}")


PARTS = ("one", "http", "cold", "folder", "formats", "train", "gan", "memory")  # gan tunes malloc


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("livdet", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.livdet, arguments.model, Path(scratch))
        for part in arguments.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
