"""Time and peak memory of each command on a small and a large simulated data set.

python benchmarks/growth.py [--images 2000 20000]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from processes import RIDGEGUARD, measure

from ridgeguard.parallel import map_in_processes, usable_cores
from ridgeguard.simulate import SENSORS, write_tree


def write_sensor(root, per_class, sensor):
    write_tree(root, per_class=per_class, sensors=[sensor])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, nargs="+", default=[2000, 20000])
    for images in parser.parse_args().images:
        with tempfile.TemporaryDirectory() as folder:
            data, one, every, report = (
                Path(folder, n) for n in ("data", "1.model", "4.model", "r")
            )
            write = partial(write_sensor, data, images // (4 * len(SENSORS)))
            list(map_in_processes(write, SENSORS, usable_cores()))
            target = "--target", data / "Training/SimB/Live", "--out", Path(folder, "new.model")
            commands = {
                "inspect": ("inspect", data),
                "train --epochs 1": ("train", data, "--epochs", 1, "--keep-failed", "--out", every),
                "evaluate": ("evaluate", every, data),
                "evaluate --report": ("evaluate", every, data, "--report", report),
                "train, one sensor": (
                    "train",
                    data,
                    "--sensor",
                    "SimA",
                    "--epochs",
                    1,
                    "--keep-failed",
                    "--out",
                    one,
                ),
                "adapt, all of one sensor's live prints": ("adapt", one, *target, "--keep-failed"),
            }
            for name, command in commands.items():
                seconds, _, peak = measure(*RIDGEGUARD, *command)
                print(f"{images} images | {name} | {seconds:.1f} s | {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
