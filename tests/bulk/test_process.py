"""Traits of other systems, and mishaps, that any command may meet."""

import errno
import logging
import os
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import COMMAND, run

from ridgeguard.files import replacing
from ridgeguard.progress import track


def after(preparation, *arguments):
    script = f"import sys\n{preparation}\nfrom ridgeguard.cli import main\nmain()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_names_that_the_console_has_no_letters_for(model, live, tmp_path):
    for name in ("Şahin.png", os.fsdecode(b"\xfcber.png"), "李.png"):
        shutil.copy(live[0], tmp_path / name)
    done = run("check", model, tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stdout.count("\n")) == (0, 3)
    assert r"\u015eahin.png" in done.stdout


def test_no_console(model, live, monkeypatch, caplog):
    assert after("sys.stdout = sys.stderr = None", "check", model, *live).returncode == 0
    monkeypatch.setattr(sys, "stderr", None)
    with caplog.at_level(logging.INFO):
        assert list(track("ab", 2, "Letters")) == ["a", "b"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk(model, live, tmp_path):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [*COMMAND, "check", model, live[0]]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: [Errno 28] No space left on device\n")
    with pytest.raises(OSError, match=r"site\.model'"), replacing(tmp_path / "site.model"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


CTRL_C = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def press(*_): signal.raise_signal(signal.SIGINT)
def disguised():
    try: press()
    except KeyboardInterrupt: raise ImportError("initialization failed")
class Finalised: __del__ = press
def on_import(module, action):
    sys.addaudithook(lambda event, values: event == "import" and values[0] == module and action())
import atexit
"""


@pytest.mark.parametrize(
    "when",
    [
        "on_import('typer', press)",
        "on_import('numpy', disguised)",
        "on_import('numpy', Finalised)",
        "on_import('PIL', press)",
        "atexit.register(press)",
    ],
)
def test_ctrl_c_at_any_time(model, live, tmp_path, when):
    done = after(CTRL_C + when, "check", model, live[0], "--out", tmp_path / "out.csv")
    assert done.returncode in (130, -signal.SIGINT)
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.glob(".*.lock"))
