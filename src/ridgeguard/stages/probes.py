"""Single stages, run on arrays, so that training and calibration see what the detector sees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ridgeguard.codes import Code
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing
from ridgeguard.stages import cues, patches, skin
from ridgeguard.stages.frame import frame
from ridgeguard.stages.inspection import inspect
from ridgeguard.stages.pipeline import PIXELS
from ridgeguard.stages.refusals import NONE, first_of
from ridgeguard.stages.tensors import Tensor, build, concat

_PPI = {"ppi": (np.float32, ())}
_IMAGES = {"images": (np.uint8, ("count", "side", "side"))}


@dataclass(frozen=True, eq=False, repr=False)
class InspectedPrint:
    """One print, looked at as if it came from a sensor of this resolution."""

    pixels: Pixels
    """Without a black border."""
    frame: tuple[int, int]
    """Width and height, as it came."""
    ppi: float
    refusal: Code | None
    """Why it can't be scored."""
    mask: Floats
    area_mm2: float
    coherence: float
    surround: float
    contrast: float
    features: Floats
    candidates: Floats
    """The y and x of each place for a patch, as (2, count)."""

    def showing(self, pixels: Pixels) -> InspectedPrint:
        """The same places in a changed copy of the print."""
        return replace(self, pixels=pixels)

    def images(self, how: Preprocessing, bright_ridges: bool, count: int | None = None) -> Pixels:
        """What the network is shown: the first `count` patches, or all, or the region."""
        return np.asarray(
            _inputs(how).run(
                pixels=self.pixels,
                candidates=self.candidates,
                count=np.array(count or how.most_patches, np.int64),
                ppi=np.array(self.ppi, np.float32),
                bright_ridges=np.array(bright_ridges),
            )["images"]
        )


def inspected(pixels: Pixels, ppi: float) -> InspectedPrint:
    found = _inspection().run(pixels=pixels, ppi=np.array(ppi, np.float32))
    top, left, height, width = found["frame"]
    return InspectedPrint(
        pixels=np.ascontiguousarray(pixels[top : top + height, left : left + width]),
        frame=(pixels.shape[1], pixels.shape[0]),
        ppi=ppi,
        refusal=None if found["refusal"] == NONE else list(Code)[found["refusal"]],
        mask=found["mask"][0, 0],
        area_mm2=float(found["area_mm2"]),
        coherence=float(found["coherence"]),
        surround=float(found["surround"]),
        contrast=float(found["contrast"]),
        features=found["features"],
        candidates=found["candidates"],
    )


def cut(pixels: Pixels, centres: Floats, side: int, ppi: float) -> Pixels:
    """A patch at the working resolution for each y and x."""
    inputs = {"centres": centres.astype(np.float32), "ppi": np.array(ppi, np.float32)}
    return np.asarray(_cutter(side).run(pixels=pixels, **inputs)["images"])


def skin_measures(images: Pixels) -> dict[str, float]:
    """Their means over a print's patches."""
    return _means(_skin(images.shape[1]).run(images=images)["measures"], skin.MEASURES)


def measurer(
    network: bytes, heads: Sequence[str], side: int
) -> Callable[[Pixels], dict[str, float]]:
    """A function from a print's images to the mean of each logit and measure of skin."""

    def stages(images: Tensor) -> dict[str, Tensor]:
        return {"measures": cues.measure(images, network, side, with_skin=True)[0]}

    session = Session(build(stages, _IMAGES).SerializeToString())
    return lambda images: _means(session.run(images=images)["measures"], [*heads, *skin.MEASURES])


def _means(measures: Floats, names: Sequence[str]) -> dict[str, float]:
    return dict(zip(names, measures.mean(axis=0).tolist(), strict=True))


@cache
def _inspection() -> Session:
    def stages(pixels: Tensor, ppi: Tensor) -> dict[str, Tensor]:
        framed = frame(pixels)
        found = inspect(framed.pixels, ppi)._asdict()
        del found["ppi"]
        found["refusal"] = first_of(framed.refusal, found["refusal"])
        return found | {"frame": concat([framed.corner, framed.pixels.shape])}

    return Session(build(stages, PIXELS | _PPI).SerializeToString())


@cache
def _inputs(how: Preprocessing) -> Session:
    def stages(
        pixels: Tensor, candidates: Tensor, count: Tensor, ppi: Tensor, bright_ridges: Tensor
    ) -> dict[str, Tensor]:
        centres = patches.spread(candidates, count)
        return {"images": cues.network_inputs(pixels, centres, ppi, bright_ridges, how)[0]}

    more = {
        "candidates": (np.float32, (2, "n")),
        "count": (np.int64, ()),
        "bright_ridges": (bool, ()),
    }
    return Session(build(stages, {**PIXELS, **_PPI, **more}).SerializeToString())


@cache
def _cutter(side: int) -> Session:
    def stages(pixels: Tensor, centres: Tensor, ppi: Tensor) -> dict[str, Tensor]:
        return {"images": patches.cut(pixels, centres, side, ppi)}

    inputs = {**PIXELS, **_PPI, "centres": (np.float32, ("count", 2))}
    return Session(build(stages, inputs).SerializeToString())


@cache
def _skin(side: int) -> Session:
    graph = build(lambda images: {"measures": skin.skin_measures(images, side)}, _IMAGES)
    return Session(graph.SerializeToString())
