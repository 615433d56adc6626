import os

import pytest

from ridgeguard.errors import DataError
from ridgeguard.formats import find_images, is_junk


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(root):
    return [path.relative_to(root).as_posix() for path in find_images(root)]


def test_everything_but_junk_in_order(tmp_path):
    kept = ["a.b.BMP", "b/1", "b/c/2.dat", "c.png", "notes.txt/3.png"]
    junk = ["THUMBS.DB", "b/._1", ".git/x.png", "__MACOSX/c.png", "b/Labels.CSV", "my.model"]
    make(tmp_path / ".hidden root", *junk, *kept[::-1])
    assert found(tmp_path / ".hidden root") == kept
    assert is_junk("desktop.ini") and not is_junk("finger.raw")


def test_links_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "root/a/1.png", "elsewhere/2.png")
    links = {"a/up": "root", "b": "elsewhere", "broken": "gone", "self": "root/self"}
    for name, target in links.items():
        (tmp_path / "root" / name).symlink_to(tmp_path / target)
    assert found(tmp_path / "root") == ["a/1.png", "b/2.png", "broken", "self"]


def test_an_unreadable_folder_is_an_error_once_reached(tmp_path, monkeypatch):
    make(tmp_path, "a.png", "locked/b.png")
    scandir = os.scandir

    def guarded(path):
        if path.name == "locked":  # file modes don't stop root
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    walk = find_images(tmp_path)
    assert next(walk).name == "a.png"
    with pytest.raises(DataError, match="locked: Permission denied"):
        next(walk)
