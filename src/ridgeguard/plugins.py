"""Functions of one's own, named in settings as `module:function`.

Only training and experiments call `load`: a model's settings are never acted on when it is opened.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from numpy.random import Generator

from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Floats, Pixels

Labelled = tuple[Pixels, bool]
"""A print, and whether it is live."""


class ImageChange(Protocol):
    """An augmentation, or a family of made spoofs. Images are square, in grey levels to 255."""

    def __call__(self, image: Floats, rng: Generator, /) -> Floats: ...


class AdaptationMethod(Protocol):
    """From the source's prints and the target's live ones to more prints to train on."""

    def __call__(
        self, source: Sequence[Labelled], target: Sequence[Pixels], rng: Generator, /
    ) -> Iterable[Labelled]: ...


def is_plugin(name: str) -> bool:
    return ":" in name


def load(name: str, built_in: Mapping[str, Callable[..., Any]] | None = None) -> Callable[..., Any]:
    if built_in and name in built_in:
        return built_in[name]
    if not is_plugin(name):
        choices = "".join(f"{each}, " for each in built_in or ())
        raise SettingsError(f"there is no {name!r}: give {choices}or your own as module:function")
    try:
        function: object = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(f"can't load {name}: {error}. Is its folder on PYTHONPATH?") from error
    if not callable(function):
        raise SettingsError(f"{name} is not a function")
    return function
