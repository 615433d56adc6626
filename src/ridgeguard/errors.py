"""The errors that users can cause, each with a message that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class RidgeguardError(Exception):
    """Base of every error that a command shows as one line, without a traceback."""


class ImageError(RidgeguardError):
    """A file or array can't be read as a print."""


class LimitError(ImageError):
    """An input is past the limits on bytes, pixels or prints."""


class DataError(RidgeguardError):
    """A data set, manifest or score file can't be used."""


class ModelError(RidgeguardError):
    """A model file is missing, damaged or from a newer version."""


class SettingsError(RidgeguardError):
    """An option or a settings file is invalid."""


class AdaptationError(RidgeguardError):
    """A trained or adapted model failed its own checks and was not written."""


class MissingExtraError(RidgeguardError):
    """A feature needs an extra that isn't installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is not installed): "
            f'run pip install ".[{extra}]" in the ridgeguard checkout'
        ) from error
