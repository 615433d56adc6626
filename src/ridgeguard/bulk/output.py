"""A results file that a killed run takes up again, with no print lost or repeated.

A hidden journal beside it has one record for each finished file, written after its results.
"""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np

from ridgeguard.bulk.lines import CSV_HEADER, csv_line, json_line
from ridgeguard.detector import Result, Verdict
from ridgeguard.errors import SettingsError
from ridgeguard.files import check_output

_log = logging.getLogger(__name__)
_RECORD = np.dtype([("file", "<u8"), ("end", "<u8"), ("verdicts", "u1", len(Verdict))])


class ResultsFile:
    def __init__(self, path: Path, identity: bytes) -> None:
        suffix = path.suffix.lower()
        if suffix not in (".csv", ".jsonl", ".json", ".ndjson"):
            raise SettingsError(f"the results file must end in .csv or .jsonl, unlike {path}")
        check_output(path)
        self._path, self._identity = path, hashlib.sha256(identity).digest()
        self._journal_path = path.with_name(f".{path.name}.journal")
        self._line, self._header = (csv_line, CSV_HEADER) if suffix == ".csv" else (json_line, "")
        self.earlier: Counter[Verdict] = Counter()
        """The verdicts that the killed run wrote."""

    def __enter__(self) -> Self:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._results = stack.enter_context(self._path.open("ab+"))
            self._lock()
            records = self._finished_records()
            self._journal = stack.enter_context(self._journal_path.open("ab"))
            self._open = stack.pop_all()
        if len(records):
            _log.info("Resuming after %d files", len(records))
            self._journal.truncate(len(self._identity) + records.nbytes)
            self._results.truncate(int(records["end"][-1]))
        else:
            starts = self._identity, self._header.encode()
            for file, start in zip((self._journal, self._results), starts, strict=True):
                file.truncate(0)
                file.write(start)
                file.flush()
        self._results.seek(0, os.SEEK_END)
        self.earlier.update(dict(zip(Verdict, records["verdicts"].sum(0).tolist(), strict=True)))
        self._done, self._times = np.unique(records["file"], return_counts=True)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._open:
            if error is None:
                os.fsync(self._results.fileno())
        if error is None:
            self._journal_path.unlink(missing_ok=True)

    def still_to_do(self, files: Iterable[str]) -> Iterator[str]:
        for file in files:
            key = _key(file)
            at = self._done.searchsorted(key)
            if at < len(self._done) and self._done[at] == key and self._times[at]:
                self._times[at] -= 1
            else:
                yield file

    def write(self, results: Sequence[Result]) -> None:
        """All of one file's results."""
        self._results.write("".join(map(self._line, results)).encode(errors="backslashreplace"))
        self._results.flush()
        counts = [sum(result.verdict is verdict for result in results) for verdict in Verdict]
        record = _key(results[0].path or ""), self._results.tell(), counts
        self._journal.write(np.array([record], _RECORD).tobytes())
        self._journal.flush()

    def _lock(self) -> None:
        if hasattr(os, "lockf"):
            try:
                self._results.seek(0)
                os.lockf(self._results.fileno(), os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError) as error:
                raise SettingsError(f"another run is writing {self._path}") from error

    def _finished_records(self) -> np.ndarray:
        self._results.seek(0)
        opening = (self._header or '{"path":').encode()
        if not opening.startswith(self._results.read(len(opening))):
            raise SettingsError(f"{self._path} holds something other than results: name another")
        journal = self._journal_path.read_bytes() if self._journal_path.exists() else b""
        body = journal[len(self._identity) :]
        records = np.frombuffer(body, _RECORD, len(body) // _RECORD.itemsize)
        # After a power cut the journal may be ahead of the results, or end in zeros.
        is_whole = (records["end"] > 0) & (records["end"] <= self._path.stat().st_size)
        records = records[np.logical_and.accumulate(is_whole)]
        if len(records) and not journal.startswith(self._identity):
            raise SettingsError(
                f"{self._path} is an unfinished run with another model, paths or options: "
                "give that command again, name another file, or delete this one"
            )
        return records


def _key(file: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(os.fsencode(file), digest_size=8).digest()))
