"""A refusal in the graph is the index of its `Code`, or `NONE`."""

from ridgeguard.codes import Code
from ridgeguard.stages.tensors import Tensor, constant, where

NONE = -1


def number(code: Code | None) -> int:
    return NONE if code is None else list(Code).index(code)


def first_of(*cases: Tensor | tuple[Tensor, Code | Tensor]) -> Tensor:
    """The first refusal that holds, of refusals and of pairs of a condition and its refusal."""
    chosen = constant(NONE)
    for case in reversed(cases):
        holds, refusal = (case > NONE, case) if isinstance(case, Tensor) else case
        chosen = where(holds, refusal if isinstance(refusal, Tensor) else number(refusal), chosen)
    return chosen
