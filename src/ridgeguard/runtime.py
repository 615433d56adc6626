"""Running an exported network on ONNX Runtime."""

import os
from typing import Literal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import numpy as np
import onnxruntime

from ridgeguard.errors import ModelError, SettingsError
from ridgeguard.fingerprint import Floats, Pixels

onnxruntime.disable_telemetry_events()

Device = Literal["cpu", "cuda"]
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


class Session:
    """Safe to call from several threads."""

    def __init__(self, graph: bytes, device: Device = "cpu") -> None:
        if device not in _PROVIDERS:
            raise SettingsError(f"the device must be cpu or cuda, not {device!r}")
        provider = _PROVIDERS[device]
        missing = SettingsError(
            "ONNX Runtime can't use CUDA here: install onnxruntime-gpu in place of onnxruntime, "
            "on a machine with an NVIDIA driver"
        )
        if provider not in onnxruntime.get_available_providers():
            raise missing
        options = onnxruntime.SessionOptions()
        # One thread a print: prints run side by side, and idle helpers would spin.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=[provider])
        except Exception as error:  # its error types share no base
            raise ModelError(f"the model's network can't be loaded: {error}") from error
        if provider not in self._session.get_providers():
            raise missing

    def run(self, images: Pixels) -> tuple[Floats, Floats]:
        """A logit and an embedding for each image."""
        try:
            logits, embeddings = self._session.run(None, {"images": images})
        except Exception as error:
            raise ModelError(f"the model's network failed: {error}") from error
        if not np.isfinite(logits).all():
            raise ModelError("the model's network is damaged: it gave no number")
        return logits, embeddings
