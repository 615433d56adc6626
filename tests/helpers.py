"""What several test modules share."""

import contextlib
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from ridgeguard.simulate import render

STORED = Path(__file__).parent / "stored"
COMMAND = [sys.executable, "-m", "ridgeguard"]
BRIEF = {"adaptation": {"epochs": 3}}
QUICK = {"training": {"epochs": 1, "least_epoch_size": 128, "validation_fraction": 0}}


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_prints(folder, sensor, count, material=None, first_subject=500):
    """Prints of people who are in no tree."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{first_subject + index}_0_0.png" for index in range(count)]
    for index, path in enumerate(paths):
        Image.fromarray(render(sensor, material, first_subject + index)).save(path)
    return paths


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return value


def kill_when(condition, *arguments, command=COMMAND):
    with subprocess.Popen([*command, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: condition() or process.poll() is not None)
            assert process.poll() is None, "it ended before it could be killed"
        finally:
            process.kill()


@contextlib.contextmanager
def browser_page():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
    if path is None:
        pytest.skip("needs Chromium on PATH")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser.new_page()
        browser.close()
