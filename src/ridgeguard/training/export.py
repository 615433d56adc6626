"""Between torch networks and their stored form."""

import contextlib
import logging
import warnings
from collections.abc import Iterator, Sequence

import onnx
import safetensors.torch
import torch

from ridgeguard.card import NetworkCard
from ridgeguard.errors import ModelError
from ridgeguard.fingerprint import Pixels
from ridgeguard.model import StoredNetwork
from ridgeguard.networks.classifier import Classifier
from ridgeguard.runtime import Session
from ridgeguard.stages.tensors import OPSET

_PARITY = 1e-4
_BATCH_SIZES = (1, 3, 8)


def store_network(network: Classifier, probes: Pixels) -> StoredNetwork:
    """Export `network`, and make sure that ONNX Runtime gives its scores.

    `probes` should be prints: on noise, activations grow until rounding swamps them.
    """
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    with _quietly():
        program = torch.onnx.export(
            network,
            (torch.zeros(2, *probes.shape[1:], dtype=torch.uint8),),
            input_names=["images"],
            output_names=["logits", "embeddings"],
            dynamic_shapes=({0: "batch"},),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = _without_traces(program.model_proto).SerializeToString()
    session = Session(graph)
    for size in _BATCH_SIZES:
        with torch.no_grad():
            expected = network(torch.from_numpy(probes[:size]))[0].sigmoid()
        gap = (
            (torch.from_numpy(session.run(images=probes[:size])["logits"]).sigmoid() - expected)
            .abs()
            .max()
        )
        if gap > _PARITY:
            raise ModelError(f"the exported network's scores differ from torch's by {gap:.1e}")
    weights = {name: values.contiguous() for name, values in network.state_dict().items()}
    return StoredNetwork(graph, safetensors.torch.save(weights))


def load_weights(
    network: Classifier, heads: Sequence[str], card: NetworkCard, stored: StoredNetwork
) -> None:
    """Each head starts from the stored one of its name, or else from the first."""
    rows = [card.heads.index(head) if head in card.heads else 0 for head in heads]
    try:
        weights = safetensors.torch.load(stored.weights)
        network.load_state_dict(
            weights | {n: weights[n][rows] for n in ("judge.weight", "judge.bias")}
        )
    except (RuntimeError, LookupError, safetensors.SafetensorError) as error:
        raise ModelError(f"the model's weights don't fit its card: {error}") from error


def _without_traces(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stack traces hold this machine's paths."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    return model


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns about itself, which users can do nothing about."""
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.setLevel(level)
