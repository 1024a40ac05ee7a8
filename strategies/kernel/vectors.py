"""Sixteen numbers at once, for kernels.

A `Vector` takes Python's arithmetic, comparison and bit operators lane by lane, and a plain number
beside it stands for sixteen copies. LLVM turns each step into the processor's own vector
instructions: one with AVX-512, two with AVX2, four with NEON. Lanes are int32, float32, float64 or
truth values. `lanes.py` moves vectors to and from arrays.
"""

import inspect
import operator
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .jit import inline

WIDTH = 16
Vector = Any  # in annotations
_BIT, _INT32, _INT64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"{WIDTH} x {dtype}")


TRUTHS, INTEGERS = VectorType(types.boolean), VectorType(types.int32)


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, WIDTH))


def instruction(function: Callable[..., Any]) -> Any:
    """A function for kernels that is written in LLVM's terms.

    It is given the types of its arguments, and returns the type of its result and an `emit`.
    That is given Numba's context, LLVM's builder and the arguments, and returns the result.
    """

    @wraps(function)
    def typed(typing_context: Any, *kinds: Any) -> Any:
        result, emit = function(*kinds)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = emit(context, builder, *arguments)
            return context.get_dummy_value() if value is None else value

        return result(*kinds), generate

    own = inspect.signature(function)
    first = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(typed)["__signature__"] = own.replace(parameters=[first, *own.parameters.values()])
    return intrinsic(typed)


def shuffled(builder: Any, first: Any, second: Any, places: Iterable[int]) -> Any:
    """The lanes at these places, counting through the first vector and on through the second."""
    picks = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(picks))(picks))


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: VectorType) -> Any:
    if isinstance(kind, VectorType):
        return value
    empty = context.get_value_type(wanted)(None)
    one = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), _INT32(0))
    return shuffled(builder, one, one, [0] * WIDTH)


def _define(function: Any, emit: Callable[..., Any], result: VectorType | None = None) -> None:
    """Give a function of two arguments a meaning where one or both are vectors."""

    def vector_among(kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, VectorType)), None)

    type_callable(function)(
        lambda _: lambda a, b: (own := vector_among((a, b))) and (result or own)
    )

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own, given = vector_among(signature.args), zip(arguments, signature.args, strict=True)
        a, b = (_spread(context, builder, value, kind, own) for value, kind in given)
        return emit(builder, isinstance(own.dtype, types.Float), a, b)

    for kinds in ((VectorType, types.Any), (types.Number, VectorType)):
        lower_builtin(function, *kinds)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: getattr(builder, f"f{name}" if real else name)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: (builder.fcmp_ordered if real else builder.icmp_signed)(
        sign, a, b
    )


def _choice(sign: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: builder.select(_comparison(sign)(builder, real, a, b), a, b)


def lesser(a: Vector, b: Vector) -> Vector:
    return np.minimum(a, b)


def greater(a: Vector, b: Vector) -> Vector:
    return np.maximum(a, b)


_ARITHMETIC = {"add": "add", "sub": "sub", "mul": "mul", "and_": "and_", "or_": "or_"}
for _name, _llvm in (_ARITHMETIC | {"lshift": "shl", "rshift": "lshr"}).items():
    _define(getattr(operator, _name), _arithmetic(_llvm))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_sign), TRUTHS)
_define(lesser, _choice("<"))
_define(greater, _choice(">"))


@instruction
def where(condition: Any, yes: Any, no: Any) -> Any:
    """Lane by lane, `yes` or `no`. Two plain numbers give integers."""
    own = next((kind for kind in (yes, no) if isinstance(kind, VectorType)), INTEGERS)

    def emit(context: Any, builder: Any, truths: Any, a: Any, b: Any) -> Any:
        choices = (_spread(context, builder, *given, own) for given in ((a, yes), (b, no)))
        return builder.select(truths, *choices)

    return own, emit


@instruction
def lane_numbers() -> Any:
    return INTEGERS, lambda context, builder: ir.VectorType(_INT32, WIDTH)(list(range(WIDTH)))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@instruction
def floored(vector: Any) -> Any:
    """Rounded down to integers, which must lie within int32."""

    def emit(context: Any, builder: Any, values: Any) -> Any:
        name = f"llvm.floor.v{WIDTH}f{vector.dtype.bitwidth}"
        whole = call_llvm(builder, name, values.type, values)
        return builder.fptosi(whole, ir.VectorType(_INT32, WIDTH))

    return INTEGERS, emit


def _reduction(of_integers: str, of_reals: str) -> Any:
    def reduce(vector: Any) -> Any:
        def emit(context: Any, builder: Any, values: Any) -> Any:
            real = isinstance(vector.dtype, types.Float)
            name, lane = (of_reals, "f") if real else (of_integers, "i")
            name = f"llvm.vector.reduce.{name}.v{WIDTH}{lane}{vector.dtype.bitwidth}"
            return call_llvm(builder, name, values.type.element, values)

        return vector.dtype, emit

    return instruction(reduce)


least, greatest = _reduction("smin", "fmin"), _reduction("smax", "fmax")


@instruction
def bits_of(truths: Any) -> Any:
    """An integer whose bit k is lane k."""
    packed = ir.IntType(WIDTH)
    return types.int64, lambda _, builder, lanes: builder.zext(
        builder.bitcast(lanes, packed), _INT64
    )


@instruction
def count_bits(bits: Any) -> Any:
    return bits, lambda _, builder, value: builder.ctpop(value)


@instruction
def lowest_bit(bits: Any) -> Any:
    """The position of the lowest set bit."""
    return bits, lambda _, builder, value: builder.cttz(value, _BIT(1))


@inline
def first_bits(count: int) -> int:
    """The bits of the first `count` lanes, or of all."""
    return (1 << min(count, WIDTH)) - 1
