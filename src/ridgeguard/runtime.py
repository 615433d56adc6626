"""Running a graph on ONNX Runtime."""

import os
from collections.abc import Sequence
from typing import Any, Literal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import onnxruntime

from ridgeguard.errors import ModelError, SettingsError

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
        if device == "cuda":
            onnxruntime.preload_dlls()  # CUDA's libraries from pip are on no search path
        options = onnxruntime.SessionOptions()
        # One thread a print: prints run side by side, and idle helpers would spin.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for each size of image
        options.log_severity_level = 4
        try:
            # Falling back would use the CPU unasked, and print among the results.
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=[provider], enable_fallback=0
            )
        except Exception as error:  # its error types share no base
            raise ModelError(f"the model's graph can't be loaded: {error}") from error
        if provider not in self._session.get_providers():
            raise missing
        self._outputs = [each.name for each in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, wanted: Sequence[str] | None = None, /, **inputs: Any) -> dict[str, Any]:
        """The outputs that are wanted, or else all, by name."""
        wanted = wanted or self._outputs
        try:
            return dict(zip(wanted, self._session.run(wanted, inputs), strict=True))
        except Exception as error:
            raise ModelError(f"the model's graph failed: {error}") from error
