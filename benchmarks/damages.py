"""Sweeps of damage for the accuracy benchmark. The `held out` kinds must never guide a choice."""

from functools import partial
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from ridgeguard.formats import compress


def jpeg_2000(ratio, pixels):
    return saved_as("JPEG2000", pixels, quality_layers=[ratio], irreversible=True)


def noisy(sigma, pixels):
    return whole(
        pixels + np.random.default_rng(0).standard_normal(pixels.shape, np.float32) * sigma
    )


def peppered(share, pixels):
    chances = np.random.default_rng(0).random(pixels.shape, np.float32)
    return np.where(chances < share, 255 * (chances < share / 2), pixels).astype(np.uint8)


def dusty(pixels):
    rng, marked = np.random.default_rng(0), pixels.copy()
    for x, y in rng.integers(pixels.shape[::-1], size=(300, 2)).tolist():
        cv2.circle(marked, (x, y), int(rng.integers(1, 3)) * max(1, len(pixels) // 500), 30, -1)
    return marked


def shaken(length, pixels):
    return cv2.blur(pixels, (length * max(1, len(pixels) // 500), 1))


def resampled(zoom, pixels):
    small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, pixels.shape[::-1], interpolation=cv2.INTER_CUBIC)


def faded(share, pixels):
    background = np.percentile(pixels, 98)
    return whole(background - (background - pixels) * share)


def fragment(width, height, pixels):
    """Around the most textured part, with its size at 500 ppi."""
    zoom = max(1, len(pixels) // 500)
    texture = cv2.blur(cv2.absdiff(pixels, cv2.blur(pixels, (9, 9))), (101, 101))
    y, x = np.unravel_index(texture.argmax(), pixels.shape)
    top, left = max(0, y - height * zoom // 2), max(0, x - width * zoom // 2)
    return pixels[top : top + height * zoom, left : left + width * zoom]


def fitted(pixels, frame):
    """Crop around the middle, or pad with the background, to a width and height."""
    for axis, wanted in enumerate(frame[::-1]):
        spare = pixels.shape[axis] - wanted
        pixels = pixels.take(range(spare // 2, spare // 2 + wanted), axis) if spare > 0 else pixels
    missing = [wanted - have for wanted, have in zip(frame[::-1], pixels.shape, strict=True)]
    background = np.percentile(pixels, 95)
    return np.pad(pixels, [(n // 2, n - n // 2) for n in missing], constant_values=background)


def saved_as(kind, pixels, **options):
    Image.fromarray(pixels).save(file := BytesIO(), kind, **options)
    return np.asarray(Image.open(file).convert("L"))


def saved_twice(pixels):
    """The second time with its blocks elsewhere."""
    return compress(np.roll(compress(pixels, "jpeg", 85), (3, 2), (0, 1)), "jpeg", 90)


def shifted(reach, pixels):
    move = np.float32([[1, 0, reach], [0, 1, 0]])
    return cv2.warpAffine(pixels, move, pixels.shape[::-1], borderMode=cv2.BORDER_REFLECT)


def dithered(pixels):
    return whole(np.floor(pixels / 17 + np.random.default_rng(0).random(pixels.shape)) * 17)


def rotated(degrees, pixels):
    turn = cv2.getRotationMatrix2D((pixels.shape[1] / 2, len(pixels) / 2), degrees, 1)
    return cv2.warpAffine(pixels, turn, pixels.shape[::-1], borderMode=cv2.BORDER_REFLECT)


def striped(pixels):
    return whole(pixels + np.random.default_rng(0).normal(0, 6, (len(pixels), 1)))


def whole(image):
    return np.rint(image).clip(0, 255).astype(np.uint8)


DAMAGES = {
    "none": lambda pixels: pixels,
    **{f"JPEG {q}": partial(compress, codec="jpeg", level=q) for q in (95, 85, 75, 60, 25)},
    "WSQ 15:1": partial(compress, codec="wsq", level=15),
    **{
        f"{n} grey levels": lambda p, n=n: p // (256 // n) * (256 // n) + 128 // n for n in (64, 16)
    },
    **{f"noise {sigma}": partial(noisy, sigma) for sigma in (2, 5, 12)},
    **{f"blur {s}": partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=s) for s in (0.5, 1, 2.5)},
    "motion 9": partial(shaken, 9),
    "dust": dusty,
    "negative": lambda pixels: 255 - pixels,
    "black border": lambda pixels: np.pad(pixels, 30),
    **{f"faded to {percent}%": partial(faded, percent / 100) for percent in (60, 30)},
    "fragment 100x70": partial(fragment, 100, 70),
    "fragment 160x140": partial(fragment, 160, 140),
    "left half": lambda pixels: pixels[:, : pixels.shape[1] // 2],
    **{f"JPEG 2000 {ratio}:1": partial(jpeg_2000, ratio) for ratio in (10, 20)},
    **{f"median {side}": partial(cv2.medianBlur, ksize=side) for side in (3, 5)},
    **{f"resampled {zoom}": partial(resampled, zoom) for zoom in (0.75, 0.5)},
    "salt and pepper": partial(peppered, 0.01),
    "sharpened": lambda p: cv2.addWeighted(p, 2, cv2.GaussianBlur(p, (0, 0), 1), -1, 0),
    "WebP 70": partial(saved_as, "WEBP", quality=70, method=0),
    "bilateral filter": partial(cv2.bilateralFilter, d=5, sigmaColor=30, sigmaSpace=2),
    "rotated 4 degrees": partial(rotated, 4),
    "row noise": striped,
    "AVIF 50": partial(saved_as, "AVIF", quality=50, speed=10),
    "JPEG 85, cut and saved as 90": saved_twice,
    "JPEG 60, then noise 3": lambda pixels: noisy(3, compress(pixels, "jpeg", 60)),
    "blur 0.5, then noise 3": lambda pixels: noisy(3, DAMAGES["blur 0.5"](pixels)),
    "WebP 70, then noise 3": lambda pixels: noisy(3, DAMAGES["WebP 70"](pixels)),
    "resampled 0.75, then noise 4": lambda pixels: noisy(4, resampled(0.75, pixels)),
    "AVIF 50, then noise 3": lambda pixels: noisy(3, DAMAGES["AVIF 50"](pixels)),
    "bilateral filter, then noise 4": lambda pixels: noisy(4, DAMAGES["bilateral filter"](pixels)),
    "held out: non-local means": partial(cv2.fastNlMeansDenoising, h=6, searchWindowSize=9),
    "held out: moved half a pixel": partial(shifted, 0.5),
    "held out: dithered to 16 levels": dithered,
    "held out: moved half a pixel, then noise 2": lambda pixels: noisy(2, shifted(0.5, pixels)),
    "held out: WebP 90, then JPEG 95": lambda pixels: compress(
        saved_as("WEBP", pixels, quality=90, method=0), "jpeg", 95
    ),
    "held out: rotated, then JPEG 90": lambda pixels: compress(rotated(4, pixels), "jpeg", 90),
}
