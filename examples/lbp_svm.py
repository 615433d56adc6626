"""Local binary patterns with a support vector machine, as an outside system for `reproduce`.

    PYTHONPATH=examples ridgeguard reproduce DATA --out results --system lbp_svm:fit

It needs scikit-image and scikit-learn.
"""

import hashlib

import numpy as np
from scipy.special import expit
from skimage.feature import local_binary_pattern
from skimage.filters import gaussian, threshold_otsu
from skimage.transform import downscale_local_mean
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

RINGS = (8, 1), (16, 2)  # points and radius
WIDEST_AT_500_PPI = 900  # pixels; a larger frame for one finger has 1000 ppi
LIVE_REJECTED = 0.15

_described = {}  # every table and seed meets the same prints


def fit(source, target, rng):
    """`source` holds (pixels, is_live) pairs, and `target` the new sensors' live prints, if any."""
    svm = make_pipeline(StandardScaler(), SVC(kernel="linear", C=0.1, class_weight="balanced"))
    svm.fit([features(pixels) for pixels, _ in source], [is_live for _, is_live in source])

    def margin(pixels):
        return svm.decision_function([features(pixels)])[0]

    # A new sensor shifts every margin, so its own live prints set the threshold.
    threshold = np.quantile([margin(each) for each in target], LIVE_REJECTED) if target else 0
    return lambda pixels: expit(margin(pixels) - threshold)


def features(pixels):
    key = pixels.shape, hashlib.sha256(pixels.tobytes()).digest()
    if key not in _described:
        _described[key] = describe(pixels)
    return _described[key]


def describe(pixels):
    """Histograms of rotation-invariant uniform patterns, over the ridges only, at 500 ppi."""
    if min(pixels.shape) > WIDEST_AT_500_PPI:
        pixels = downscale_local_mean(pixels, 2).round().astype(np.uint8)
    grey = pixels.astype(np.float32)
    contrast = gaussian(np.abs(grey - gaussian(grey, 3)), 6)
    ridges = contrast >= threshold_otsu(contrast)
    histograms = []
    for points, radius in RINGS:
        patterns = local_binary_pattern(pixels, points, radius, "uniform")[ridges].astype(int)
        histograms.append(np.bincount(patterns, minlength=points + 2) / len(patterns))
    return np.sqrt(np.concatenate(histograms))
