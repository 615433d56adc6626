"""The LivDet competitions' protocol."""

import logging
import math
import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ridgeguard.detector import Detector, Result
from ridgeguard.errors import DataError
from ridgeguard.files import replacing
from ridgeguard.parallel import map_in_threads

_log = logging.getLogger(__name__)
NOT_PROCESSED = -1000
EMBEDDING_BYTES = 512


def livdet_score(result: Result) -> int:
    """Rounded down, so that only a live print reaches 50."""
    if result.score is None:
        return NOT_PROCESSED
    score = math.floor(100 * result.score)
    return score if result else min(score, 49)


def run_protocol(detector: Detector, listing: Path, out: Path, embeddings: Path | None) -> None:
    try:
        lines = listing.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise DataError(f"{listing} is not text saved as UTF-8") from error
    paths = [_path(line, listing.parent) for line in lines if line.strip()]
    if not paths:
        raise DataError(f"{listing} lists no images")
    with ExitStack() as stack:
        scores = stack.enter_context(stack.enter_context(replacing(out)).open("w"))
        vectors = None
        if embeddings:
            vectors = stack.enter_context(stack.enter_context(replacing(embeddings)).open("wb"))
        for result in map_in_threads(detector.check, paths):
            scores.write(f"{livdet_score(result)}\n")
            if result.score is None:
                _log.warning("%s: %s", result.path, result.reason)
            if vectors and result.embedding is None:
                vectors.write(bytes(EMBEDDING_BYTES))
            elif vectors:
                vectors.write(np.asarray(result.embedding, "<f4").tobytes())


def _path(line: str, beside: Path) -> str:
    """As written if that exists; else with Windows' slashes turned, or beside the list."""
    written = line.strip().strip('"')
    turned = written.replace("\\", "/")
    return next(filter(os.path.isfile, (written, turned, str(beside / turned))), written)
