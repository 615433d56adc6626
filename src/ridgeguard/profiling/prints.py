"""Reading a sensor's labelled files as prints that could bear a verdict."""

import random
from collections.abc import Callable, Sequence

from ridgeguard.datasets import Sample
from ridgeguard.datasets.names import finger_in
from ridgeguard.formats import read
from ridgeguard.parallel import map_in_threads
from ridgeguard.stages.probes import InspectedPrint, inspected


def prints_of(sample: Sample, ppi: int) -> list[InspectedPrint]:
    found = (inspected(each.pixels, ppi) for each in read(sample.path) if each.is_single_finger)
    return [each for each in found if not each.refusal]


def for_each_print[Outcome](
    work: Callable[[Sample, InspectedPrint, int], Outcome], samples: Sequence[Sample], ppi: int
) -> list[Outcome]:
    """`work` also gets the file's place in `samples`, to seed with. No print is kept."""

    def on_file(numbered: tuple[int, Sample]) -> list[Outcome]:
        number, sample = numbered
        return [work(sample, each, number) for each in prints_of(sample, ppi)]

    return [each for some in map_in_threads(on_file, enumerate(samples)) for each in some]


def spaced(samples: Sequence[Sample], most: int) -> list[Sample]:
    """Up to `most`, the same every time, with the classes taking turns."""
    shuffled = random.Random(0).sample(list(samples), len(samples))
    live, spoof = ([s for s in shuffled if s.is_live is is_live] for is_live in (True, False))
    turns = sorted([*enumerate(live), *enumerate(spoof)], key=lambda turn: turn[0])
    return [sample for _, sample in turns[:most]]


def finger_of(sample: Sample) -> str:
    """As far as its subject and its file's name tell."""
    return f"{sample.subject} {finger_in(sample.path.stem)}"


def live_of(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.is_live]


def spoofs_of(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if not sample.is_live]
