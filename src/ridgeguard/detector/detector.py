"""The one class that most users need."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import isnan
from typing import Any, Self

import numpy as np

from ridgeguard.card import Card
from ridgeguard.codes import Code
from ridgeguard.detector.result import Result, Verdict, least_live
from ridgeguard.detector.touch import pool
from ridgeguard.errors import ImageError, LimitError, ModelError
from ridgeguard.files import StrPath
from ridgeguard.fingerprint import Fingerprint, Pixels
from ridgeguard.formats import Source, read
from ridgeguard.formats.reader import borrow
from ridgeguard.model import Model
from ridgeguard.parallel import map_in_threads
from ridgeguard.runtime import Device, Session

RawSize = tuple[int, int] | None

_VERDICTS = {1: Verdict.LIVE, 0: Verdict.SPOOF, -1: Verdict.UNDECIDED}
_MOST_CHANNELS = 4


@dataclass(frozen=True, repr=False)
class Judgement:
    result: Result
    fingerprint: Fingerprint | None = None
    outputs: dict[str, Any] | None = None
    """The graph's, if it ran."""


class Detector:
    """Tells live fingers from fake ones. Safe to share between threads, and to pickle.

    With `any_sensor` it also scores prints from sensors that the model doesn't know. That is for
    cross-sensor studies: on such a sensor most spoofs may pass.
    """

    def __init__(self, model: Model, *, any_sensor: bool = False, device: Device = "cpu") -> None:
        self.__setstate__((model, any_sensor, device))

    def __getstate__(self) -> tuple[Model, bool, Device]:
        return self.model, self.any_sensor, self._device

    def __setstate__(self, state: tuple[Model, bool, Device]) -> None:
        self.model, self.any_sensor, self._device = state
        self._session = Session(self.model.graph, self._device)
        self._codes = [Code[word.upper()] for word in json.loads(self._session.metadata["codes"])]

    @classmethod
    def load(cls, path: StrPath, *, any_sensor: bool = False, device: Device = "cpu") -> Self:
        return cls(Model.load(path), any_sensor=any_sensor, device=device)

    @property
    def card(self) -> Card:
        return self.model.card

    @property
    def id(self) -> str:
        return self.model.id

    def check(self, source: Source, *, raw_size: RawSize = None) -> Result:
        """Judge a path, bytes, a NumPy array or a PIL image. Bad input gives `error`.

        For a file of several prints this is the least live of their results.
        """
        return least_live(self.check_all(source, raw_size=raw_size))

    def check_all(self, source: Source, *, raw_size: RawSize = None) -> list[Result]:
        """One result for each print in `source`."""
        return [judgement.result for judgement in self.judge_all(source, raw_size)]

    def check_many(
        self, sources: Iterable[Source], *, raw_size: RawSize = None
    ) -> Iterator[Result]:
        """One result for each print, in order. Reads a little ahead, to use every core."""
        for results in map_in_threads(
            lambda source: self.check_all(source, raw_size=raw_size), map(_snapshot, _each(sources))
        ):
            yield from results

    def check_touch(self, frames: Iterable[Source], *, raw_size: RawSize = None) -> Result:
        """One verdict for the frames of one touch, given one by one or as a file's pages.

        Frames that state different finger positions are different touches, and all must be live.
        """
        fingers: dict[int | None, dict[str, Result]] = {}
        for source in _each(frames):
            for judged in self.judge_all(source, raw_size):
                if judged.fingerprint is None:
                    return judged.result
                finger = fingers.setdefault(judged.result.position or None, {})
                finger.setdefault(judged.fingerprint.digest(), judged.result)
        if not fingers:
            return self.failure(ImageError("the touch has no frames"))
        return least_live(pool(list(finger.values())) for finger in fingers.values())

    def explain(
        self, source: Source, *, raw_size: RawSize = None
    ) -> list[tuple[Result, Pixels | None]]:
        """Each result with an RGB picture of the mask, the patches used and a heat map."""
        from ridgeguard.detector.pictures import draw

        return [
            (each.result, draw(each.fingerprint.pixels, each.outputs, self._run, self.card))
            if each.fingerprint and each.outputs
            else (each.result, None)
            for each in self.judge_all(source, raw_size)
        ]

    def judge_all(self, source: Source, raw_size: RawSize = None) -> list[Judgement]:
        path = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
        try:
            prints = borrow(source, raw_size)
        except ImageError as error:
            return [Judgement(self.failure(error, path))]
        return [self.judge(each, path, index) for index, each in enumerate(prints)]

    def judge(self, fingerprint: Fingerprint, path: str | None = None, index: int = 0) -> Judgement:
        origin: dict[str, Any] = {"path": path, "index": index, "model": self.id}
        origin["position"] = fingerprint.position
        if not fingerprint.is_single_finger:
            reason = f"position {fingerprint.position} is a slap or a palm, not one finger"
            slap = Result(Verdict.UNDECIDED, reason=reason, code=Code.SEVERAL_FINGERS, **origin)
            return Judgement(slap, fingerprint)
        outputs = self._run(fingerprint.pixels)
        number = int(outputs["sensor"])
        profile = self.card.profiles[number] if number >= 0 else None
        code = self._code(outputs)
        if self.any_sensor and code and not (profile and code is Code.SEVERAL_FINGERS):
            from ridgeguard.stages.resolution import usual_ppi

            ppi = profile.ppi if profile else usual_ppi(fingerprint.pixels)
            outputs = self._run(fingerprint.pixels, assumed_ppi=ppi)
        code = self._code(outputs)
        if code is None and isnan(outputs["score"]):
            raise ModelError("the model's network is damaged: it gave no number")
        result = Result(
            _VERDICTS[int(outputs["verdict"])],
            score=None if code else float(outputs["score"]),
            reason=code.reason if code else None,
            sensor=profile.name if profile else None,
            code=code,
            distance=float(outputs["distance"]) if profile else None,
            embedding=None if code else outputs["embedding"],
            **origin,
        )
        return Judgement(result, fingerprint, outputs)

    def margin(self, pixels: Pixels, ppi: int) -> float:
        """How far the weakest cue lies above its threshold, for the nearest sensor at `ppi`."""
        return float(self._run(pixels, assumed_ppi=ppi)["margin"])

    def _code(self, outputs: dict[str, Any]) -> Code | None:
        return self._codes[outputs["code"]] if outputs["code"] >= 0 else None

    def _run(self, pixels: Pixels, **options: int) -> dict[str, Any]:
        inputs = {name: np.array(value, np.int64) for name, value in options.items()}
        return self._session.run(pixels=pixels, **inputs) | options

    def failure(self, error: ImageError, path: str | None = None) -> Result:
        failed = Result(
            Verdict.ERROR, None, str(error), path=path, code=Code.UNREADABLE, model=self.id
        )
        is_past = isinstance(error, LimitError)
        return replace(failed, past_limits=True, code=Code.TOO_LARGE) if is_past else failed


def _each(sources: Any) -> Iterable[Source]:
    """One print given in place of several is not taken apart into rows or letters."""
    if isinstance(sources, np.ndarray) and sources.dtype != object:
        is_one = sources.ndim < 3 or (sources.ndim == 3 and sources.shape[2] <= _MOST_CHANNELS)
        return [sources] if is_one and sources.dtype.kind not in "US" else list(sources)
    is_one = isinstance(sources, str | bytes | bytearray | memoryview)
    return [sources] if is_one or not isinstance(sources, Iterable) else sources


def _snapshot(source: Source) -> Source:
    """A scanner may refill its buffer, or a loop close its image, while the print waits."""
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if isinstance(source, np.ndarray):
        return source.copy()
    if isinstance(source, str | bytes | os.PathLike):
        return source
    try:
        return read(source)[0]
    except ImageError:
        return source  # fails again where failures become results
