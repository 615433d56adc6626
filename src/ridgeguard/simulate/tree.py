"""Writing simulated prints as a LivDet 2015 tree, and knowing them again."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ridgeguard.errors import DataError, ImageError, SettingsError
from ridgeguard.files import StrPath, write_atomically
from ridgeguard.fingerprint import Fingerprint, Pixels
from ridgeguard.formats import read
from ridgeguard.simulate.capture import SENSORS, check_sensor, render
from ridgeguard.simulate.materials import MATERIALS, TESTING_ONLY

_MARK = "ridgeguard-simulated"
_MARK_WITHIN_BYTES = 256
_TAKES = 3
_MOST_FINGERS = 10
_FEWEST_SUBJECTS = 5
_SPLITS = {
    "Training": tuple(material for material in MATERIALS if material != TESTING_ONLY),
    "Testing": MATERIALS,
}


def write_tree(
    root: StrPath, *, per_class: int = 60, sensors: Sequence[str] = SENSORS, seed: int = 0
) -> Path:
    """Write `per_class` live and as many spoof prints for each sensor and split.

    Simulated prints of these sensors from an earlier call are replaced; nothing else is.
    """
    if per_class < 1:
        raise SettingsError(f"there must be at least 1 print of each class, not {per_class}")
    for sensor in sensors:
        check_sensor(sensor)
    tree = Path(root)
    _clear([tree / split / sensor for split in _SPLITS for sensor in sensors])
    for parity, (split, materials) in enumerate(_SPLITS.items()):
        for index, (person, finger, take) in enumerate(_captures(per_class)):
            subject = 2 * person + parity + 1
            name = f"{subject:03}_{finger}_{take}.png"
            cast = materials[index % len(materials)]
            for sensor in sensors:
                for folder, material in (("Live", None), (f"Fake/{cast}", cast)):
                    pixels = render(sensor, material, subject, finger, take, seed)
                    write_atomically(tree / split / sensor / folder / name, _marked_png(pixels))
    return tree


def is_simulated(path: StrPath) -> bool:
    """True only for an image file that the simulator wrote, with its pixels unchanged."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(_MARK_WITHIN_BYTES)
        if _MARK.encode() not in start:
            return False
        # An editor may keep the mark while a real print is pasted over the picture.
        return all(f"{_MARK}\0{found.digest()}".encode() in start for found in read(path))
    except OSError, ImageError:
        return False


def _captures(count: int) -> Iterator[tuple[int, int, int]]:
    """Person, finger and take, spread over several people even when `count` is small."""
    per_person = min(max(1, count // _FEWEST_SUBJECTS), _MOST_FINGERS * _TAKES)
    for index in range(count):
        person, capture = divmod(index, per_person)
        yield person, *divmod(capture, _TAKES)


def _marked_png(pixels: Pixels) -> bytes:
    text = PngInfo()
    text.add_text(_MARK, Fingerprint(pixels).digest())
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG", pnginfo=text, compress_level=1)
    return png.getvalue()


def _clear(folders: list[Path]) -> None:
    earlier = [file for folder in folders for file in folder.rglob("*.png")]
    for file in earlier:
        if not is_simulated(file):
            raise DataError(f"{file} is not a simulated print: choose another folder")
    for file in earlier:
        file.unlink()
