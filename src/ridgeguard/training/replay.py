"""Recording a step's GPU kernels once, since launching them takes longer than running them."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Step = Callable[..., Sequence[Tensor]]

_CALLS_BEFORE_RECORDING = 3  # cuDNN first tries its kernels out
CALLS_TO_TIME = _CALLS_BEFORE_RECORDING + 2


class Replayed:
    """`step` as a CUDA graph. It must do the same on every call, with tensors of the same shapes.

    Each call overwrites the last one's gradients.
    """

    def __init__(self, step: Step) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self._inputs: Sequence[Tensor] = ()
        self._outputs: Sequence[Tensor] = ()

    def __call__(self, *inputs: Tensor) -> Sequence[Tensor]:
        self._calls += 1
        if self._calls <= _CALLS_BEFORE_RECORDING:
            return self._on_own_stream(inputs)
        if not self._inputs:
            self._inputs = [each.clone() for each in inputs]
            # The host program's other threads may be using the GPU too.
            with torch.cuda.graph(self._graph, None, self._stream, "thread_local"):
                self._outputs = self._step(*self._inputs)
        for recorded, given in zip(self._inputs, inputs, strict=True):
            recorded.copy_(given)
        self._graph.replay()
        return [each.clone() for each in self._outputs]

    def _on_own_stream(self, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            outputs = self._step(*inputs)
        torch.cuda.synchronize()
        return outputs
