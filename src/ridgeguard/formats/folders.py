"""Finding the files in a folder that may hold prints."""

import os
from collections.abc import Iterator
from pathlib import Path

from ridgeguard.errors import DataError
from ridgeguard.files import StrPath

JUNK_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"}
NON_IMAGE_SUFFIXES = (
    *(".txt", ".md", ".rst", ".log", ".pdf", ".html", ".htm", ".doc", ".docx"),
    *(
        ".csv",
        ".tsv",
        ".xls",
        ".xlsx",
        ".json",
        ".jsonl",
        ".ndjson",
        ".toml",
        ".yaml",
        ".yml",
        ".ini",
    ),
    *(".model", ".onnx", ".py", ".sh", ".zip", ".tar", ".gz", ".7z", ".rar"),
)
_OURS = (".model.run", ".model.pictures", ".onnx.vectors")


def is_junk(name: str) -> bool:
    """Whether a file of this name is hidden, left by a file manager, or plainly no image."""
    return _is_clutter(name) or name.lower().endswith(NON_IMAGE_SUFFIXES)


def find_images(folder: StrPath, *, go_on: bool = False) -> Iterator[Path]:
    """Every file under `folder` that isn't junk, depth first and by name within each folder.

    Links are followed, except back into a folder that is being walked. A folder that can't be
    listed raises `DataError`, since its prints would otherwise go unchecked unnoticed; with
    `go_on`, that folder is yielded in their place.
    """
    return _walk(Path(folder), frozenset(), go_on)


def _walk(folder: Path, ancestors: frozenset[Path], go_on: bool) -> Iterator[Path]:
    real = Path(os.path.realpath(folder))
    if real in ancestors:
        return
    try:
        with os.scandir(folder) as entries:
            children = sorted((entry.name, _is_folder(entry)) for entry in entries)
    except OSError as error:
        if go_on:
            yield folder
            return
        raise DataError(f"can't list the folder {folder}: {error.strerror}") from error
    for name, is_folder in children:
        if is_folder and not _is_clutter(name):
            yield from _walk(folder / name, ancestors | {real}, go_on)
        elif not is_junk(name):
            yield folder / name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads nowhere: reading it will say so
        return False


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in JUNK_NAMES or name.endswith(_OURS)
