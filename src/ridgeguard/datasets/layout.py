"""One reading of folder trees that covers every LivDet edition and users' renamings.

Each image's path is cut at its class folder. Folders before the cut name the sensor and perhaps
the subject, folders after it the material and perhaps the subject, and any may name the split.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ridgeguard.datasets.names import Folder, Split, is_material, read_folder, subject_in
from ridgeguard.tables import CLASS_WORDS, name_key

_EDITION = re.compile(r"livdet\d*")

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Place:
    """What the folders below the root say about an image. Empty or None where they don't."""

    is_live: bool | None = None
    split: Split | None = None
    sensor: str = ""
    material: str = ""
    subject: str = ""
    depth: int = 0
    """How many folders lead from the root to the class folder, itself included."""


@dataclass(frozen=True)
class _Cut:
    is_live: bool
    before: list[Folder]
    after: list[Folder]
    depth: int


def read_root(root: Path) -> tuple[Folder, Split | None]:
    """The folder that would name the sensor, and the split that the root lies in."""
    split = None
    for path in (root, *root.parents):
        folder = read_folder(path.name)
        split = split or folder.split
        names_a_part = not folder.name and (folder.split or folder.is_live is not None)
        if path.name and not names_a_part and not is_material(folder.name):
            above = read_folder(path.parent.name)
            split = split or (None if above.name else above.split)
            return replace(folder, name=folder.name or path.name), split
    return read_folder("sensor"), split


def read_layout(
    root: Path, files: Sequence[Path], *, live_unless_told: bool = False
) -> list[Place]:
    """Place each of `files`, which all lie under `root`."""
    depth = len(root.parts)
    paths = [file.parts[depth:-1] for file in files]
    cuts = _cut_all(root, set(paths))
    if live_unless_told and not cuts:
        cuts = {parts: _cut(True, (), parts, 0) for parts in set(paths)}
    owners = _owners(root, cuts)
    places = []
    for file, parts in zip(files, paths, strict=True):
        splits = [split for name in parts if (split := read_folder(name).split)]
        split = splits[-1] if splits else None
        named_subject = subject_in(file.stem) or ""
        if parts not in cuts:
            places.append(Place(split=split, subject=named_subject))
            continue
        cut = cuts[parts]
        sensor, subject = owners[parts]
        material, rest = ("", cut.after) if cut.is_live else _take_material(cut.after)
        subject = (
            subject
            or next((folder.name for folder in rest if folder.is_subject_id), "")
            or named_subject
            or next((folder.name for folder in rest), "")
        )
        places.append(Place(cut.is_live, split, sensor, material, subject, cut.depth))
    return places


def _cut_all(root: Path, paths: set[Parts]) -> dict[Parts, _Cut]:
    """Cut each path at its class folder, leaving out those with none or with both classes."""
    own_class = CLASS_WORDS.get(name_key(root.name))
    if paths == {()} and own_class is not None:
        return {(): _Cut(own_class, [], [], 0)}
    holds_classes = {
        parts[:end]
        for parts in paths
        for index, name in enumerate(parts)
        if read_folder(name).is_live is not None
        for end in range(index + 1)
    }
    cuts = {}
    for parts in paths:
        folders = [read_folder(name) for name in parts]
        classes = {
            index: bool(folder.is_live)
            for index, folder in enumerate(folders)
            if folder.is_live is not None
            or (folder.may_be_spoof and parts[: index + 1] not in holds_classes)
        }
        if len(set(classes.values())) == 1:
            at = min(classes)
            cuts[parts] = _cut(classes[at], parts[:at], parts[at:], at + 1)
    return cuts


def _cut(is_live: bool, above: Parts, below: Parts, depth: int) -> _Cut:
    before = [folder for folder in map(read_folder, above) if folder.name]
    after = [each for each in map(read_folder, below) if each.name and not each.is_acquisition]
    before += [folder for folder in after if folder.is_sensor]
    return _Cut(is_live, before, [folder for folder in after if not folder.is_sensor], depth)


def _owners(root: Path, cuts: dict[Parts, _Cut]) -> dict[Parts, tuple[str, str]]:
    """The sensor and the subject that the folders before each cut name."""
    parents = {name_key(cut.before[-2].name) for cut in cuts.values() if len(cut.before) > 1}
    root_folder, _ = read_root(root)
    sensors, subjects = {}, {}
    for parts, cut in cuts.items():
        names = [folder.name for folder in cut.before]
        has_subject = _ends_in_subject(root_folder, cut.before, len(parents) > 1)
        subjects[parts] = names.pop() if has_subject else ""
        sensors[parts] = names
    # One name under two editions is two devices, so those keep what tells them apart.
    homes: dict[str, set[str]] = {}
    for names in filter(None, sensors.values()):
        homes.setdefault(name_key(names[-1]), set()).add(_edition(names))
    owners = {}
    for parts, names in sensors.items():
        sensor = names[-1] if names else ""
        if len(homes.get(name_key(sensor), ())) > 1:
            sensor = f"{sensor}_{_edition(names)}".strip("_")
        owners[parts] = sensor, subjects[parts]
    return owners


def _edition(names: list[str]) -> str:
    return next((key for key in map(name_key, names) if _EDITION.fullmatch(key)), "")


def _ends_in_subject(root: Folder, before: list[Folder], parents_differ: bool) -> bool:
    """Tell `<sensor>/<subject>/Live` from `<anything>/<sensor>/Live`."""
    if not before or before[-1].is_sensor:
        return False
    parent = before[-2] if len(before) > 1 else root
    is_one_of_several = len(before) > 1 and parents_differ and not _edition([parent.name])
    return before[-1].is_subject_id or parent.is_sensor or is_one_of_several


def _take_material(folders: list[Folder]) -> tuple[str, list[Folder]]:
    candidates = [folder for folder in folders if is_material(folder.name)] or [
        folder for folder in folders if not folder.is_subject_id
    ]
    if not candidates:
        return "", folders
    return candidates[0].name, [folder for folder in folders if folder != candidates[0]]
