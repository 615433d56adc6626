"""Folders that lie among live prints, and may hold something else.

A spoof that is taken for live teaches a model to pass its like, so doubt is an error.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ridgeguard.datasets.names import is_material, read_folder, words_in

_SPOOF_STEMS = re.compile(
    r"spoof|fake|attack|artifici|art[ei]fact|synthet|replica|counterfeit|impost[eo]r|cadaver"
    r"|no[nt]_?(a?live|real)|sili[ck]on|gelatin|latex|ecoflex|play_?do|plastic|plastilin|alginat"
    r"|dragon_?skin|body_?double|rubber|graphite|conductive|transparenc|print_?out|printed"
    r"|假|偽|伪|胶|위조|силикон|поддел"
)
_SPOOF_WORDS = re.compile(
    r"(cast|casting|mou?ld|mou?lded|dummy|dummie|copy|copie|clone|forged|forgery|forgerie|replay"
    r"|false|fals[ao]|falsch|faux|bad|dead|neg|negative|pa|pai|overlay|latent|photo|paper|film"
    r"|\w*glue|pva|gel|gum|gumm[iy]|jelly|wax|clay|putty|dough|resin|epoxy|tape|foil|dental)s?"
)
_PART_WORDS = re.compile(
    r"\d+|(left|right|l|r|hand|thumb|index|middle|ring|little|pinky|finger|f|person|subject|user"
    r"|dry|wet|normal|day|session|visit|batch|take|capture|scan)s?"
)


def names_only_spoofs(name: str) -> bool:
    """True of `casts`, but not of a sensor's name such as `Silicon Labs`."""
    words = [word for word in _plain_words(name) if not _is_explained(word)]
    return bool(words) and all(map(_suggests_spoofs, words))


def _suggests_spoofs(name: str) -> bool:
    words = _plain_words(name)
    spaced = "_".join(words) + f" {name.casefold()}"
    return (
        is_material(name)
        or bool(_SPOOF_STEMS.search(spaced))
        or any(map(_SPOOF_WORDS.fullmatch, words))
    )


def doubtful_folders(live: Iterable[tuple[Path, tuple[str, ...]]]) -> list[Path]:
    """Of the folders on the way down from where live prints start, those that may hold spoofs.

    No list has every material or language, and people's names are any words. So a name that says
    nothing passes among others like it, but not as the odd one out: beside loose prints, or beside
    folders of numbered people or of fingers.
    """
    children: defaultdict[Path, set[str]] = defaultdict(set)
    for top, names in live:
        for depth, name in enumerate((*names, "")):  # "" stands for the prints themselves
            children[top.joinpath(*names[:depth])].add(name)
    doubtful = []
    for parent, siblings in children.items():
        suspect = set(filter(_suggests_spoofs, siblings))
        unexplained = {name for name in siblings - suspect if not _is_explained(name)}
        if siblings - suspect - unexplained:
            suspect |= unexplained
        doubtful += [parent / name for name in suspect]
    return sorted(doubtful)


def _is_explained(name: str) -> bool:
    folder = read_folder(name)
    if not folder.name or folder.is_subject_id or folder.is_acquisition or folder.is_sensor:
        return True
    return name.isascii() and all(map(_PART_WORDS.fullmatch, words_in(folder.name)))


def _plain_words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name)
    return words_in("".join(each for each in letters if not unicodedata.combining(each)))
