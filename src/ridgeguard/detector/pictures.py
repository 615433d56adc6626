"""Pictures of why a print got its verdict."""

from collections.abc import Callable

import cv2
import numpy as np

from ridgeguard.card import Card, Profile
from ridgeguard.detector.scoring import Reading, logits
from ridgeguard.detector.sensors import Match
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.preprocess import patches
from ridgeguard.preprocess.region import region, region_box
from ridgeguard.preprocess.view import View
from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing

Box = tuple[int, int, int, int]

_PANEL = 400
_TITLE = 26
_HEAT_PATCHES = 96
_OCCLUSION_GRID = 6
_MASK, _BOX, _FAKE, _LIVE = (0, 158, 115), (230, 159, 0), (213, 50, 0), (0, 114, 220)


def draw(
    match: Match, reading: Reading | None, session: Callable[[int], Session], card: Card
) -> Pixels:
    """The mask, then for a scored print the patches used and where it looks fake."""
    view, how = match.view, card.settings.preprocessing
    height, width = view.pixels.shape
    zoom = _PANEL / max(height, width)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    grey = np.dstack([patches.resize(view.pixels, *size)] * 3)
    mask = cv2.resize(view.found.mask, size, interpolation=cv2.INTER_NEAREST)
    panels = {"ridges found": _tinted(grey, np.array(_MASK), 0.35 * mask)}
    if match.profile and reading:
        if how.kind == "region":
            used = [region_box(view.pixels)]
            boxes, heat = _occlusions(session(match.profile.network), view, match.profile, how)
        else:
            used = _boxes(view, view.centres(reading.patches), how)
            boxes = _boxes(view, view.centres(_HEAT_PATCHES), how)
            images = view.inputs(how, 0, _HEAT_PATCHES)
            heat = (
                logits(session(match.profile.network), images, match.profile)[0] - match.threshold
            )
        outlined = grey.copy()
        for left, top, wide, high in _zoomed(used, zoom):
            cv2.rectangle(outlined, (left, top), (left + wide, top + high), _BOX, 2)
        panels["patches used"] = outlined
        panels["red: fake, blue: live"] = _heat_map(grey, _zoomed(boxes, zoom), heat)
    return np.hstack([titled(panel, title) for title, panel in panels.items()])


def titled(picture: Pixels, title: str) -> Pixels:
    framed = np.pad(picture, ((_TITLE, 4), (4, 4), (0, 0)), constant_values=255)
    cv2.putText(framed, title, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    return framed


def to_png(picture: Pixels) -> bytes:
    return cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1].tobytes()


def _boxes(view: View, centres: Floats, how: Preprocessing) -> list[Box]:
    side = patches.native_side(how.side, view.ppi)
    return [(x, y, side, side) for x, y in patches.corners(view.pixels.shape, centres, side)]


def _occlusions(
    session: Session, view: View, profile: Profile, how: Preprocessing
) -> tuple[list[Box], Floats]:
    """A network that sees the whole print has no patch scores: hide each part in turn."""
    left, top, width, height = region_box(view.pixels)
    cells = list(np.ndindex(_OCCLUSION_GRID, _OCCLUSION_GRID))
    images = np.repeat(region(view.pixels, how.side)[None], len(cells) + 1, axis=0)
    step, wide, high = (length // _OCCLUSION_GRID for length in (how.side, width, height))
    for image, (row, column) in zip(images[1:], cells, strict=True):
        part = image[row * step : (row + 1) * step, column * step : (column + 1) * step]
        part[:] = part.mean()
    values, _ = logits(session, images, profile)
    effects = values[0] - values[1:]
    boxes = [(left + column * wide, top + row * high, wide, high) for row, column in cells]
    return boxes, 3 * effects / (np.abs(effects).max() + 1e-6)


def _zoomed(boxes: list[Box], zoom: float) -> list[list[int]]:
    return [[round(length * zoom) for length in box] for box in boxes]


def _heat_map(grey: Pixels, boxes: list[list[int]], values: Floats) -> Pixels:
    total, count = np.zeros((2, *grey.shape[:2]), np.float32)
    for (left, top, width, height), value in zip(boxes, values, strict=True):
        total[top : top + height, left : left + width] += value
        count[top : top + height, left : left + width] += 1
    heat = cv2.GaussianBlur(np.tanh(total / np.maximum(count, 1) / 2), (0, 0), 6)
    return _tinted(grey, np.where(heat[..., None] < 0, _FAKE, _LIVE), 0.6 * np.abs(heat))


def _tinted(picture: Pixels, colour: np.ndarray, strength: np.ndarray) -> Pixels:
    share = strength[..., None]
    return np.asarray(picture * (1 - share) + colour * share, np.uint8)
