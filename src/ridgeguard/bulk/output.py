"""A results file that a killed run takes up again, with no print lost, repeated or stale.

A hidden journal beside it has one record for each finished file, written after its results.
"""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from ridgeguard.bulk.lines import CSV_HEADER, csv_line, json_line
from ridgeguard.detector import Result, Verdict
from ridgeguard.errors import ImageError, SettingsError
from ridgeguard.files import replacing
from ridgeguard.formats.reader import load_bytes
from ridgeguard.outputs import Kind, opens_with
from ridgeguard.parallel import map_in_threads
from ridgeguard.version import release

_log = logging.getLogger(__name__)
# The keys of a file's name, of its bytes and of its lines in the results; then those lines' length.
_RECORD = np.dtype(
    [
        *((field, "<u8") for field in ("file", "content", "lines", "length")),
        ("verdicts", "u1", len(Verdict)),
    ]
)
_CSV = rb"path,verdict,score,reason,sensor,index,position(,code,advice,model)?\r\n"
_JSON = (
    rb'\{"path": @, "verdict": @, "score": @, "reason": @, "sensor": @, "index": @, "position": @'
    rb'(, "code": @, "advice": @, "model": @)?\}\n'
).replace(b"@", rb'([\w.-]+|"([^"\\]|\\.)*")')
RESULTS = Kind(
    "a results file", (".csv", ".jsonl", ".json", ".ndjson"), opens_with(_CSV + b"|" + _JSON)
)
UNKNOWN_CONTENT = 0


def content_key(file: str) -> int:
    """From the bytes, since a copy can keep a file's size and dates."""
    with suppress(ImageError):
        return _key(load_bytes(file))
    return UNKNOWN_CONTENT


class ResultsFile:
    """Use it inside `outputs.guard`. `files` are all that the run is to check."""

    def __init__(self, path: Path, identity: bytes, files: Iterable[str]) -> None:
        suffix = path.suffix.lower()
        if suffix not in RESULTS.suffixes:
            raise SettingsError(f"the results file must end in .csv or .jsonl, unlike {path}")
        self._path, self._journal_path = path, path.with_name(f".{path.name}.journal")
        self._identity = hashlib.sha256(release().encode() + identity).digest()
        self._line = csv_line if suffix == ".csv" else json_line
        self._header = CSV_HEADER.encode() if suffix == ".csv" else b""
        self._records = self._finished_records()
        self._is_current = self._unchanged(files) if len(self._records) else np.zeros(0, bool)
        kept = self._records[self._is_current]
        self._done, self._times = np.unique(kept["file"], return_counts=True)
        self._open: ExitStack | None = None
        self.earlier = Counter(dict(zip(Verdict, kept["verdicts"].sum(0).tolist(), strict=True)))
        """The verdicts of the killed run that still hold."""

    def __enter__(self) -> Self:
        # A finished file stays as it is until there is a result to put in its place.
        if len(self._records):
            kept, stale = self._is_current.sum(), (~self._is_current).sum()
            _log.info("Resuming after %d files; %d more have changed or gone", kept, stale)
            self._start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._open:
            with self._open:
                if error is None:
                    os.fsync(self._results.fileno())
            if error is None:
                self._journal_path.unlink()

    def still_to_do(self, files: Iterable[str]) -> Iterator[str]:
        for file in files:
            key = np.uint64(_key(os.fsencode(file)))
            at = self._done.searchsorted(key)
            if at < len(self._done) and self._done[at] == key and self._times[at]:
                self._times[at] -= 1
            else:
                yield file

    def write(self, results: Sequence[Result], content: int) -> None:
        """All of one file's results, and its `content_key` from before it was judged."""
        if not self._open:
            self._start()
        lines = "".join(map(self._line, results)).encode(errors="backslashreplace")
        self._results.write(lines)
        self._results.flush()
        counts = [sum(result.verdict is verdict for result in results) for verdict in Verdict]
        record = _key(os.fsencode(results[0].path or "")), content, _key(lines), len(lines), counts
        self._journal.write(np.array([record], _RECORD).tobytes())
        self._journal.flush()

    def _start(self) -> None:
        """Keep only the current results. The journal is empty while their places change."""
        kept = self._records[self._is_current]
        with ExitStack() as stack:
            with replacing(self._path) as partial, partial.open("wb") as new:
                new.write(self._header)
                if len(kept):
                    new.writelines(compress(self._lines(self._records), self._is_current))
                self._journal = stack.enter_context(self._journal_path.open("wb"))
            self._journal.write(self._identity + kept.tobytes())
            self._journal.flush()
            self._results = stack.enter_context(self._path.open("ab"))
            self._open = stack.pop_all()

    def _finished_records(self) -> np.ndarray:
        is_unfinished = self._path.exists() and self._journal_path.exists()
        journal = self._journal_path.read_bytes() if is_unfinished else b""
        body = journal[len(self._identity) :]
        if body and not journal.startswith(self._identity):
            raise SettingsError(
                f"{self._path} is an unfinished run with another model, other paths or options, or "
                "another release of ridgeguard: finish it as it began, name another file, or "
                "delete this one"
            )
        records = np.frombuffer(body, _RECORD, len(body) // _RECORD.itemsize)
        if not len(records):
            return records
        # After a power cut the journal may be ahead of the results, and a spreadsheet may have
        # saved them in another order.
        keys = np.fromiter(map(_key, self._lines(records)), np.uint64)
        return records.compress(np.logical_and.accumulate(keys == records["lines"]))

    def _lines(self, records: np.ndarray) -> Iterator[bytes]:
        with self._path.open("rb") as results:
            results.seek(len(self._header))
            yield from map(results.read, records["length"].tolist())

    def _unchanged(self, files: Iterable[str]) -> np.ndarray:
        """For each record, whether its file is still among `files`, with the same bytes."""
        order = np.argsort(self._records["file"])
        names, contents = self._records["file"][order], self._records["content"][order]

        def matching(file: str) -> np.ndarray:
            key = np.uint64(_key(os.fsencode(file)))
            same = slice(names.searchsorted(key), names.searchsorted(key, "right"))
            content = content_key(file) if same.start < same.stop else UNKNOWN_CONTENT
            return order[same][contents[same] == content] if content else order[:0]

        is_current = np.zeros(len(order), bool)
        for records in map_in_threads(matching, files):
            is_current[records] = True
        return is_current


def _key(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8])
