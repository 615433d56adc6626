"""Turning a folder or a manifest into a data set, without decoding any image."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from ridgeguard.datasets.dataset import Dataset, Sample
from ridgeguard.datasets.doubts import doubtful_folders, names_only_spoofs
from ridgeguard.datasets.layout import Place, read_layout, read_root
from ridgeguard.datasets.names import (
    material_name,
    read_folder,
    same_name,
    split_named,
    usual_spellings,
)
from ridgeguard.errors import DataError
from ridgeguard.files import StrPath, listed_file
from ridgeguard.formats import find_images
from ridgeguard.tables import Table, read_table

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")
_REQUIRED = {"path": ("file path", "file", "file name", "image"), "label": ("class", "is_live")}
_OPTIONAL = {"sensor": (), "split": (), "material": ("attack_type",), "subject": ("subject_id",)}
_MOST_NAMED = 10


def load_dataset(path: StrPath, *, live_label: str | None = None) -> Dataset:
    """Load a folder of live and spoof subfolders, a LivDet root or a CSV manifest."""
    source = _absolute(Path(path))
    if source.is_dir():
        return _load_folder(source)
    if not source.exists():
        raise DataError(f"{source} does not exist")
    return _load_manifest(source, live_label)


def load_target(path: StrPath, *, live_label: str | None = None) -> Dataset:
    """Like `load_dataset`, but a folder that names no class holds live prints."""
    source = _absolute(Path(path))
    if not source.is_dir():
        return load_dataset(source, live_label=live_label)
    name = read_folder(source.name)
    if name.is_live is False or name.may_be_spoof or names_only_spoofs(source.name):
        raise DataError(f"{source} is named as spoofs, and a target needs live prints")
    return _load_folder(source, live_unless_told=True)


def _load_folder(root: Path, *, live_unless_told: bool = False) -> Dataset:
    # Time_Series repeats CrossMatch's subjects and is no part of LivDet's protocol.
    files = [
        file
        for file in find_images(root)
        if not any(same_name(name, "Time_Series") for name in file.parts[len(root.parts) : -1])
    ]
    if not files:
        raise DataError(f"{root} holds no images")
    places = read_layout(root, files, live_unless_told=live_unless_told)
    folders = {file.parent: place for file, place in zip(files, places, strict=True)}
    if unclear := [folder for folder, place in folders.items() if place.is_live is None]:
        example = next(file.name for file in files if file.parent == unclear[0])
        raise DataError(
            f"can't tell whether the prints in {_listed(unclear)} (such as {example}) are live "
            "or spoof: put them under either a folder named live or one named spoof, "
            "or list them in a manifest"
        )
    live = [
        (f.parts, len(root.parts) + place.depth) for f, place in folders.items() if place.is_live
    ]
    if doubtful := doubtful_folders((Path(*parts[:top]), parts[top:]) for parts, top in live):
        raise DataError(
            f"{_listed(doubtful)} would be read as live, but may hold spoofs: put live prints "
            "under a folder named live and spoofs under one named spoof, number the folders of "
            "people (such as person1), or list the prints in a manifest"
        )
    return _assemble(root, root, files, places, is_one_split=not any(p.split for p in places))


def _listed(folders: list[Path]) -> str:
    others = len(folders) - _MOST_NAMED
    return ", ".join(map(str, folders[:_MOST_NAMED])) + (f" and {others} more" * (others > 0))


def _load_manifest(manifest: Path, live_label: str | None) -> Dataset:
    table = read_table(manifest, _REQUIRED, _OPTIONAL)
    labels = table.labels("label", live_label)
    files = [_listed_file(table, row) for row in range(len(labels))]
    root = manifest.parent
    if not all(file.is_relative_to(root) for file in files):
        root = Path(os.path.commonpath([file.parent for file in files]))
    sensors, splits, materials, subjects = map(table.texts, _OPTIONAL)
    has_splits = any(splits)
    places = []
    for row, by_path in enumerate(read_layout(root, files)):
        split = split_named(splits[row]) if has_splits else by_path.split
        if splits[row] and split is None:
            raise table.error(row, f"the split is {splits[row]!r}: write train or test")
        places.append(
            Place(
                is_live=labels[row],
                split=split,
                sensor=sensors[row] or by_path.sensor,
                material=materials[row] or by_path.material,
                subject=subjects[row] or by_path.subject,
            )
        )
    if any(sensors) and not all(sensors):
        raise table.error(sensors.index(""), "the sensor is empty, though other rows name one")
    is_one_split = not has_splits and len({place.split for place in places}) == 1
    return _assemble(manifest, root, files, places, is_one_split=is_one_split)


def _listed_file(table: Table, row: int) -> Path:
    cell = table.texts("path")[row]
    if file := listed_file(cell, table.path.parent):
        return _absolute(Path(file))
    if PureWindowsPath(cell).drive and os.name != "nt":
        raise table.error(row, f"{cell} is on a Windows drive: make it relative to the manifest")
    raise table.error(
        row, f"there is no file {table.path.parent / cell}" if cell else "the path is empty"
    )


def _absolute(path: Path) -> Path:
    # Not resolve(): a tree of links is labelled by where the links are, not their targets.
    return Path(os.path.normpath(path.absolute()))


def _as_text(name: str) -> str:
    """A folder's name may be bytes that are no UTF-8, which no model or report could hold."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _assemble(
    source: Path, root: Path, files: Sequence[Path], places: Sequence[Place], *, is_one_split: bool
) -> Dataset:
    root_folder, root_split = read_root(root)
    sensors = usual_spellings(place.sensor or root_folder.name for place in places)
    materials = usual_spellings(material_name(place.material) for place in places)
    subjects = usual_spellings((place.subject for place in places), str.casefold)
    samples = [
        Sample(
            path=file,
            sensor=_as_text(sensors[place.sensor or root_folder.name]),
            split=place.split or (root_split if is_one_split else None),
            is_live=bool(place.is_live),
            material=None if place.is_live else _as_text(materials[material_name(place.material)]),
            subject=_as_text(subjects[place.subject] or file.relative_to(root).as_posix()),
        )
        for file, place in zip(files, places, strict=True)
    ]
    with_splits = {sample.sensor for sample in samples if sample.split}
    for sample in samples:
        if sample.split is None and sample.sensor in with_splits:
            raise DataError(
                f"{sample.path} is in neither the training nor the testing split, "
                f"though other prints of {sample.sensor} are"
            )
    return Dataset(source, samples, is_one_split, not any(place.sensor for place in places))
