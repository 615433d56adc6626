"""The LivDet competitions' protocol."""

import logging
import math
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ridgeguard.detector import Detector, Result
from ridgeguard.errors import DataError
from ridgeguard.files import listed_file, replacing
from ridgeguard.outputs import Kind, guard
from ridgeguard.parallel import map_in_threads

_log = logging.getLogger(__name__)
NOT_PROCESSED = -1000
EMBEDDING_BYTES = 512


def _sealed_kind(name: str, *suffixes: str) -> Kind:
    """The protocol leaves no room for a mark, and a user's labels are a list of numbers too.

    So the mark is in the microseconds of the file's date, which any edit removes.
    """
    return Kind(name, suffixes, lambda path: path.stat().st_mtime_ns % 10**9 == _seal(name))


def _seal(name: str) -> int:
    return zlib.crc32(name.encode()) % 10**6 * 1000


SCORES = _sealed_kind("a list of LivDet scores", ".txt", ".csv", ".tsv")
EMBEDDINGS = _sealed_kind("a file of embeddings", ".bin", ".txt")


def livdet_score(result: Result) -> int:
    """Rounded down, so that only a live print reaches 50."""
    if result.score is None:
        return NOT_PROCESSED
    score = math.floor(100 * result.score)
    return score if result else min(score, 49)


def _read_list(listing: Path) -> list[str]:
    try:
        lines = listing.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise DataError(f"{listing} is not text saved as UTF-8") from error
    paths = [_path(line, listing.parent) for line in lines if line.strip()]
    if not paths:
        raise DataError(f"{listing} lists no images")
    return paths


def run_protocol(detector: Detector, listing: Path, out: Path, embeddings: Path | None) -> None:
    paths = _read_list(listing)
    with ExitStack() as stack:
        stack.enter_context(
            guard((out, SCORES), (embeddings, EMBEDDINGS), inputs=[listing, *paths])
        )
        scores = stack.enter_context(_writing(out, SCORES))
        vectors = stack.enter_context(_writing(embeddings, EMBEDDINGS)) if embeddings else None
        for result in map_in_threads(detector.check, paths):
            scores.write(f"{livdet_score(result)}{os.linesep}".encode())
            if result.score is None:
                _log.warning("%s: %s", result.path, result.reason)
            if vectors and result.embedding is None:
                vectors.write(bytes(EMBEDDING_BYTES))
            elif vectors:
                vectors.write(np.asarray(result.embedding, "<f4").tobytes())


@contextmanager
def _writing(path: Path, kind: Kind) -> Iterator[BinaryIO]:
    with replacing(path) as partial:
        with partial.open("wb") as file:
            yield file
        now = time.time_ns()
        os.utime(partial, ns=(now, now - (now - _seal(kind.name)) % 10**9))


def _path(line: str, beside: Path) -> str:
    """Relative to the working folder, or else to the list."""
    written = line.strip().strip('"')
    return listed_file(written, "") or listed_file(written, beside) or written
