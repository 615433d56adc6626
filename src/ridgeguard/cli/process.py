"""The process around a command: its streams, its log, Ctrl-C and its exit status."""

import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from ridgeguard.errors import RidgeguardError

FAILED, INTERRUPTED = 2, 130  # Python's own 1 would read as "spoof"


def run(command: Callable[[], None]) -> None:
    if getattr(sys, "frozen", False):  # its worker processes are copies of this program
        import multiprocessing

        from ridgeguard import formats

        formats.freeze_support()
        multiprocessing.freeze_support()
    # A shell starts background jobs with Ctrl-C ignored, and that must stay so.
    if is_ours := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        try:
            _prepare()
            command()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        # Libraries turn an interruption into errors of their own, above all while they load.
        if is_ours and signal.getsignal(signal.SIGINT) is signal.SIG_DFL:
            sys.exit(INTERRUPTED)
        _report(error)
        sys.exit(FAILED)
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # for the interpreter's own shutdown


def _interrupt(*_: object) -> None:
    """The first Ctrl-C lets the command tidy up. A second one ends it at once."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # In a finaliser Python would print the exception, and carry on.
    sys.unraisablehook = lambda _: os._exit(INTERRUPTED)
    raise KeyboardInterrupt


def _prepare() -> None:
    import logging

    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # there is no console
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # its encoding may lack a name's letters
    log = logging.getLogger("ridgeguard")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    log.propagate = False


def _report(error: Exception) -> None:
    with suppress(OSError):  # standard error may be on the full disk too
        if isinstance(error, RidgeguardError | OSError):
            print(f"error: {error}", file=sys.stderr)
        else:
            sys.excepthook(type(error), error, error.__traceback__)
    for name in ("stdout", "stderr"):
        try:
            getattr(sys, name).flush()
        except OSError:
            setattr(sys, name, None)  # or Python would try again as it exits, and fail aloud
