"""Tells PyInstaller, through an entry point, to call `freeze_support` before a program starts."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]
