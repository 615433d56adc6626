"""Mutate valid files, and check that the reader answers each with prints or a clear error.

python benchmarks/fuzz.py iso --seconds 120 [MORE_SEED_FILES...]
"""

import argparse
import base64
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from ridgeguard.errors import ImageError
from ridgeguard.formats import read, wsq_available

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from formats import samples

SIZE = (96, 88)
SLOW_SECONDS = 5
EDGE_BYTES = b"\0\1\2\x1c\x1d\x1e\x1f\x7f\x80\xfe\xff.:-9"
EDGE_NUMBERS = (0, 1, 4, 13, 14, 15, 16, 17, 255, 999, 9000, 65535, 2**31, 2**32 - 1, 10**20)


def build_seeds(target: str) -> list[bytes]:
    pixels = samples.ridges(*SIZE)
    deep = pixels.astype(np.uint16) << 4
    raw, raw_12 = pixels.tobytes(), deep.astype(">u2").tobytes()
    wsq = [samples.wsq(pixels)] if wsq_available() else []
    coded = [samples.saved(pixels, kind) for kind in ("PNG", "JPEG", "JPEG2000")] + wsq
    if target == "wsq":
        return wsq
    if target == "iso":
        payloads = [(raw, 0, 8), (raw_12, 0, 12), (raw[: len(raw) // 2], 1, 4)]
        payloads += [(data, 6, 8) for data in coded]
        return [
            edition([(1, data), (7, data)], SIZE, compression, depth)
            for edition in (samples.iso_2005, samples.iso_2011)
            for data, compression, depth in payloads
        ] + [
            samples.iso_2011([(2, raw)], SIZE, certified=True),
            samples.iso_2005([(2, raw)], SIZE, product=bytes(4)),
        ]
    if target == "ansi-nist":
        records = [samples.type_4(1, raw, SIZE), samples.type_14(2, raw, SIZE)]
        records += [samples.type_14(3, raw_12, SIZE, depth=12)]
        records += [samples.type_4(4, data, SIZE, 1) for data in coded]
        records += [samples.type_14(13, data, SIZE, "PNG") for data in coded]
        text = samples.tagged(2, {2: 0, 3: "text"})
        return [samples.ansi_nist(text, record, records[0]) for record in records]
    image = Image.fromarray(pixels)
    return [
        *coded[:3],
        *(samples.saved(image.convert(m), k) for m in ("P", "RGB") for k in ("PNG", "BMP", "TIFF")),
        samples.saved(deep, "PNG"),
        samples.saved(pixels, "JPEG", progressive=True),
        samples.saved(pixels, "TIFF", save_all=True, append_images=[image]),
        samples.saved(pixels, "TIFF", compression="tiff_lzw"),
        samples.pgm(deep, 4095),
        b"P2 %d %d 4095 " % SIZE + " ".join(map(str, deep.flat)).encode(),
        samples.lossless_jpeg(pixels),
        samples.run_length_bmp(pixels),
        samples.tiff(np.dstack([deep] * 3), ">", photometric=2, planes=True),
        samples.png(*SIZE, np.dstack([deep] * 3).astype(">u2"), depth=16, colour=2),
        base64.b64encode(coded[0]),
    ]


def mutate(seed: bytes, rng: random.Random) -> bytes:
    data = bytearray(seed)
    # Most bytes are pixels, so aim at the start and at what looks like a header.
    headers = [0, *(m.start() for m in re.finditer(rb"\d\.0\d\d:|\xff[\xa0-\xa8]|\0\0", seed))]
    for _ in range(rng.choice((1, 1, 1, 2, 4, 8))):
        near_header = rng.choice((0, rng.choice(headers))) + rng.randrange(80)
        at = near_header if rng.random() < 0.8 else rng.randrange(len(seed))
        size = rng.choice((1, 2, 4))
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randrange(1, 64)]
            case 2:
                start = rng.randrange(len(seed))
                data[at:at] = seed[start : start + rng.randrange(1, 64)]
            case 3:
                data[at : at + 1] = [rng.choice(EDGE_BYTES)]
            case 4:
                data[at : at + size] = (rng.choice(EDGE_NUMBERS) % 256**size).to_bytes(size)
            case 5:
                digits = b"%d" % rng.choice(EDGE_NUMBERS)
                data[at : at + len(digits)] = digits
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def outcome_of(data: bytes) -> str:
    try:
        prints = read(data)
    except ImageError:
        return "refused"
    except Exception as error:
        return f"FAILED with {type(error).__name__}"
    sound = prints and all(p.pixels.dtype == np.uint8 and p.pixels.ndim == 2 for p in prints)
    return "read" if sound else "FAILED with bad pixels"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=("iso", "ansi-nist", "wsq", "images"))
    parser.add_argument("files", nargs="*", type=Path, help="more seed files")
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    seeds = build_seeds(options.target) + [file.read_bytes() for file in options.files]
    if not seeds:
        parser.error("the wsq package is not installed")
    rng = random.Random(options.seed)
    outcomes: Counter[str] = Counter()
    slowest = 0.0
    deadline = time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        data = mutate(rng.choice(seeds), rng)
        start = time.monotonic()
        outcome = outcome_of(data)
        slowest = max(slowest, seconds := time.monotonic() - start)
        outcome = "FAILED by being slow" if seconds > SLOW_SECONDS else outcome
        outcomes[outcome] += 1
        if outcome.startswith("FAILED"):
            with tempfile.NamedTemporaryFile(prefix="fuzz-", delete=False) as kept:
                kept.write(data)
            print(f"{outcome}: {kept.name}", file=sys.stderr)
    print(f"{options.target}: {outcomes.total()} files, {dict(outcomes)}, slowest {slowest:.2f} s")
    return int(any(outcome.startswith("FAILED") for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
