"""One run of training, which goes on from its checkpoints when it is started again."""

import contextlib
import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import torch

from ridgeguard.files import write_atomically
from ridgeguard.progress import track
from ridgeguard.training.machine import Machine
from ridgeguard.version import release

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_CHECKPOINTS = 5
_MOST_TIME_SAVING = 0.02


class Run:
    """`identity` is all that shapes the result: other work's checkpoints are never taken up."""

    def __init__(self, out: Path, identity: Iterable[str], machine: Machine) -> None:
        self.machine = machine
        self._folder = out.with_name(f"{out.name}.run")
        self._key = hashlib.sha256(
            "\n".join([release(), *identity]).encode(errors="backslashreplace")
        ).hexdigest()[:16]

    def steps(
        self,
        stage: str,
        total: int,
        parts: Mapping[str, Any],
        status: Callable[[], str] = str,
        is_whole: Callable[[], bool] = lambda: True,
    ) -> Iterator[int]:
        """The steps still to do. The `state_dict` of each part is restored first, and saved.

        Progress shows `status()`. A checkpoint waits until `is_whole()`.
        """
        path = self._folder / f"{self._key}-{stage.lower().replace(' ', '-')}.checkpoint"
        start = 0
        if saved := self.machine.from_leader(_load(path) if self.machine.leads else None):
            start = saved["step"]
            for name, part in parts.items():
                part.load_state_dict(saved["parts"][name])
            _log.info("%s: resuming after step %d of %d", stage, start, total)
        due = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS
        for step in track(range(start, total), total - start, stage, status):
            yield step
            if (
                self.machine.leads
                and is_whole()
                and ((now := time.monotonic()) > due or step + 1 == total)
            ):
                states = {name: part.state_dict() for name, part in parts.items()}
                torch.save({"step": step + 1, "parts": states}, saving := BytesIO())
                write_atomically(path, saving.getvalue())  # torch would hide a full disk's cause
                took = time.monotonic() - now
                due = now + max(_SECONDS_BETWEEN_CHECKPOINTS, took / _MOST_TIME_SAVING)

    def finish(self) -> None:
        for path in self._folder.glob("*.checkpoint*"):
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._folder.rmdir()


def _load(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception:  # torch raises many types; the work can always be done again
        _log.warning("The checkpoint %s is damaged, so its stage starts again", path)
        return None
