"""What the names of folders and files say about the prints in them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ridgeguard.tables import CLASS_WORDS, name_key

Split = Literal["train", "test"]
UNKNOWN_MATERIAL = "unknown"

# Validation prints count as training data, since training draws its own validation set.
_SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "train",
    "valid": "train",
    "validation": "train",
    "test": "test",
    "testing": "test",
}
_MATERIALS = {
    name_key(name): name
    for name in (
        *("BodyDouble", "Ecoflex", "Gelatine", "Latex", "LiquidEcoflex", "Modasil", "OOMOO"),
        *("PlayDoh", "RTV", "Silgum", "Silicone", "WoodGlue"),
    )
} | {"ecoflex0050": "Ecoflex", "gelatin": "Gelatine", "playdough": "PlayDoh"}
_LIVDET_SENSORS = {
    *("biometrika", "crossmatch", "dermalog", "digital", "digitalpersona", "greenbit"),
    *("hiscan", "identix", "italdata", "orcanthus", "sagem", "swipe"),
}

_FILLER = re.compile(r"(data|dataset|set|split|image|img|finger|fingerprint|print|sample)s?|scans")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_CAPTURE_METHOD = re.compile(r"[\W_]*(consensual|screen[\W_]?spoof)$", re.IGNORECASE)
_SUBJECT_ID = re.compile(r"\d+([\W_].*)?|(subject|subj|user|person|id|[psu])[\W_]?\d+", re.I)
_ACQUISITION = re.compile(r"\d+s(ec)?|(acquisition|acq|session|take)\d*")
_FIELD_SEPARATOR = re.compile(r"[_\-. ]+")


@dataclass(frozen=True)
class Folder:
    """The meaning of one folder name."""

    name: str
    """What is left once the words for split and class are taken out; empty if only filler."""
    split: Split | None
    is_live: bool | None
    """The class, when the name says that and little else."""
    may_be_spoof: bool
    """A material, or a name such as `FakeClay`: spoofs, unless class folders lie below."""
    is_sensor: bool
    """Certainly a sensor, by its name or by a form that LivDet keeps for sensors."""

    @property
    def is_subject_id(self) -> bool:
        return bool(_SUBJECT_ID.fullmatch(self.name))

    @property
    def is_acquisition(self) -> bool:
        return bool(_ACQUISITION.fullmatch(name_key(self.name)))


@lru_cache(maxsize=4096)
def read_folder(name: str) -> Folder:
    is_sensor = bool(_CAPTURE_METHOD.search(name) or re.match(r"(train|test)[A-Z]", name))
    split, rest = _take_split(_CAPTURE_METHOD.sub("", name))
    words = [word for word in words_in(rest) if not _FILLER.fullmatch(word)]
    is_live = _class_of("".join(word for word in words if not word.isdigit()))
    has_spoof_prefix = bool(words) and _class_of(words[0]) is False
    # Letters outside ASCII are in no word, yet they make a name.
    if rest.isascii() and (is_live is not None or not words):
        return Folder("", split, is_live, may_be_spoof=False, is_sensor=False)
    if has_spoof_prefix:
        material = rest[len(words[0]) :].strip("_-. ")
        return Folder(material, split, None, may_be_spoof=True, is_sensor=False)
    is_sensor = is_sensor or name_key(rest) in _LIVDET_SENSORS
    return Folder(rest, split, None, is_material(rest), is_sensor)


def split_named(name: str) -> Split | None:
    return _SPLITS.get(name_key(name))


def same_name(first: str, second: str) -> bool:
    """Whether two names differ only in case, spaces and punctuation."""
    return name_key(first) == name_key(second)


def is_material(name: str) -> bool:
    return name_key(name) in _MATERIALS


def material_name(name: str) -> str:
    """The one spelling of a well-known material; any other name as it is."""
    return _MATERIALS.get(name_key(name), name or UNKNOWN_MATERIAL)


def material_key(name: str) -> str:
    return name_key(material_name(name))


def usual_spellings(names: Iterable[str], key: Callable[[str], str] = name_key) -> dict[str, str]:
    """Map each name to the most frequent one that has the same key."""
    usual: dict[str, str] = {}
    return {name: usual.setdefault(key(name), name) for name, _ in Counter(names).most_common()}


def subject_in(stem: str) -> str | None:
    """The first field of a file name such as `002_4_1`; None for one such as `img_001`."""
    if number := re.match(r"\d+(?=\D)", stem):
        return number[0]
    first, *others = _FIELD_SEPARATOR.split(stem)
    folder = read_folder(first)
    if not folder.name or folder.may_be_spoof or folder.is_sensor:
        return None
    is_numbered = first[-1].isdigit()
    return first if len(others) >= (1 if is_numbered else 2) else None


def finger_in(stem: str) -> str:
    """A file name without the number of the take."""
    return re.sub(r"[_\-. ]+\d+$", "", stem)


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _class_of(word: str) -> bool | None:
    return CLASS_WORDS.get(word, CLASS_WORDS.get(word.removesuffix("s")))


def _take_split(name: str) -> tuple[Split | None, str]:
    """Split `trainGreenBit` or `BiometrikaTest` into the split and the rest."""
    for word in _WORD.finditer(name):
        if split := split_named(word[0]):
            return split, (name[: word.start()] + name[word.end() :]).strip("_-. ")
    for sensor in _LIVDET_SENSORS:
        # With no change of case or punctuation to go by, as in `biometrikatrain`.
        found = re.fullmatch(rf"(\w*?)({sensor})(\w*)", name, re.IGNORECASE)
        if found and (split := split_named(found[1] + found[3])):
            return split, found[2]
    return None, name
