"""The device, and this process's place among those that torchrun started."""

import os
import timeit
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, distributed, nn

from ridgeguard.errors import SettingsError
from ridgeguard.training.replay import CALLS_TO_TIME, Replayed, Step


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on the number of threads, so this gives one result however work is shared."""
    was = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(was)


def _best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Machine:
    device: torch.device = field(default_factory=_best_device)
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes files."""
        return self.rank == 0

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    def place(self, module: nn.Module) -> None:
        module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def send(self, values: Any) -> Tensor:
        tensor = torch.as_tensor(values)
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.is_gpu else tensor

    def mixed_precision(self, *, on_cpu: bool = False) -> AbstractContextManager[Any]:
        """bfloat16 where the hardware has it. On a CPU it pays only for dense convolutions."""
        if self.is_gpu:
            enabled = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            enabled = on_cpu and torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)

    def repeated(self, step: Step) -> Step:
        """For a step that is taken many times. With other processes it is run as it is."""
        return Replayed(step) if self.is_gpu and self.processes == 1 else step

    def seconds_of(self, step: Callable[[], Tensor]) -> float:
        """Once it is up to speed. Reading its result waits for a GPU."""
        calls = CALLS_TO_TIME if self.is_gpu else 2
        return min(timeit.repeat(lambda: step().tolist(), number=1, repeat=calls))

    def from_leader(self, value: Any) -> Any:
        shared = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(shared)
        return shared[0]


@contextmanager
def isolated() -> Iterator[None]:
    """Leave the host program its random numbers and its cuDNN setting."""
    was, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True  # shapes repeat
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        torch.backends.cudnn.benchmark = was


@contextmanager
def joined() -> Iterator[Machine]:
    """Join torchrun's other processes, if there are any."""
    with isolated():
        if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "RANK" not in os.environ:
            yield Machine()
            return
        device = _best_device()
        if device.type == "cuda":
            if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > (gpus := torch.cuda.device_count()):
                raise SettingsError(
                    f"this machine has {gpus} GPUs: give torchrun --nproc-per-node gpu"
                )
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        has_nccl = device.type == "cuda" and distributed.is_nccl_available()  # not on Windows
        distributed.init_process_group("nccl" if has_nccl else "gloo")
        try:
            yield Machine(device, distributed.get_rank(), distributed.get_world_size())
        finally:
            distributed.destroy_process_group()
