"""The service under many clients, a tenth of them sending bad files.

python benchmarks/load.py MODEL FOLDER [--clients 64] [--seconds 60]
"""

import argparse
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from processes import megabytes, post, serving

from ridgeguard import Detector
from ridgeguard.formats import find_images

FILES = 200
PAUSE_AFTER_REFUSAL = 0.05


def client(connection, cases, deadline, rng):
    """The status and seconds of each request. Any answer but the expected one is an error."""
    log = []
    while (start := time.monotonic()) < deadline:
        body, expected = rng.choice(cases)
        status, text = post(connection, body)
        log.append((status, time.monotonic() - start))
        answer = json.loads(text)
        if status == 503:
            assert answer["verdict"] == "error"
            time.sleep(PAUSE_AFTER_REFUSAL)
        else:
            assert (answer["verdict"], answer["score"]) == (expected.verdict, expected.score)
    return log


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    rng, detector = random.Random(0), Detector.load(arguments.model)
    files = rng.choices(list(find_images(arguments.folder)), k=FILES)
    good = [file.read_bytes() for file in files]
    bad = [body[: rng.randrange(len(body))] for body in good[:20]]
    bad += [
        b"",
        rng.randbytes(5000),
        b"P5 90000 90000 255 ",
        b"\xff\xa0\xff\xa8" + rng.randbytes(999),
    ]
    good, bad = ([(body, detector.check(body)) for body in bodies] for bodies in (good, bad))

    with (
        serving(arguments.model) as (server, connect),
        ThreadPoolExecutor(arguments.clients) as pool,
    ):
        post(connect(), good[0][0])
        deadline, memory = time.monotonic() + arguments.seconds, []
        clients = [
            pool.submit(client, connect(), good if n % 10 else bad, deadline, random.Random(n))
            for n in range(arguments.clients)
        ]
        for _ in range(6):
            time.sleep(arguments.seconds / 6)
            memory.append(round(megabytes(server)))
        log = [entry for each in clients for entry in each.result()]
    print(f"Every answer was the request's own or a refusal. Megabytes over time: {memory}")
    for status, count in sorted(Counter(status for status, _ in log).items()):
        median, slow = np.percentile([1000 * s for each, s in log if each == status], [50, 99])
        print(f"{status}: {count} requests, median {median:.0f} ms, 99th percentile {slow:.0f} ms")


if __name__ == "__main__":
    main()
