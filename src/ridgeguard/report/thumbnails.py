"""Prints as small pictures. Reports get passed around, so real ones are opened only on request."""

import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Fingerprint, Pixels
from ridgeguard.formats import read
from ridgeguard.report.page import Picture
from ridgeguard.simulate import is_simulated

_TITLE, _GAP = 20, 6


def allowed(label: str, show_prints: bool) -> Fingerprint | None:
    """The print that a trial's label names, if it may be shown."""
    later = re.fullmatch(r"(.*)#(\d+)", label)
    path, index = (Path(later[1]), int(later[2])) if later else (Path(label), 0)
    try:
        return read(path)[index] if show_prints or is_simulated(path) else None
    except ImageError, IndexError:
        return None


def strip(caption: str, titled: Iterable[tuple[str, Pixels]], height: int = 150) -> Picture | None:
    """The pictures side by side, each under its title."""
    tiles = [(t, ImageOps.contain(Image.fromarray(p), (4 * height, height))) for t, p in titled]
    if not tiles:
        return None
    width = sum(tile.width + _GAP for _, tile in tiles)
    sheet, left = Image.new("RGB", (width, _TITLE + height), "white"), 0
    for title, tile in tiles:
        ImageDraw.Draw(sheet).text((left, 2), title, "black", font_size=13)
        sheet.paste(tile, (left, _TITLE))
        left += tile.width + _GAP
    sheet.save(png := BytesIO(), "PNG")
    return Picture(caption, png.getvalue())
