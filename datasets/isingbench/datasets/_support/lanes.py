"""Eight 64-bit words as one value inside a kernel.

LLVM maps it onto whatever vectors the processor has. Loops with early exits, which the samplers need,
never vectorise on their own.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

Lanes: TypeAlias = Any  # exists only in compiled code

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

WIDTH = 8
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's step between counters

_INDEX = ir.IntType(32)
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _broadcast(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _define_operator(functions: tuple[Callable[..., Any], ...], instruction: str) -> None:
    """Lanes on the left; lanes or one 64-bit integer on the right."""

    def typer(left: Any, right: Any) -> Any:
        return _LANES if left == _LANES and right in (_LANES, types.int64, types.uint64) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], _broadcast(builder, arguments[1]))

    for function in functions:
        type_callable(function)(lambda context: typer)
        for right in (_LanesType, types.Integer):
            lower_builtin(function, _LanesType, right)(lower)


_define_operator((operator.and_, operator.iand), "and_")
_define_operator((operator.or_, operator.ior), "or_")
_define_operator((operator.xor, operator.ixor), "xor")
_define_operator((operator.add, operator.iadd), "add")
_define_operator((operator.sub,), "sub")
_define_operator((operator.lshift, operator.ilshift), "shl")
_define_operator((operator.rshift,), "lshr")
type_callable(operator.invert)(lambda context: lambda value: _LANES if value == _LANES else None)
lower_builtin(operator.invert, _LanesType)(lambda context, builder, signature, given: builder.not_(given[0]))


def _primitive(signature: Any, build: Callable[..., Any]) -> tuple[Any, Any]:
    return signature, lambda context, builder, _, arguments: build(context, builder, *arguments)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def splat(typing: Any, word: Any) -> Any:
    """The same word in every lane."""
    return _primitive(_LANES(types.uint64), lambda context, builder, word: _broadcast(builder, word))


@intrinsic
def load(typing: Any, array_type: Any, index: Any) -> Any:
    """Eight words of a contiguous array, from a flat index."""

    def build(context: Any, builder: Any, array: Any, index: Any) -> Any:
        return builder.load(_address(context, builder, array_type, array, index, _VECTOR), align=8)

    return _primitive(_LANES(array_type, types.intp), build)


@intrinsic
def store(typing: Any, array_type: Any, index: Any, lanes: Any) -> Any:
    """Write eight integers into a contiguous array at a flat index, narrowed to its type."""

    def build(context: Any, builder: Any, array: Any, index: Any, lanes: Any) -> Any:
        narrow = ir.VectorType(ir.IntType(array_type.dtype.bitwidth), WIDTH)
        value = lanes if narrow == _VECTOR else builder.trunc(lanes, narrow)
        builder.store(value, _address(context, builder, array_type, array, index, narrow), align=1)
        return context.get_dummy_value()

    return _primitive(types.none(array_type, types.intp, _LANES), build)


@intrinsic
def store_across(typing: Any, array_type: Any, index: Any, stride: Any, rows: Any) -> Any:
    """Write a tuple of lanes transposed: lane k of each goes side by side, `k * stride` past a flat index."""

    def build(context: Any, builder: Any, array: Any, index: Any, stride: Any, values: Any) -> Any:
        element = ir.IntType(array_type.dtype.bitwidth)
        narrowed = [builder.trunc(row, ir.VectorType(element, WIDTH)) for row in cgutils.unpack_tuple(builder, values)]
        for lane in range(WIDTH):
            run = ir.VectorType(element, len(narrowed))(ir.Undefined)
            for at, row in enumerate(narrowed):
                run = builder.insert_element(run, builder.extract_element(row, _INDEX(lane)), _INDEX(at))
            offset = builder.add(index, builder.mul(stride, _WORD(lane)))
            builder.store(run, _address(context, builder, array_type, array, offset, run.type), align=1)
        return context.get_dummy_value()

    return _primitive(types.none(array_type, types.intp, types.intp, rows), build)


@intrinsic
def any_set(typing: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, lanes: Any) -> Any:
        flags = builder.bitcast(builder.icmp_unsigned("!=", lanes, _VECTOR(None)), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", flags, flags.type(0))

    return _primitive(types.boolean(_LANES), build)


@intrinsic
def top_bit(typing: Any, lanes: Any) -> Any:
    """Each lane's highest bit, copied to all 64."""
    return _primitive(_LANES(_LANES), lambda context, builder, lanes: builder.ashr(lanes, _VECTOR(63)))


@intrinsic
def popcount(typing: Any, value: Any) -> Any:
    """The number of set bits in a word, or in each lane."""
    name, result = (f"v{WIDTH}i64", _LANES) if value == _LANES else ("i64", types.int64)
    return _primitive(
        result(value), lambda context, builder, value: _call(builder, f"llvm.ctpop.{name}", value.type, value)
    )


@intrinsic
def mix(typing: Any, counter: Any) -> Any:
    """SplitMix64's output (Steele, Lea and Flood 2014) for a counter, or for each lane's."""

    def build(context: Any, builder: Any, z: Any) -> Any:
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = builder.mul(builder.xor(z, builder.lshr(z, z.type(shift))), z.type(factor))
        return builder.xor(z, builder.lshr(z, z.type(31)))

    kind = _LANES if counter == _LANES else types.uint64
    return _primitive(kind(kind), build)


@intrinsic
def uniform(typing: Any, word: Any) -> Any:
    """A random word as a float in [0, 1)."""

    def build(context: Any, builder: Any, word: Any) -> Any:
        double = ir.DoubleType()
        return builder.fmul(builder.sitofp(builder.lshr(word, _WORD(11)), double), double(2.0**-53))

    return _primitive(types.float64(types.uint64), build)
