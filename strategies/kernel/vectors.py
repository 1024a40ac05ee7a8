"""The box test: one box against eight, as vector instructions.

Compilers vectorise long loops, but a grid cell or a tree node holds a handful of boxes. Spelling
the test out in LLVM's portable vector types gives every strategy the same fast test, on any
processor, however short its runs are.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .jit import BOUNDS_CHECKED

LANES = 8
RUN = 48  # values: a whole number of boxes in 2D and in 3D


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    if BOUNDS_CHECKED:
        for lane in (index, builder.add(index, index.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, lane, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    return builder.load(_address(context, builder, kind, array, index, vector), align=4)


def _overlap_bits(typing_context: Any, columns: Any, first: Any, box: Any) -> Any:
    """Bit k is set if `box` overlaps the box at index `first + k` of `columns`."""
    dims = len(columns) // 2

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays = cgutils.unpack_tuple(builder, arguments[0])
        sides = cgutils.unpack_tuple(builder, arguments[2])
        index = context.cast(builder, arguments[1], first, types.intp)
        stored = ir.VectorType(context.get_value_type(columns.dtype.dtype), LANES)
        compared = ir.VectorType(sides[0].type, LANES)

        def load(side: int) -> Any:
            values = _load(context, builder, columns.dtype, arrays[side], index, stored)
            return values if stored == compared else builder.fpext(values, compared)

        def repeat(side: int) -> Any:
            one = builder.insert_element(compared(None), sides[side], ir.IntType(32)(0))
            return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))

        hits = ir.VectorType(ir.IntType(1), LANES)([1] * LANES)
        for low, high in enumerate(range(dims, 2 * dims)):
            hits = builder.and_(hits, builder.fcmp_ordered("<=", load(low), repeat(high)))
            hits = builder.and_(hits, builder.fcmp_ordered(">=", load(high), repeat(low)))
        return builder.zext(builder.bitcast(hits, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(columns, first, box), generate


def _differing_bits(typing_context: Any, first: Any, second: Any, start: Any) -> Any:
    """Bit k is set if two flat arrays differ at index `start + k`, for the next RUN values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, values = ir.VectorType(context.get_value_type(first.dtype), RUN), []
        for kind, array in zip((first, second), arguments, strict=False):
            values.append(_load(context, builder, kind, array, arguments[2], vector))
        differs = builder.fcmp_ordered("!=", *values)
        return builder.zext(builder.bitcast(differs, ir.IntType(RUN)), ir.IntType(64))

    return types.int64(first, second, types.intp), generate


def _copy_box(typing_context: Any, target: Any, to: Any, source: Any, row: Any, like: Any) -> Any:
    """target[to] = source[row], as one vector of as many values as `like` is long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(source.dtype), len(like))
        into, out_of = (
            builder.mul(
                context.cast(builder, arguments[k], kind, types.intp), cgutils.intp_t(len(like))
            )
            for k, kind in ((1, to), (3, row))
        )
        box = _load(context, builder, source, arguments[2], out_of, vector)
        builder.store(box, _address(context, builder, target, arguments[0], into, vector), align=4)
        return context.get_dummy_value()

    return types.none(target, to, source, row, like), generate


def _flattened(typing_context: Any, array: Any) -> Any:
    """A C-ordered array as one line. A constant step through that can be vectorised."""
    line = array.copy(ndim=1, layout="C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(line)(context, builder)
        layout = {"shape": [whole.nitems], "strides": [whole.itemsize], "itemsize": whole.itemsize}
        context.populate_array(view, data=whole.data, meminfo=None, **layout)
        return view._getvalue()

    return (line(array), generate) if array.layout == "C" else None


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask for an element of a flat array to be brought into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        step = context.cast(builder, arguments[1], index, types.intp)
        address = builder.bitcast(builder.gep(data, [step]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(value) for value in (0, 3, 1)]  # to read, at once, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return types.none(array, index), generate


def _stream_four(typing_context: Any, target: Any, source: Any, index: Any) -> Any:
    """Copy four values of a flat array past the cache. The target must be aligned to 16 bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(source.dtype), 4)
        values = _load(context, builder, source, arguments[1], arguments[2], vector)
        address = _address(context, builder, target, arguments[0], arguments[2], vector)
        hint = builder.module.add_metadata([cgutils.int32_t(1)])
        builder.store(values, address, align=16).set_metadata("nontemporal", hint)
        return context.get_dummy_value()

    return types.none(target, source, types.intp), generate


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


overlap_bits: Any = intrinsic(_overlap_bits)
differing_bits: Any = intrinsic(_differing_bits)
copy_box: Any = intrinsic(_copy_box)
flattened: Any = intrinsic(_flattened)
prefetch: Any = intrinsic(_prefetch)
stream_four: Any = intrinsic(_stream_four)
lowest_bit: Any = intrinsic(_lowest_bit)
