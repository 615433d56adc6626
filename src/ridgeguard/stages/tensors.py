"""Writing an ONNX graph as Python expressions: each operation on a `Tensor` adds a node."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 18
_IR_VERSION = 8  # the oldest that has this opset, so that old runtimes load the graph
_END = 2**31


@dataclass
class _Scope:
    numbers: Iterator[int]
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    known: dict[tuple[Any, ...], Tensor] = field(default_factory=dict)

    def tensor(self, dtype: Any) -> Tensor:
        return Tensor(f"t{next(self.numbers)}", np.dtype(dtype))


_scope: ContextVar[_Scope] = ContextVar("scope")


def _operator(kind: str, dtype: Any = None, *, swap: bool = False) -> Callable[..., Tensor]:
    def apply(first: Tensor, second: Any) -> Tensor:
        pair = first, constant(second, first.dtype)
        return op(kind, *(pair[::-1] if swap else pair), dtype=dtype)

    return apply


def _reduction(kind: str) -> Callable[..., Tensor]:
    def apply(values: Tensor, *axes: int, keep: bool = False) -> Tensor:
        return op(kind, values, *([axes] if axes else []), keepdims=int(keep))

    return apply


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: np.dtype[Any]

    __array_ufunc__ = None  # so that `array @ tensor` comes here
    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", swap=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", swap=True)
    __matmul__, __rmatmul__ = _operator("MatMul"), _operator("MatMul", swap=True)
    __lt__, __le__ = _operator("Less", bool), _operator("LessOrEqual", bool)
    __gt__, __ge__ = _operator("Greater", bool), _operator("GreaterOrEqual", bool)
    __and__, __or__ = _operator("And"), _operator("Or")
    equals, at_least, at_most = _operator("Equal", bool), _operator("Max"), _operator("Min")
    sum, mean = _reduction("ReduceSum"), _reduction("ReduceMean")
    max, min = _reduction("ReduceMax"), _reduction("ReduceMin")

    def __invert__(self) -> Tensor:
        return op("Not", self)

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value until the graph runs: use `where` or `branch`")

    def __getitem__(self, key: Any) -> Tensor:
        """Slices of the leading axes, or else indices into the first."""
        if not isinstance(key, slice | tuple):
            return self.take(key, 0)
        parts = key if isinstance(key, tuple) else (key,)
        starts = stack([0 if part.start is None else part.start for part in parts])
        ends = stack([_END if part.stop is None else part.stop for part in parts])
        steps = stack([1 if part.step is None else part.step for part in parts])
        return op("Slice", self, starts, ends, list(range(len(parts))), steps)

    def take(self, indices: Any, axis: int) -> Tensor:
        return op("Gather", self, indices, axis=axis)

    @property
    def shape(self) -> Tensor:
        return op("Shape", self, dtype=np.int64)

    def to(self, dtype: Any) -> Tensor:
        return op("Cast", self, dtype=dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def float(self) -> Tensor:
        return self.to(np.float32)

    def long(self) -> Tensor:
        return self.to(np.int64)

    def reshape(self, *shape: Any) -> Tensor:
        """A length of 0 keeps that axis as it is."""
        return op("Reshape", self, stack(shape))

    def transpose(self, *order: int) -> Tensor:
        return op("Transpose", self, perm=order)

    def unsqueeze(self, *axes: int) -> Tensor:
        return op("Unsqueeze", self, axes)

    def squeeze(self, *axes: int) -> Tensor:
        return op("Squeeze", self, axes)

    def argmax(self, axis: int = 0) -> Tensor:
        return op("ArgMax", self, dtype=np.int64, axis=axis, keepdims=0)

    def sqrt(self) -> Tensor:
        return op("Sqrt", self)

    def log(self) -> Tensor:
        return op("Log", self)

    def abs(self) -> Tensor:
        return op("Abs", self)

    def round(self) -> Tensor:
        return op("Round", self)

    def square(self) -> Tensor:
        return self * self


def constant(value: Any, dtype: Any = None) -> Tensor:
    if isinstance(value, Tensor):
        return value
    array = np.asarray(value, dtype)
    if dtype is None and array.dtype.kind in "fi":
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
    scope, key = _scope.get(), (array.dtype, array.shape, array.tobytes())
    if key not in scope.known:
        scope.known[key] = made = scope.tensor(array.dtype)
        scope.constants.append(numpy_helper.from_array(array, made.name))
    return scope.known[key]


def multiple(kind: str, inputs: Sequence[Any], dtypes: Sequence[Any], **how: Any) -> list[Tensor]:
    """A node with an output of each of `dtypes`. None leaves an optional input out."""
    names = ["" if each is None else constant(each).name for each in inputs]
    scope = _scope.get()
    outputs = [scope.tensor(dtype) for dtype in dtypes]
    scope.nodes.append(helper.make_node(kind, names, [each.name for each in outputs], **how))
    return outputs


def op(kind: str, *inputs: Any, dtype: Any = None, **attributes: Any) -> Tensor:
    dtype = constant(inputs[0]).dtype if dtype is None else dtype
    return multiple(kind, inputs, [dtype], **attributes)[0]


def concat(parts: Sequence[Any], axis: int = 0) -> Tensor:
    return op("Concat", *parts, axis=axis)


def stack(parts: Sequence[Any]) -> Tensor:
    if not any(isinstance(part, Tensor) for part in parts):
        return constant(parts, None if parts else np.int64)
    return concat([part.unsqueeze(0) if isinstance(part, Tensor) else [part] for part in parts])


def where(condition: Tensor, then: Any, otherwise: Any) -> Tensor:
    dtype = (then if isinstance(then, Tensor) else constant(otherwise)).dtype
    return op("Where", condition, constant(then, dtype), constant(otherwise, dtype), dtype=dtype)


def arange(count: Tensor) -> Tensor:
    return op("Range", constant(0, count.dtype), count, constant(1, count.dtype))


def largest(values: Tensor, count: Any) -> tuple[Tensor, Tensor]:
    """The largest values along the last axis, in falling order, and their indices."""
    found, indices = multiple("TopK", [values, stack([count])], [values.dtype, np.int64])
    return found, indices


def branch(
    condition: Tensor, then: Callable[[], Sequence[Any]], otherwise: Callable[[], Sequence[Any]]
) -> list[Tensor]:
    """Only the side that is taken runs."""
    graphs = {}
    for name, side in (("then_branch", then), ("else_branch", otherwise)):
        with _opened() as scope:
            outputs = _own(side(), scope)
        graphs[name] = _graph(scope, [], outputs)
    return multiple("If", [condition], [each.dtype for each in outputs], **graphs)


def loop(
    most: Any, body: Callable[..., tuple[Any, Sequence[Tensor]]], state: Sequence[Any] = ()
) -> list[Tensor]:
    """`body(turn, *state)` gives whether to go on, and the next state.

    What it gives beyond the state is stacked over the turns, and comes last in the result.
    """
    state = [constant(each) for each in state]
    with _opened() as scope:
        turn, going = scope.tensor(np.int64), scope.tensor(bool)
        carried = [scope.tensor(each.dtype) for each in state]
        goes_on, made = body(turn, *carried)
        outputs = _own([goes_on, *made], scope)
    graph = _graph(scope, [_info(turn, ()), _info(going, ()), *map(_info, carried)], outputs)
    return multiple("Loop", [most, True, *state], [each.dtype for each in made], body=graph)


def call(stored: bytes, *inputs: Tensor) -> list[Tensor]:
    """Copy a stored graph's nodes into this one."""
    scope = _scope.get()
    graph = onnx.compose.add_prefix_graph(
        onnx.load_from_string(stored).graph, f"n{next(scope.numbers)}."
    )
    for given, taken in zip(inputs, graph.input, strict=True):
        scope.nodes.append(helper.make_node("Identity", [given.name], [taken.name]))
    scope.nodes += graph.node
    scope.constants += graph.initializer
    return [
        Tensor(each.name, helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type))
        for each in graph.output
    ]


Shape = Sequence[int | str]


def build(
    stages: Callable[..., Mapping[str, Tensor]],
    inputs: Mapping[str, tuple[Any, Shape]],
    defaults: Mapping[str, int] | None = None,
) -> onnx.ModelProto:
    """The graph of `stages(**inputs, **defaults)`. An input with a default may be left out."""
    defaults = defaults or {}
    typed = {**inputs, **dict.fromkeys(defaults, (np.int64, ()))}
    tensors = {name: Tensor(name, np.dtype(dtype)) for name, (dtype, _) in typed.items()}
    with _opened() as scope:
        made = stages(**tensors)
    scope.nodes += [helper.make_node("Identity", [made[name].name], [name]) for name in made]
    scope.constants += [
        numpy_helper.from_array(np.array(value, np.int64), name) for name, value in defaults.items()
    ]
    graph = _graph(
        scope,
        [_info(tensors[name], shape) for name, (_, shape) in typed.items()],
        [Tensor(name, each.dtype) for name, each in made.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="ridgeguard"
    )


@contextmanager
def _opened() -> Iterator[_Scope]:
    outer = _scope.get(None)
    token = _scope.set(scope := _Scope(outer.numbers if outer else itertools.count()))
    try:
        yield scope
    finally:
        _scope.reset(token)


def _own(values: Sequence[Any], scope: _Scope) -> list[Tensor]:
    """Each output of an inner graph must come from a node of its own."""
    unused = {name for node in scope.nodes for name in node.output}
    outputs = []
    for value in map(constant, values):
        outputs.append(value if value.name in unused else op("Identity", value))
        unused.discard(value.name)
    return outputs


def _info(tensor: Tensor, shape: Shape | None = None) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(tensor.dtype)
    return helper.make_tensor_value_info(tensor.name, kind, shape)


def _graph(
    scope: _Scope, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[Tensor]
) -> onnx.GraphProto:
    name = f"g{next(scope.numbers)}"
    return helper.make_graph(scope.nodes, name, inputs, list(map(_info, outputs)), scope.constants)
