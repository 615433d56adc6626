"""From the paths that a user names to each file's results, in order."""

import hashlib
import itertools
import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ridgeguard import cluster
from ridgeguard.detector import Detector, Result, Verdict
from ridgeguard.detector.detector import RawSize
from ridgeguard.detector.pictures import to_png
from ridgeguard.files import file_name, write_atomically
from ridgeguard.formats import find_images
from ridgeguard.model import Model
from ridgeguard.parallel import map_in_processes, map_in_threads, usable_cores
from ridgeguard.runtime import Device

_FILES_A_TASK = 64
_FILES_WORTH_PROCESSES = 1000  # they start slower than threads, but share no interpreter lock
_MOST_PROCESSES = 32
_detectors: dict[str, Detector] = {}  # a worker's, kept between its tasks


@dataclass(frozen=True)
class Job:
    model: Model
    any_sensor: bool = False
    raw_size: RawSize = None
    explain: Path | None = None
    """The folder for pictures."""
    device: Device = "cpu"
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def detector(self) -> Detector:
        return Detector(self.model, any_sensor=self.any_sensor, device=self.device)

    def identity(self) -> bytes:
        """Changes with anything that would change a result."""
        return self.model.to_bytes() + repr((self.any_sensor, self.raw_size)).encode()


def files_in(paths: Iterable[str], leave_out: Path | None = None) -> Iterator[str]:
    """Files as named and folders' files. A folder with none stays, and becomes an error."""
    skipped = leave_out.absolute() if leave_out else None
    for path in paths:
        is_empty = True
        for file in find_images(path, go_on=True) if path and Path(path).is_dir() else ():
            if skipped is None or file.absolute().parent != skipped:
                is_empty = False
                yield str(file)
        if is_empty:
            yield path


def scan(job: Job, files: Iterable[str], ray: str | None = None) -> Iterator[list[Result]]:
    waiting = iter(files)
    first = list(itertools.islice(waiting, _FILES_WORTH_PROCESSES))
    waiting = itertools.chain(first, waiting)
    chunks = iter(lambda: list(itertools.islice(waiting, _FILES_A_TASK)), [])
    shared, processes = (job, Path.cwd()), min(usable_cores(), _MOST_PROCESSES)
    if ray is not None:
        with cluster.connected(ray):
            for chunk in cluster.map_on_ray(_check_chunk, shared, chunks, gpu=job.device == "cuda"):
                yield from chunk
    elif len(first) < _FILES_WORTH_PROCESSES or processes == 1 or job.device == "cuda":
        yield from map_in_threads(partial(_check, job.detector(), job), waiting)
    else:
        for chunk in map_in_processes(partial(_check_chunk, shared), chunks, processes):
            yield from chunk


def _check_chunk(shared: tuple[Job, Path], files: list[str]) -> list[list[Result]]:
    job, folder = shared
    os.chdir(folder)
    if job.name not in _detectors:
        _detectors.clear()
        _detectors[job.name] = job.detector()
    return [_check(_detectors[job.name], job, file) for file in files]


def _check(detector: Detector, job: Job, file: str) -> list[Result]:
    if job.explain is None:
        results = detector.check_all(file, raw_size=job.raw_size)
    else:
        explained = detector.explain(file, raw_size=job.raw_size)
        results = [result for result, _ in explained]
        for result, picture in explained:
            if picture is not None:
                write_atomically(job.explain / _picture_name(file, result), to_png(picture))
    if results[0].verdict is Verdict.ERROR and file and os.path.isdir(file):  # noqa: PTH112
        return [replace(results[0], reason="the folder holds no images, or can't be listed")]
    return results


def _picture_name(file: str, result: Result) -> str:
    """Unique, as one name occurs in many folders."""
    stem = file_name(Path(file).stem)
    return f"{stem}-{hashlib.sha256(os.fsencode(file)).hexdigest()[:8]}-{result.index}.png"
