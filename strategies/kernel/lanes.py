"""Moving vectors to and from arrays. A load or a store takes all sixteen lanes, so pad arrays."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from .jit import BOUNDS_CHECKED, inline
from .vectors import INTEGERS, WIDTH, Vector, VectorType, bits_of, call_llvm, instruction, shuffled

_INT32 = ir.IntType(32)
_HALF = WIDTH // 2


def address_in(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    """Of a vector's worth of values, `index` values into a C-ordered array."""
    view = context.make_array(kind)(context, builder, array)
    if BOUNDS_CHECKED:
        for lane in (index, builder.add(index, index.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, lane, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    vector = ir.VectorType(context.get_value_type(kind.dtype), count)
    return builder.load(address_in(context, builder, kind, array, index, vector), align=1)


def _store(context: Any, builder: Any, kind: Any, array: Any, index: Any, values: Any) -> None:
    builder.store(values, address_in(context, builder, kind, array, index, values.type), align=1)


@instruction
def load(array: Any, at: Any) -> Any:
    """Bytes are widened to int32."""
    narrow = array.dtype == types.uint8

    def emit(context: Any, builder: Any, data: Any, index: Any) -> Any:
        values = _load(
            context, builder, array, data, context.cast(builder, index, at, types.intp), WIDTH
        )
        return builder.zext(values, ir.VectorType(_INT32, WIDTH)) if narrow else values

    return INTEGERS if narrow else VectorType(array.dtype), emit


@instruction
def put(array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, data: Any, index: Any, values: Any) -> None:
        _store(context, builder, array, data, context.cast(builder, index, at, types.intp), values)

    return types.none, emit


@instruction
def put_pairs(pairs: Any, row: Any, first: Any, second: Any) -> Any:
    """Sixteen rows of a (k, 2) array, from its two columns."""

    def emit(context: Any, builder: Any, data: Any, index: Any, a: Any, b: Any) -> None:
        in_turn = shuffled(builder, a, b, [k // 2 + k % 2 * WIDTH for k in range(2 * WIDTH)])
        _store(context, builder, pairs, data, builder.add(index, index), in_turn)

    return types.none, emit


@instruction
def packed(vector: Any, bits: Any) -> Any:
    """The int32 lanes whose bits are set, moved to the front. Behind them come zeros or others."""

    def emit(context: Any, builder: Any, values: Any, chosen: Any) -> Any:
        if "+avx512f" not in context.codegen().magic_tuple()[2]:
            return _packed_by_table(context, builder, values, chosen)
        truths = ir.VectorType(ir.IntType(1), WIDTH)
        mask = builder.bitcast(builder.trunc(chosen, ir.IntType(WIDTH)), truths)
        return call_llvm(
            builder, "llvm.x86.avx512.mask.compress.v16i32", values.type, values, values, mask
        )

    return INTEGERS, emit


def _packed_by_table(context: Any, builder: Any, values: Any, chosen: Any) -> Any:
    """Without an instruction for it, each half is put in an order that is looked up by its bits."""
    half, word = ir.VectorType(_INT32, _HALF), chosen.type
    orders = [half(sorted(range(_HALF), key=lambda k: not bits >> k & 1)) for bits in range(256)]
    table = context.insert_unique_const(builder.module, ".packing", ir.ArrayType(half, 256)(orders))
    both, place = cgutils.alloca_once(builder, _INT32, size=WIDTH), word(0)
    for start in (0, _HALF):
        bits = builder.and_(builder.lshr(chosen, word(start)), word(255))
        order = builder.load(builder.gep(table, [word(0), bits]))
        lanes, moved = shuffled(builder, values, values, range(start, start + _HALF)), half(None)
        for k in map(_INT32, range(_HALF)):
            lane = builder.extract_element(lanes, builder.extract_element(order, k))
            moved = builder.insert_element(moved, lane, k)
        if not start:
            builder.store(values, builder.bitcast(both, values.type.as_pointer()), align=4)
        builder.store(
            moved, builder.bitcast(builder.gep(both, [place]), half.as_pointer()), align=4
        )
        place = builder.ctpop(bits)
    return builder.load(builder.bitcast(both, values.type.as_pointer()), align=4)


@instruction
def gather_boxes(boxes: Any, rows: Any, at: Any, like: Any) -> Any:
    """The boxes of rows[at:at + 16], as a vector for each side. `like` has an item for each."""
    sides = len(like)

    def emit(context: Any, builder: Any, data: Any, listed: Any, index: Any, _: Any) -> Any:
        starts = []
        for lane in range(WIDTH):
            row = _load(context, builder, rows, listed, builder.add(index, index.type(lane)), 1)
            wide = builder.zext(builder.extract_element(row, _INT32(0)), index.type)
            starts.append(builder.mul(wide, index.type(sides)))
        columns = {}
        for first in sorted({0, sides - 4}):  # four sides at a time; in 3D two are read twice
            fours = [
                _load(context, builder, boxes, data, builder.add(s, s.type(first)), 4)
                for s in starts
            ]
            columns = dict(enumerate(_transposed(builder, fours), first)) | columns
        return cgutils.pack_array(builder, [columns[side] for side in range(sides)])

    return types.UniTuple(VectorType(boxes.dtype), sides), emit


def _transposed(builder: Any, fours: list[Any]) -> list[Any]:
    """From sixteen vectors of four to four of sixteen, by shuffles that stay within 128 bits."""

    def joined(a: Any, b: Any, c: Any, d: Any) -> Any:
        halves = shuffled(builder, a, b, range(8)), shuffled(builder, c, d, range(8))
        return shuffled(builder, *halves, range(WIDTH))

    def mixed(a: Any, b: Any, *pattern: int) -> Any:
        return shuffled(builder, a, b, [at + k for at in range(0, WIDTH, 4) for k in pattern])

    a, b, c, d = (joined(*fours[k::4]) for k in range(4))
    columns = []
    for k in (0, 2):
        ab, cd = (mixed(*two, k, k + 16, k + 1, k + 17) for two in ((a, b), (c, d)))
        columns += [mixed(ab, cd, 0, 1, 16, 17), mixed(ab, cd, 2, 3, 18, 19)]
    return columns


@instruction
def load_boxes(columns: Any, at: Any) -> Any:
    """Sixteen boxes from slots' columns, as a vector for each side."""

    def emit(context: Any, builder: Any, arrays: Any, index: Any) -> Any:
        each = cgutils.unpack_tuple(builder, arrays)
        index = context.cast(builder, index, at, types.intp)
        return cgutils.pack_array(
            builder, [_load(context, builder, columns.dtype, a, index, WIDTH) for a in each]
        )

    return types.UniTuple(VectorType(columns.dtype.dtype), len(columns)), emit


@inline
def meeting(boxes: tuple[Vector, ...], box: Any) -> Vector:
    """Which of sixteen boxes overlap `box`. That is one box, or one for each of them."""
    dims = len(boxes) // 2
    meet = (boxes[0] <= box[dims]) & (boxes[dims] >= box[0])
    for axis in range(1, dims):
        meet = meet & (boxes[axis] <= box[dims + axis]) & (boxes[dims + axis] >= box[axis])
    return meet


@inline
def overlap(boxes: tuple[Vector, ...], box: Any) -> int:
    return bits_of(meeting(boxes, box))


@instruction
def prefetch(array: Any, at: Any) -> Any:
    """Start to bring a value into the cache. One that lies outside the array does no harm."""

    def emit(context: Any, builder: Any, data: Any, index: Any) -> None:
        view = context.make_array(array)(context, builder, data)
        value = builder.gep(view.data, [context.cast(builder, index, at, types.intp)])
        address = builder.bitcast(value, ir.IntType(8).as_pointer())
        to_read, into_all_caches, as_data = _INT32(0), _INT32(3), _INT32(1)
        call_llvm(
            builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, into_all_caches, as_data
        )

    return types.none, emit
