"""Writing files so that a kill never leaves one half-written."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block succeeds."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".{final.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(final)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # as when the disk is full
            error.filename = str(final)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: StrPath, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def listed_file(written: str, folder: StrPath) -> str | None:
    """The file that a list means, though Windows wrote its slashes or macOS its accents."""
    turned = written.replace("\\", "/")
    names = written, turned, *(unicodedata.normalize(form, turned) for form in ("NFC", "NFD"))
    # Not `Path.is_file`, which raises on an overlong name.
    return next(filter(os.path.isfile, (str(Path(folder, name)) for name in names)), None)


def file_name(text: str) -> str:
    """Part of a file's name, safe on any system."""
    return re.sub(r"[^\w-]", "_", text)[:50]
