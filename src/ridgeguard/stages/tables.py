"""The profiles' numbers as constants of the graph, with a row for each sensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ridgeguard.stages.tensors import Tensor, constant


def table(rows: Sequence[Any], fill: float = 0, dtype: Any = np.float32) -> Tensor:
    """Nested lists of unequal lengths, filled out to the longest."""
    return constant(_padded(rows, fill).astype(dtype))


def _padded(rows: Any, fill: float) -> np.ndarray:
    if not isinstance(rows, list | tuple):
        return np.asarray(rows, float)
    parts = [_padded(row, fill) for row in rows]
    shape = np.max([part.shape for part in parts], axis=0).astype(int)
    whole = np.full((len(parts), *shape), fill, float)
    for index, part in enumerate(parts):
        place: tuple[Any, ...] = (index, *map(slice, part.shape))
        whole[place] = part
    return whole
