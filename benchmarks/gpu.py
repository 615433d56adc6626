"""Times on a GPU, with simulated prints. Run nothing else meanwhile.

python benchmarks/gpu.py [PART ...]

steps    one training step of the paper's network and of its CycleGAN, against plain PyTorch
train    the `train` command, on the GPU and on the same machine's CPU
scoring  --device cuda against cpu; needs onnxruntime-gpu
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import baselines
import numpy as np
import torch
from processes import RIDGEGUARD
from speed import milliseconds, show

import ridgeguard
from ridgeguard.simulate import write_tree
from ridgeguard.training.batches import Batch
from ridgeguard.training.gan_step import CycleGan
from ridgeguard.training.loop import Learner
from ridgeguard.training.machine import Machine, isolated

STORED = Path(__file__).parents[1] / "tests/stored"
STEPS = 30


def step_milliseconds(step):
    def several(_):
        for _ in range(STEPS):
            step()
        torch.cuda.synchronize()

    return milliseconds(several, [None]) / STEPS


@isolated()
def steps(_):
    paper, machine, rng = baselines.PAPER, Machine(), np.random.default_rng(0)
    size, side = paper.training.batch_size, paper.preprocessing.side
    images = rng.integers(0, 256, (size, side, side), np.uint8)
    batch = Batch(images, np.ones(size, np.float32), np.full((size, 1), 1 / size, np.float32))
    learner = Learner(baselines.paper_network(), paper.training, machine)
    plain = baselines.plain_training_step("cuda")
    ours = step_milliseconds(lambda: learner.learn(batch, 1e-4))
    show("the paper's network", "ms", ours, plain=step_milliseconds(lambda: plain(images)))

    pair = torch.rand(2, 1, 1, paper.gan.crop, paper.gan.crop, device="cuda") * 2 - 1
    gan, plain = CycleGan(paper.gan, machine), baselines.plain_gan_step(paper.gan, "cuda")
    ours = step_milliseconds(lambda: gan.learn(*pair, rng))
    show("its CycleGAN", "ms", ours, plain=step_milliseconds(lambda: plain(*pair)))


def train(scratch):
    def seconds(**environment):
        command = [*RIDGEGUARD, "train", tree, "--sensor", "SimA", "--out", scratch / "m.model"]
        start = time.perf_counter()
        subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
        return time.perf_counter() - start

    tree = write_tree(scratch / "tree", per_class=100)
    show("train", "s", seconds(), CPU=seconds(CUDA_VISIBLE_DEVICES=""))


def scoring(_):
    prints = [ridgeguard.read(path)[0].pixels for path in sorted(STORED.glob("prints/Sim*"))]
    for model in sorted(STORED.glob("*.model")):
        cpu, gpu = (ridgeguard.Detector.load(model, device=each) for each in ("cpu", "cuda"))
        same = sum(cpu.check(each).verdict == gpu.check(each).verdict for each in prints)
        work = f"{model.stem}, {same} of {len(prints)} verdicts the same"
        show(work, "ms", milliseconds(gpu.check, prints), CPU=milliseconds(cpu.check, prints))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, train, scoring)}
    print(torch.cuda.get_device_name(), torch.__version__)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
