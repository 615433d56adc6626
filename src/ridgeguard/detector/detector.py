"""The one class that most users need."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ridgeguard.card import Card
from ridgeguard.codes import Code
from ridgeguard.detector.result import Result, Verdict, least_live
from ridgeguard.detector.scoring import Reading, read_print
from ridgeguard.detector.sensors import Match, Recogniser
from ridgeguard.errors import ImageError, LimitError
from ridgeguard.files import StrPath
from ridgeguard.fingerprint import Fingerprint, Pixels
from ridgeguard.formats import Source, read
from ridgeguard.model import Model
from ridgeguard.parallel import map_in_threads
from ridgeguard.runtime import Device, Session

RawSize = tuple[int, int] | None


@dataclass(frozen=True)
class Judgement:
    """A result, with the stages that it got through."""

    result: Result
    match: Match | None = None
    reading: Reading | None = None


class Detector:
    """Tells live fingers from fake ones. Safe to share between threads.

    With `any_sensor` it also scores prints from sensors that the model doesn't know. That is for
    cross-sensor studies: on such a sensor most spoofs may pass.
    """

    def __init__(self, model: Model, *, any_sensor: bool = False, device: Device = "cpu") -> None:
        self.model, self.any_sensor = model, any_sensor
        self._recogniser = Recogniser(model.card.profiles)
        self.session = cache(lambda index: Session(model.networks[index].graph, device))
        self.session(len(model.networks) - 1)  # the others load when a print needs them

    @classmethod
    def load(cls, path: StrPath, *, any_sensor: bool = False, device: Device = "cpu") -> Self:
        return cls(Model.load(path), any_sensor=any_sensor, device=device)

    @property
    def card(self) -> Card:
        return self.model.card

    @property
    def id(self) -> str:
        return self.model.id

    def check_touch(self, frames: Iterable[Source], *, raw_size: RawSize = None) -> Result:
        """One verdict for the frames of one touch: that of the middle frame by score."""
        results = list(self.check_many(frames, raw_size=raw_size))
        judged = sorted((r for r in results if r.score is not None), key=lambda r: r.score or 0)
        return judged[(len(judged) - 1) // 2] if judged else least_live(results)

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
        if isinstance(sources, str | bytes | os.PathLike):
            sources = [sources]
        for results in map_in_threads(
            lambda source: self.check_all(source, raw_size=raw_size), map(_snapshot, sources)
        ):
            yield from results

    def explain(
        self, source: Source, *, raw_size: RawSize = None
    ) -> list[tuple[Result, Pixels | None]]:
        """Each result with an RGB picture of the mask, the patches used and a heat map."""
        from ridgeguard.detector.pictures import draw

        return [
            (j.result, draw(j.match, j.reading, self.session, self.card) if j.match else None)
            for j in self.judge_all(source, raw_size)
        ]

    def judge_all(self, source: Source, raw_size: RawSize = None) -> list[Judgement]:
        path = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
        try:
            prints = read(source, raw_size=raw_size)
        except ImageError as error:
            failed = Result(
                Verdict.ERROR, reason=str(error), path=path, code=Code.UNREADABLE, model=self.id
            )
            return [Judgement(replace(failed, past_limits=isinstance(error, LimitError)))]
        return [self.judge(each, path, index) for index, each in enumerate(prints)]

    def judge(self, fingerprint: Fingerprint, path: str | None = None, index: int = 0) -> Judgement:
        undecided = Result(
            Verdict.UNDECIDED, path=path, index=index, position=fingerprint.position, model=self.id
        )
        if not fingerprint.is_single_finger:
            reason = f"position {fingerprint.position} is a slap or a palm, not one finger"
            return Judgement(replace(undecided, reason=reason, code=Code.SEVERAL_FINGERS))
        match = self._recogniser.match(fingerprint.pixels, any_sensor=self.any_sensor)
        if (profile := match.profile) is None:
            return Judgement(_refused(undecided, match.reason), match)
        how = self.card.settings.preprocessing
        reading = read_print(
            self.session(profile.network), match.view, profile, match.threshold, how
        )
        if reading.margin >= 0 and match.reason:
            return Judgement(_refused(undecided, match.reason), match, reading)
        result = replace(
            undecided,
            verdict=Verdict.LIVE if reading.margin >= 0 else Verdict.SPOOF,
            score=reading.score,
            sensor=profile.name if match.is_known else None,
            embedding=reading.embedding,
        )
        return Judgement(result, match, reading)


def _refused(result: Result, reason: str | None) -> Result:
    code = next((code for code in Code if code.reason == reason), Code.UNCLEAR)
    return replace(result, reason=reason, code=code)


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
