"""The guard around every command's outputs, so that no file of the user's is lost."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ridgeguard.errors import SettingsError
from ridgeguard.files import StrPath

MARK = "Made by ridgeguard"
"""What a report's footer and a chart's metadata start with."""

# Suffixes that promise a format. Any other, or none, suits every kind.
_FORMATS = re.compile(
    r"\.(an2|bmp|csv|docx?|eft|eps|fir|gif|gz|html?|jp2|jpe?g|jsonl?|md|model|ndjson|np[yz]|od[st]"
    r"|onnx|parquet|pdf|pgm|png|pptx?|pth?|py|svg|tex|tiff?|toml|tsv|txt|webp|wsq|xlsx?|xml|ya?ml|zip)"
)
_OPENING_BYTES = 4096


@dataclass(frozen=True)
class Kind:
    name: str
    """With its article, as in "a model"."""
    suffixes: tuple[str, ...]
    recognises: Callable[[Path], bool]
    """Whether something that exists, and isn't empty, is an earlier output of this kind."""
    is_folder: bool = False


@contextmanager
def guard(
    *outputs: tuple[StrPath | None, Kind], inputs: Iterable[StrPath | None] = ()
) -> Iterator[None]:
    """Reserve `outputs` for the block, which does the work and writes them. None is skipped.

    An output may replace only an earlier one of its kind, and never an input. It may not share
    its name with another output, of this run or of one that is still going.
    """
    wanted = [(Path(path), kind) for path, kind in outputs if path is not None]
    for index, (path, kind) in enumerate(wanted):
        _check_name(path, kind)
        for other, other_kind in wanted[:index]:
            if _holds(path, other) or _holds(other, path):
                raise SettingsError(
                    f"{path} can't hold both {other_kind.name} and {kind.name}: give each a name"
                )
    if existing := [path for path, _ in wanted if path.exists()]:
        for source in filter(None, inputs):
            for path in existing:
                if _holds(path, Path(source)):
                    raise SettingsError(f"{path} is also an input: name another output")
    with ExitStack() as stack:
        for path, kind in wanted:
            stack.enter_context(_reserved(path))
            check_replaceable(path, kind)
        yield


def check_replaceable(path: Path, kind: Kind) -> None:
    """For a file whose name is made up on the way, inside a guarded folder."""
    if not path.exists():
        return
    if path.is_dir() and not kind.is_folder:
        raise SettingsError(f"{path} is a folder: name a file to write")
    if kind.is_folder:
        is_free = path.is_dir() and (not any(path.iterdir()) or kind.recognises(path))
    else:
        is_free = path.is_file() and (not path.stat().st_size or kind.recognises(path))
    if not is_free:
        raise SettingsError(
            f"{path} exists and is not {kind.name} that ridgeguard wrote, so it won't be "
            "replaced: name another output, or delete it"
        )


def opens_with(pattern: bytes) -> Callable[[Path], bool]:
    """Recognises a file whose first bytes match a regular expression."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_OPENING_BYTES), re.DOTALL) is not None

    return recognises


def folder_of(names: str) -> Callable[[Path], bool]:
    """Recognises a folder in which every name, but for hidden ones, matches the expression."""
    return lambda path: all(re.fullmatch(rf"\..*|{names}", each.name) for each in path.iterdir())


def _check_name(path: Path, kind: Kind) -> None:
    suffix = path.suffix.lower()
    if _FORMATS.fullmatch(suffix) and suffix not in kind.suffixes and not kind.is_folder:
        raise SettingsError(
            f"{path} would hold {kind.name}, which is no {suffix} file: "
            f"end its name in {kind.suffixes[0]}"
        )


def _holds(output: Path, other: Path) -> bool:
    """Whether `other` is `output` under any name, or lies inside it."""
    with suppress(OSError, ValueError):
        return _real(other).is_relative_to(_real(output)) or output.samefile(other)
    return False


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike `resolve`, never fails on a loop of links


@contextmanager
def _reserved(path: Path) -> Iterator[None]:
    """The system drops the lock of a killed run, so a lock file left behind stops nobody."""
    from filelock import FileLock, Timeout

    real = _real(path)
    lock_file = real.parent / f".{real.name}.lock"
    with ExitStack() as stack:
        for folder in reversed(list(takewhile(lambda each: not each.exists(), real.parents))):
            stack.callback(_quietly, folder.rmdir)  # succeeds only if nothing was written
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock_file, timeout=0))
        except Timeout:
            raise SettingsError(f"another run is writing {path}") from None
        except OSError as error:
            raise SettingsError(f"can't write {path}: {error.strerror}") from error
        # Deleted while held, or a third run could lock a new file. Windows deletes it on release.
        stack.callback(_quietly, lock_file.unlink)
        yield


def _quietly(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()


def _is_model(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"card.json", "digests.txt"} <= set(archive.namelist())
    return False


def _is_report(path: Path) -> bool:
    return opens_with(rb"<!doctype html>")(path) and f"<footer>{MARK}".encode() in path.read_bytes()


def _is_chart(path: Path) -> bool:
    """The mark as matplotlib stores a creator in SVG and PDF, and the software in PNG."""
    marked = rf"(<dc:title>|/Creator \(|tEXtSoftware\0){MARK}".encode()
    return opens_with(rb"<\?xml|%PDF|\x89PNG")(path) and bool(re.search(marked, path.read_bytes()))


MODEL = Kind("a model", (".model", ".zip"), _is_model)
REPORT = Kind("an HTML report", (".html", ".htm"), _is_report)
CHART = Kind("a chart", (".svg", ".pdf", ".png"), _is_chart)
EXPORT = Kind("an ONNX export", (".onnx",), opens_with(rb"\x08.\x12\x0aridgeguard"))
PICTURE = Kind("a picture", (".png",), opens_with(rb"\x89PNG.{20}\x08\x02"))
"""Any colour PNG, so only for names that ridgeguard makes up."""
