"""Running the C WSQ codec in helper processes, where a crash or hang costs only one image.

Helpers are plain subprocesses, since `multiprocessing` can't start them from a daemonic worker
or from a script with no `__main__` guard.
"""

import atexit
import os
import struct
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats.wsq_helper import JOB

if TYPE_CHECKING:
    from subprocess import Popen

SECONDS = 10.0
SECONDS_PER_PIXEL = 1e-6  # over ten times what decoding takes

_idle: list["Popen[bytes]"] = []


def wsq_available() -> bool:
    return find_spec("_wsq") is not None


def run(data: bytes, width: int, height: int, ratio: float = 0) -> Pixels:
    """Decode WSQ to pixels or, given a ratio, take pixels through WSQ and back."""
    seconds = SECONDS + SECONDS_PER_PIXEL * width * height
    helper = _take_helper()
    assert helper.stdin and helper.stdout
    pixels = b""
    try:
        with suppress(OSError):
            helper.stdin.write(struct.pack(JOB, len(data), width, height, ratio, seconds) + data)
            helper.stdin.flush()
            pixels = helper.stdout.read(width * height)
    finally:
        succeeded = len(pixels) == width * height
        if succeeded and hasattr(os, "fork"):
            _idle.append(helper)
        else:
            _stop(helper)
    if not succeeded:
        raise ImageError(
            f"WSQ can't compress this image at {ratio:g}:1"
            if ratio
            else "the WSQ image is cut short or damaged: the decoder failed on it"
        )
    return np.frombuffer(pixels, np.uint8).reshape(height, width)


def _take_helper() -> "Popen[bytes]":
    from subprocess import DEVNULL, PIPE, Popen

    with suppress(IndexError):
        while (helper := _idle.pop()).poll() is not None:
            _stop(helper)
        return helper
    codec = find_spec("_wsq")
    if codec is None or codec.origin is None:
        raise ImageError(
            "WSQ needs the 'wsq' package, which is not installed (it has no wheel for macOS or "
            "ARM): install it from source, or convert the file to PNG"
        )
    script = Path(__file__).with_name("wsq_helper.py")
    command = [sys.executable, "-I", "-S", str(script), str(Path(codec.origin).parent)]
    try:
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    except OSError as error:
        raise ImageError(f"the WSQ decoder could not be started: {error.strerror}") from error


def _stop(helper: "Popen[bytes]") -> None:
    with suppress(OSError), helper:  # leaving the block closes the pipes and reaps it
        helper.kill()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _stop(_idle.pop())


if hasattr(os, "register_at_fork"):
    # A forked worker that shared its parent's pipes could be handed someone else's print.
    os.register_at_fork(after_in_child=_idle.clear)
