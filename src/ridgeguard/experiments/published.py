"""The paper's figures on LivDet 2015. Its averages are left out, as its tables differ in them."""

from collections.abc import Collection, Iterator

from ridgeguard.tables import name_key

_SENSORS = (("greenbit",), ("hiscan", "biometrika"), ("digitalpersona",), ("crossmatch",))

# A number in a label stands for a sensor, in the order above, which is also that of the columns.
_TABLES: dict[str, dict[tuple[int | str, str], tuple[float | None, ...]]] = {
    "3": {
        ("none, p = 7", "Acc"): (96.72, 95.44, 94.76, 98.30),
        ("simple, p = 7", "Acc"): (98.44, 97.68, 96.36, 98.33),
        ("cutmix, p = 7", "Acc"): (97.48, 97.64, 94.40, 99.01),
        ("simple, p = 4", "Acc"): (97.00, 95.84, 91.11, 98.50),
    },
    "4": {
        (0, "Acc"): (97.56, 83.68, 66.60, 63.97),
        (0, "ACE"): (2.23, 20.20, 41.75, 35.47),
        (1, "Acc"): (80.12, 94.80, 87.28, 57.86),
        (1, "ACE"): (16.76, 4.70, 12.33, 42.81),
        (2, "Acc"): (52.40, 70.36, 91.00, 60.31),
        (2, "ACE"): (39.78, 25.13, 8.00, 40.36),
        (3, "Acc"): (70.76, 70.04, 50.32, 97.79),
        (3, "ACE"): (26.90, 29.08, 44.86, 2.17),
    },
    "5": {
        (0, "Acc"): (None, 91.20, 81.20, 76.96),
        (0, "ACE"): (None, 10.20, 23.21, 23.06),
        (1, "Acc"): (89.52, None, 86.72, 69.77),
        (1, "ACE"): (9.81, None, 15.30, 30.62),
        (2, "Acc"): (85.36, 84.96, None, 69.02),
        (2, "ACE"): (13.05, 14.28, None, 31.36),
        (3, "Acc"): (80.04, 76.24, 60.70, None),
        (3, "ACE"): (17.43, 22.61, 35.51, None),
    },
    "6": {
        (0, "No-GAN"): (None, 83.68, 66.60, 63.97),
        (0, "GAN"): (None, 91.20, 81.20, 76.96),
        (0, "LSGAN"): (None, 90.52, 80.16, 72.62),
        (1, "No-GAN"): (80.12, None, 87.28, 57.86),
        (1, "GAN"): (89.52, None, 86.72, 69.77),
        (1, "LSGAN"): (92.76, None, 88.08, 66.55),
        (2, "No-GAN"): (52.40, 70.36, None, 60.31),
        (2, "GAN"): (85.36, 84.96, None, 69.02),
        (2, "LSGAN"): (85.88, 83.20, None, 69.17),
        (3, "No-GAN"): (70.76, 70.04, 50.32, None),
        (3, "GAN"): (80.04, 76.24, 60.70, None),
        (3, "LSGAN"): (80.10, 75.78, 61.00, None),
    },
}


def published_rows(
    table: str, sensors: Collection[str]
) -> Iterator[tuple[tuple[str, str], dict[str, float]]]:
    """Labels and figures by sensor. None unless `sensors` are the four that only 2015 has."""
    names = [name for keys in _SENSORS for name in sensors if name_key(name) in keys]
    if len(sensors) == len(names) == len(_SENSORS):
        for (first, second), values in _TABLES.get(table, {}).items():
            figures = {name: value for name, value in zip(names, values, strict=True) if value}
            yield (names[first] if isinstance(first, int) else first, second), figures
