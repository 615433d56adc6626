"""From the patches of one print to its score."""

import math
from dataclasses import dataclass

import numpy as np

from ridgeguard.card import Profile
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.preprocess.valleys import valley_cleanness
from ridgeguard.preprocess.view import View
from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing

_CLEAR_MARGIN = 1.4  # over the root of the number of patches; grows with the valleys' weight
_VALLEY_NOISE = 0.7


@dataclass(frozen=True)
class Reading:
    margin: float
    """The mean logit's distance above the sensor's threshold."""
    patches: int
    embedding: Floats

    @property
    def score(self) -> float:
        score = 0.5 + 0.5 * math.tanh(self.margin / 2)
        return score if self.margin >= 0 else min(score, math.nextafter(0.5, 0))


def most_inputs(how: Preprocessing) -> int:
    return 1 if how.kind == "region" else how.most_patches


def logits(session: Session, images: Pixels, profile: Profile) -> tuple[Floats, Floats]:
    """The logit and the embedding of each image."""
    values, embeddings = session.run(images)
    if profile.valley_weight:
        values = values + profile.valley_weight * valley_cleanness(images)
    return values, embeddings


def read_print(
    session: Session, view: View, profile: Profile, threshold: float, how: Preprocessing
) -> Reading:
    """Look at a few patches, and double them for as long as the print is unclear."""
    most = most_inputs(how)
    clear = _CLEAR_MARGIN + _VALLEY_NOISE * profile.valley_weight
    total, seen = 0.0, 0
    embedding = np.zeros(1, np.float32)
    while seen < most and abs(total) <= clear * math.sqrt(seen):
        stop = min(most, max(how.first_patches, 2 * seen))
        values, embeddings = logits(session, view.inputs(how, seen, stop), profile)
        total += float((values - threshold).sum())
        embedding = embedding + embeddings.sum(axis=0)
        seen = stop
    return Reading(total / seen, seen, embedding / np.float32(seen))
