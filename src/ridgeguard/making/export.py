"""The whole detector as one ONNX file, and test vectors for a port to check itself against."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from ridgeguard.files import write_atomically
from ridgeguard.fingerprint import Pixels
from ridgeguard.model import Model
from ridgeguard.outputs import Kind, folder_of
from ridgeguard.runtime import Session
from ridgeguard.simulate import MATERIALS, SENSORS, render
from ridgeguard.stages.pipeline import for_export

VECTORS = Kind(
    "a folder of test vectors", (), folder_of(r"simulated-[\w-]+\.pgm|expected\.csv"), True
)


def vectors_folder(out: Path) -> Path:
    return Path(f"{out}.vectors")


def write_export(model: Model, out: Path) -> None:
    graph = for_export(model.graph, model.id, model.card.notices())
    session, lines = Session(graph), ["file,verdict,score,code,sensor"]
    for name, pixels in _simulated_prints(model).items():
        Image.fromarray(pixels).save(file := BytesIO(), "PPM")
        write_atomically(path := vectors_folder(out) / f"simulated-{name}.pgm", file.getvalue())
        lines.append(",".join(map(str, [path.name, *session.run(pixels=pixels).values()])))
    write_atomically(vectors_folder(out) / "expected.csv", "\n".join([*lines, ""]))
    write_atomically(out, graph)


def _simulated_prints(model: Model) -> dict[str, Pixels]:
    """No real print may leave with a model. A real sensor's graph refuses these."""
    prints = {
        f"{sensor}-{material or 'live'}": render(sensor, material, 2000 + number)
        for sensor in SENSORS
        for number, material in enumerate((None, *MATERIALS[1:3]))
    }
    live = prints[f"{SENSORS[0]}-live"]
    width, height = max(model.card.profiles[0].frames)
    framed = np.pad(live, [(0, height), (0, width)], "edge")[:height, :width]
    return prints | {
        "framed": np.ascontiguousarray(framed),
        "bordered": np.pad(live, 24),
        "faint": 255 - (255 - live) // 4,
        "partial": np.ascontiguousarray(live[80:170, 60:160]),
        "two-fingers": np.hstack([np.pad(live, 40, "edge")] * 2),
        "blank": np.full_like(live, 255),
        "one-pixel": live[:1, :1],
    }
