"""Prints and scores that a program holds in memory, in the forms that files take."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ridgeguard.datasets import UNKNOWN_MATERIAL, Dataset, Sample, load_dataset, load_target
from ridgeguard.datasets.names import is_material, material_name
from ridgeguard.errors import DataError, ImageError
from ridgeguard.evaluation import Trial
from ridgeguard.files import StrPath
from ridgeguard.formats import read
from ridgeguard.formats.held import HELD
from ridgeguard.tables import Table

Data = StrPath | Iterable[Any]
"""A path, `(images, labels)` or `(image, label)` pairs. Subjects may follow the labels."""
Label = str | int | bool

_NAME = "arrays"
_FORMS = "give a path, a pair (images, labels), or a sequence of (image, label) pairs"
_serials = count(1)


@contextmanager
def opened(
    data: Data, *, live_label: Label | None = None, is_target: bool = False
) -> Iterator[Dataset]:
    """The data set in `data`. For a target, images with no labels are live.

    Images in memory are never written to disk. Their samples have paths that name no file, which
    `formats.read` takes until the block ends.
    """
    if isinstance(data, str | os.PathLike):
        yield (load_target if is_target else load_dataset)(data, live_label=as_word(live_label))
        return
    images, labels, subjects = _columns(data, is_target)
    root = Path(f"<{_NAME} {next(_serials)}>")
    # The numbers are padded so that sorting the paths keeps the user's order.
    paths = [root / str(index).zfill(len(str(len(images) - 1))) for index in range(len(images))]
    owners = _texts("subjects", subjects, len(images))
    samples = [
        Sample(path, _NAME, None, material is None, material, owner or path.name)
        for path, material, owner in zip(
            paths, _materials(labels, len(images), live_label), owners, strict=True
        )
    ]
    HELD.update(zip(paths, images, strict=True))
    try:
        yield Dataset(root, samples, is_one_split=True, sensor_is_guessed=True)
    finally:
        for path in paths:
            del HELD[path]


def as_trials(
    scores: Any,
    labels: Any,
    *,
    materials: Any = None,
    subjects: Any = None,
    sensors: Any = None,
    live_label: Label | None = None,
) -> list[Trial]:
    """A score of None or NaN is a print with no decision."""
    try:
        values = np.array(_listed("scores", scores), np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"the scores must be numbers: {error}") from error
    if values.ndim != 1 or not values.size:
        raise DataError(f"give one score for each print, not an array of shape {values.shape}")
    rows = zip(
        [None if math.isnan(score) else score for score in values.tolist()],
        _materials(labels, len(values), live_label),
        _texts("materials", materials, len(values)),
        _texts("subjects", subjects, len(values)),
        _texts("sensors", sensors, len(values)),
        strict=True,
    )
    return [
        Trial(str(index), not kind, kind and material_name(named or kind), score, subject, sensor)
        for index, (score, kind, named, subject, sensor) in enumerate(rows)
    ]


def as_word(label: Label | None) -> str | None:
    return None if label is None else str(label)


def _columns(data: Any, is_target: bool) -> tuple[list[Any], Any, Any]:
    """Images, labels and subjects. No label is an image, which tells the forms apart."""
    is_one_image = isinstance(data, np.ndarray) and data.ndim == 2
    if is_one_image or not _is_collection(data):
        raise DataError(f"the data is a single {type(data).__name__}: {_FORMS}")
    items = list(data)
    columns: list[Any]
    if all(isinstance(i, tuple | list) and len(i) in (2, 3) and _is_image(i[0]) for i in items):
        columns = [[i[at] if at < len(i) else None for i in items] for at in range(3)]
    elif len(items) in (2, 3) and _is_collection(items[1]) and not _is_image(items[1]):
        columns = [_listed("images", items[0]), *items[1:], None][:3]
    elif not _is_image(items[0]):
        raise DataError(f"the data's first item is not an image with its label: {_FORMS}")
    elif is_target:
        columns = [items, ["live"] * len(items), None]
    else:
        raise DataError(f"the images have no labels: {_FORMS}")
    images, labels, subjects = columns
    if not images:
        raise DataError("the data holds no prints")
    try:
        read(images[0])
    except ImageError as error:
        raise DataError(f"the first image can't be read: {error}") from error
    return images, labels, subjects


def _is_collection(value: Any) -> bool:
    has_items = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    return has_items and not isinstance(value, str | bytes | Mapping | set | np.generic)


def _is_image(value: Any) -> bool:
    if isinstance(value, str):
        return os.path.isfile(value)  # noqa: PTH113 (Path.is_file raises on an overlong name)
    if _is_collection(value) and not isinstance(value, bytearray | memoryview):
        return getattr(value, "ndim", 0) >= 2
    return value is not None and not isinstance(value, int | float | np.generic)


def _listed(name: str, values: Any) -> list[Any]:
    if not _is_collection(values):
        raise DataError(f"the {name} must be a list or an array, not {type(values).__name__}")
    return list(values)


def _texts(name: str, values: Any, length: int) -> list[str]:
    listed: list[Any] = [None] * length if values is None else _listed(name, values)
    if len(listed) != length:
        raise DataError(f"there are {length} prints and {len(listed)} {name}")
    if any(np.ndim(value) for value in listed):
        raise DataError(f"each of the {name} must be one word or number")
    # NaN is how a data frame leaves a cell empty.
    return ["" if v is None or v != v else str(np.asarray(v).item()) for v in listed]


def _materials(labels: Any, length: int, live_label: Label | None) -> list[str | None]:
    """None for a live print. Labels are as in a manifest, or name a well-known material."""
    words = _texts("labels", labels, length)
    cells = ["spoof" if is_material(word) else word for word in words]
    table = _Labels(Path(_NAME), ",", {"label": "label"}, {"label": cells}, [])
    return [
        None if is_live else material_name(word) if is_material(word) else UNKNOWN_MATERIAL
        for word, is_live in zip(words, table.labels("label", as_word(live_label)), strict=True)
    ]


class _Labels(Table):
    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"label {row}: {problem.replace('--live-label', 'live_label=')}")
