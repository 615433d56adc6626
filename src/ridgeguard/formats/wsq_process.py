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
from ridgeguard.formats import wsq_helper
from ridgeguard.formats.wsq_helper import FLAG, JOB, READY

if TYPE_CHECKING:
    from subprocess import Popen

SECONDS = 10.0
SECONDS_PER_PIXEL = 1e-6  # over ten times what decoding takes

_idle: list[Popen[bytes]] = []


def wsq_available() -> bool:
    return find_spec("_wsq") is not None


def run(data: bytes, width: int, height: int, ratio: int = 0) -> Pixels:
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


def _take_helper() -> Popen[bytes]:
    import subprocess

    with suppress(IndexError):
        while (helper := _idle.pop()).poll() is not None:
            _stop(helper)
        return helper
    try:
        helper = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Apart from the terminal, or Ctrl-C would make a good print look damaged.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise ImageError(f"the WSQ decoder could not be started: {error.strerror}") from error
    if not helper.stdout or helper.stdout.read(len(READY)) != READY:
        _stop(helper)
        raise ImageError("the WSQ decoder could not be started: its process ended at once")
    return helper


def _command() -> list[str]:
    codec = find_spec("_wsq")
    if codec is None or codec.origin is None:
        raise ImageError(
            "WSQ needs the 'wsq' package, which is not installed, and exists only for Linux and "
            "Windows on x86-64: elsewhere, convert the file to PNG"
        )
    if wsq_helper.is_in_executable:
        return [sys.executable, FLAG]
    # In a program that embeds Python, `sys.executable` is that program.
    home, version = Path(sys.base_prefix), sys.version_info
    places = home / f"bin/python{version.major}.{version.minor}", home / "python.exe"
    python = next((str(place) for place in places if place.is_file()), None)
    if not python and getattr(sys, "frozen", False):
        raise ImageError(
            "a frozen program must call ridgeguard.formats.freeze_support() first to read WSQ"
        )
    script, codec_folder = wsq_helper.__file__, str(Path(codec.origin).parent)
    return [python or sys.executable, "-I", "-S", script, codec_folder]


def _stop(helper: Popen[bytes]) -> None:
    with suppress(OSError), helper:  # leaving the block closes the pipes and reaps it
        helper.kill()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _stop(_idle.pop())


if hasattr(os, "register_at_fork"):
    # A forked worker that shared its parent's pipes could be handed someone else's print.
    os.register_at_fork(after_in_child=_idle.clear)
