"""The box test: one box against eight, as vector instructions.

Compilers vectorise long loops, but a grid cell or a tree node holds a handful of boxes. Spelling
the test out in LLVM's portable vector types gives every strategy the same fast test, on any
processor, however short its runs are.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .jit import BOUNDS_CHECKED, Array, kernel

LANES = 8


def _address_in(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Any
) -> Any:
    """A pointer to the vector that starts at element `index` of a C-ordered array."""
    view = context.make_array(array_type)(context, builder, array)
    if BOUNDS_CHECKED:
        for lane in (index, builder.add(index, index.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, lane, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest set bit. `bits` must not be 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return bits(bits), generate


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
            values = builder.load(
                _address_in(context, builder, columns.dtype, arrays[side], index, stored), align=4
            )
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


overlap_bits: Any = intrinsic(_overlap_bits)
lowest_bit: Any = intrinsic(_lowest_bit)


@kernel
def keep_overlapping(found: Array, queries: Array, boxes: Array, is_self_join: bool) -> int:
    """Move the candidates that really overlap to the front, and count them."""
    dims, kept = boxes.shape[1] // 2, 0
    for index in range(len(found)):
        a, b = found[index, 0], found[index, 1]
        overlap = not (is_self_join and a == b)
        for axis in range(dims):
            overlap &= queries[a, axis] <= boxes[b, dims + axis]
            overlap &= boxes[b, axis] <= queries[a, dims + axis]
        found[kept, 0], found[kept, 1] = a, b
        kept += overlap
    return kept
