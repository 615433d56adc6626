"""Running a network's inner convolutions on 8-bit integers, which halves their time."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx

from ridgeguard.fingerprint import Pixels
from ridgeguard.runtime import Session

_MOST_LOGIT_ERROR = 0.15  # patches of one print differ by ten times as much


def quantised(graph: bytes, images: Pixels) -> bytes:
    """`images` give each layer's range. If their logits would change much, nothing is changed."""
    from onnxruntime import quantization  # after `runtime`, which turns its telemetry off

    class Images(quantization.CalibrationDataReader):  # type: ignore[misc]
        batches = iter(np.array_split(images, max(1, len(images) // 32)))

        def get_next(self) -> dict[str, Pixels] | None:
            batch = next(self.batches, None)
            return None if batch is None else {"images": batch}

    model = onnx.load_from_string(graph)
    # Faint detail would be lost in the first convolution's input.
    first = next(node.name for node in model.graph.node if node.op_type == "Conv")
    with tempfile.TemporaryDirectory() as folder:
        # It gives advice through the root logger, and would set that up if it had no handler.
        logging.root.addHandler(silence := logging.NullHandler())
        logging.root.addFilter(drop := lambda record: "quantization" not in record.pathname)
        try:
            quantization.quantize_static(
                model,
                path := Path(folder, "network.onnx"),
                Images(),
                op_types_to_quantize=["Conv", "Relu", "MaxPool"],
                nodes_to_exclude=[first],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # or sums overflow on some processors, and verdicts differ
            )
        finally:
            logging.root.removeHandler(silence)
            logging.root.removeFilter(drop)
        small = path.read_bytes()
    before, after = (Session(each).run(images=images)["logits"] for each in (graph, small))
    return small if np.sqrt(np.mean((after - before) ** 2)) <= _MOST_LOGIT_ERROR else graph
