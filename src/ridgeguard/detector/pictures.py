"""Pictures of why a print got its verdict."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ridgeguard.card import Card
from ridgeguard.fingerprint import Pixels

Outputs = dict[str, Any]

_PANEL = 400
_TITLE = 26
_HEAT_PATCHES = 96
_OCCLUSION_GRID = 6
_MASK, _BOX, _FAKE, _LIVE = (0, 158, 115), (230, 159, 0), (213, 50, 0), (0, 114, 220)


def draw(image: Pixels, outputs: Outputs, run: Callable[..., Outputs], card: Card) -> Pixels:
    """The mask, then for a scored print the patches used and where it looks fake."""
    top, left, height, width = outputs["frame"]
    pixels = image[top : top + height, left : left + width]
    zoom = _PANEL / max(pixels.shape)
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))
    grey = np.dstack([resized(pixels, *size)] * 3)
    mask = np.asarray(Image.fromarray(outputs["mask"][0, 0]).resize(size, Image.Resampling.NEAREST))
    panels = {"ridges found": _tinted(grey, np.array(_MASK), 0.35 * mask)}
    if len(outputs["boxes"]):
        assumed = outputs.get("assumed_ppi", 0)
        if card.preprocessing.kind == "region":
            ppi = assumed or card.profiles[outputs["sensor"]].ppi
            boxes, heat = _occlusions(pixels, outputs, lambda each: run(each, assumed_ppi=ppi))
        else:
            dense = run(image, assumed_ppi=assumed, least_patches=_HEAT_PATCHES)
            weakest = outputs["patch_margins"].mean(axis=0).argmin()
            boxes, heat = dense["boxes"], dense["patch_margins"][:, weakest]
        outlined = Image.fromarray(grey)
        for box in (outputs["boxes"] * zoom)[:, [1, 0, 3, 2]].tolist():
            ImageDraw.Draw(outlined).rectangle(box, outline=_BOX, width=2)
        panels["patches used"] = np.asarray(outlined)
        panels["red: fake, blue: live"] = _heat_map(grey, np.rint(boxes * zoom).astype(int), heat)
    return np.hstack([titled(panel, title) for title, panel in panels.items()])


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR))


def titled(picture: Pixels, title: str) -> Pixels:
    framed = Image.fromarray(np.pad(picture, ((_TITLE, 4), (4, 4), (0, 0)), constant_values=255))
    ImageDraw.Draw(framed).text((6, 3), title, "black", ImageFont.load_default(16))
    return np.asarray(framed)


def to_png(picture: Pixels) -> bytes:
    Image.fromarray(picture).save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _occlusions(
    pixels: Pixels, outputs: Outputs, run: Callable[[Pixels], Outputs]
) -> tuple[np.ndarray, np.ndarray]:
    """A network that sees the whole print has no patch scores: hide each part in turn."""
    top, left, bottom, right = outputs["boxes"][0]
    ys, xs = (
        np.linspace(a, b, _OCCLUSION_GRID + 1, dtype=int) for a, b in ((top, bottom), (left, right))
    )
    boxes = [(ys[y], xs[x], ys[y + 1], xs[x + 1]) for y, x in np.ndindex((_OCCLUSION_GRID,) * 2)]
    margins = []
    for top, left, bottom, right in boxes:
        hidden = pixels.copy()
        hidden[top:bottom, left:right] = hidden[top:bottom, left:right].mean()
        margins.append(run(hidden)["margin"])
    effects = np.nan_to_num(run(pixels)["margin"] - np.array(margins))
    return np.array(boxes), 3 * effects / (np.abs(effects).max() + 1e-6)


def _heat_map(grey: Pixels, boxes: np.ndarray, values: np.ndarray) -> Pixels:
    total, count = np.zeros((2, *grey.shape[:2]), np.float32)
    for (top, left, bottom, right), value in zip(boxes, values, strict=True):
        total[top:bottom, left:right] += value
        count[top:bottom, left:right] += 1
    levels = (128 + 127 * np.tanh(total / np.maximum(count, 1) / 2)).astype(np.uint8)
    heat = (np.asarray(Image.fromarray(levels).filter(ImageFilter.GaussianBlur(6))) - 128.0) / 127
    return _tinted(grey, np.where(heat[..., None] < 0, _FAKE, _LIVE), 0.6 * np.abs(heat))


def _tinted(picture: Pixels, colour: np.ndarray, strength: np.ndarray) -> Pixels:
    share = strength[..., None]
    return np.asarray(picture * (1 - share) + colour * share, np.uint8)
