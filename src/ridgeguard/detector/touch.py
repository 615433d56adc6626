"""One verdict for the frames of one touch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ridgeguard.codes import Code
from ridgeguard.detector.result import Result, Verdict

# A finger gives such frames as it lands and lifts.
_PASSING = (Code.NO_FINGER, Code.PARTIAL, Code.FAINT)


def pool(frames: Sequence[Result]) -> Result:
    """Live only if most of the frames that show the finger are. Each must be a different image."""
    voting = [each for each in frames if each.code not in _PASSING]
    placed = [each for each in voting if each.sensor or each.code is Code.UNKNOWN_SENSOR]
    if len({each.sensor for each in placed}) > 1:
        code = Code.MIXED_SENSORS
        mixed = replace(placed[0], verdict=Verdict.UNDECIDED, code=code, reason=code.reason)
        return replace(mixed, score=None, sensor=None, distance=None, embedding=None)
    if several := [each for each in voting if each.code is Code.SEVERAL_FINGERS]:
        return several[0]
    judged = sorted((each for each in voting if not each.code), key=lambda each: each.score or 0)
    if judged:
        middle = judged[(len(judged) - 1) // 2]
        # Frames with no decision may be spoofs, so they can't leave one live frame to speak alone.
        if not middle or 2 * sum(map(bool, judged)) >= len(voting):
            return middle
    refused = [each for each in voting if each.code] or frames
    causes = Counter(str(each.code) for each in refused if each.code is not Code.NO_FINGER)
    return max(refused, key=lambda each: causes[str(each.code)])
