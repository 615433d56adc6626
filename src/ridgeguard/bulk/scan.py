"""From the paths that a user names to each file's results, in order."""

import hashlib
import itertools
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ridgeguard import cluster
from ridgeguard.detector import Detector, Result, Verdict
from ridgeguard.detector.detector import RawSize
from ridgeguard.files import file_name, write_atomically
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import find_images
from ridgeguard.model import Model
from ridgeguard.parallel import map_in_processes, map_in_threads, usable_cores
from ridgeguard.runtime import Device

_FILES_A_TASK = 64
_FILES_WORTH_PROCESSES = 1000  # they start slower than threads, but share no interpreter lock
_MOST_PROCESSES = 32
_PICTURE_NAME = re.compile(r"[\w-]*-[0-9a-f]{8}-\d+\.png")
_detectors: dict[str, Detector] = {}  # a worker's, kept between its tasks

Checked = tuple[list[Result], int]
"""A file's results, and what `Job.key` gave for it just before."""


@dataclass(frozen=True)
class Job:
    model: Model
    any_sensor: bool = False
    raw_size: RawSize = None
    explain: Path | None = None
    """The folder for pictures."""
    device: Device = "cpu"
    key: Callable[[str], int] | None = None
    """Identifies a file's content, for a run that can be resumed."""
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def detector(self) -> Detector:
        return Detector(self.model, any_sensor=self.any_sensor, device=self.device)

    def identity(self) -> bytes:
        """Changes with anything that would change a result."""
        return ascii((self.model.id, self.any_sensor, self.raw_size, self.explain)).encode()


def files_in(paths: Iterable[str], pictures: Path | None = None) -> Iterator[str]:
    """Files as named, and folders' files but for those that we drew in `pictures`.

    A folder with none stays, and becomes an error.
    """
    drawn = pictures and pictures.resolve()
    for path in paths:
        is_empty = True
        for file in find_images(path, go_on=True) if path and Path(path).is_dir() else ():
            if not (_PICTURE_NAME.fullmatch(file.name) and file.parent.resolve() == drawn):
                is_empty = False
                yield str(file)
        if is_empty:
            yield path


def scan(job: Job, files: Iterable[str], ray: str | None = None) -> Iterator[Checked]:
    waiting = iter(files)
    first = list(itertools.islice(waiting, _FILES_WORTH_PROCESSES))
    waiting = itertools.chain(first, waiting)
    chunks = itertools.batched(waiting, _FILES_A_TASK, strict=False)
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


def touch(job: Job, files: list[str]) -> Checked:
    """One result for the frames in `files`."""
    detector = job.detector()
    for file in files if job.explain else ():
        _check(detector, job, file)
    result = detector.check_touch(files, raw_size=job.raw_size)
    return [_with_folder_reason(replace(result, path=result.path or files[0]))], 0


def _check_chunk(shared: tuple[Job, Path], files: Iterable[str]) -> list[Checked]:
    job, folder = shared
    os.chdir(folder)
    if job.name not in _detectors:
        _detectors.clear()
        _detectors[job.name] = job.detector()
    return [_check(_detectors[job.name], job, file) for file in files]


def _check(detector: Detector, job: Job, file: str) -> Checked:
    key = job.key(file) if job.key else 0
    if job.explain is None:
        results = detector.check_all(file, raw_size=job.raw_size)
    else:
        explained = detector.explain(file, raw_size=job.raw_size)
        results = [result for result, _ in explained]
        for result, picture in explained:
            _replace_picture(job.explain / _picture_name(file, result), picture)
    return list(map(_with_folder_reason, results)), key


def _with_folder_reason(result: Result) -> Result:
    if result.verdict is Verdict.ERROR and os.path.isdir(result.path or ""):  # noqa: PTH112
        return replace(result, reason="the folder holds no images, or can't be listed")
    return result


def _replace_picture(path: Path, picture: Pixels | None) -> None:
    from ridgeguard.detector.pictures import to_png
    from ridgeguard.outputs import PICTURE, check_replaceable

    check_replaceable(path, PICTURE)
    if picture is None:
        path.unlink(missing_ok=True)  # it shows what the file held before
    else:
        write_atomically(path, to_png(picture))


def _picture_name(file: str, result: Result) -> str:
    """Unique, as one name occurs in many folders."""
    stem = file_name(Path(file).stem)
    return f"{stem}-{hashlib.sha256(os.fsencode(file)).hexdigest()[:8]}-{result.index}.png"
