"""A copy of one frame, and finding which objects of a later frame are still as it has them.

Games add and remove objects, so rows shift, but long stretches keep their order. Those are compared
sixteen rows at a time. Where a stretch ends, a table of ids says where the next one begins.
"""

import numpy as np

from ...core import Frame
from ...core.frame import unchecked_frame
from ..kernel.ids import NEW, id_table, row_of_id
from ..kernel.jit import Array, inline, kernel, signed
from ..kernel.lanes import load, packed, put
from ..kernel.vectors import WIDTH, bits_of, count_bits, first_bits, lane_numbers, lowest_bit, where

NOWHERE = -1
_TOO_MANY, _NEEDS_TABLE = -1, -2


@inline
def changed_boxes(now: Array, row: int, kept: Array, place: int, width: int) -> int:
    """A bit for each of sixteen boxes that differs. Eight of them make width / 2 vectors."""
    changed = 0
    for half in (0, WIDTH // 2):
        sides = 0
        for vector in range(width // 2):
            at = half * width + vector * WIDTH
            differ = load(now, row * width + at) != load(kept, place * width + at)
            sides |= bits_of(differ) << vector * WIDTH
        for box in range(WIDTH // 2 if sides else 0):
            changed |= (sides >> box * width & (1 << width) - 1 != 0) << half + box
    return changed


@inline
def alike_ids(now: Array, row: int, kept: Array, place: int) -> int:
    """How many of sixteen ids are the same, before the first that is not."""
    return lowest_bit(bits_of(load(now, row) != load(kept, place)) | 1 << WIDTH)


@kernel
def match(
    now: tuple, kept: tuple, table: Array, like: tuple, row_of: Array, awake: Array, most: int
) -> int:
    """Both frames come as (boxes, ids, layers). Returns how many rows it listed as `awake`."""
    (boxes, ids, layers), (kept_boxes, kept_ids, kept_layers) = now, kept
    for place in range(len(row_of)):
        row_of[place] = NOWHERE
    row = place = count = 0
    while row < len(ids) and count <= most:
        if place >= len(kept_ids) or ids[row] != kept_ids[place]:
            if not len(table):
                return _NEEDS_TABLE
            found = row_of_id(table, kept_ids, ids[row])
            if found == NEW:
                awake[count], count, row, place = row, count + 1, row + 1, place + 1
                continue
            place = found
        if (
            row + WIDTH <= len(ids)
            and place + WIDTH <= len(kept_ids)
            and ids[row + 1] == kept_ids[place + 1]
        ):
            alike = alike_ids(ids, row, kept_ids, place)
            changed = changed_boxes(boxes, row, kept_boxes, place, len(like))
            changed = (
                changed | bits_of(load(layers, row) != load(kept_layers, place))
            ) & first_bits(alike)
            asleep = (first_bits(alike) & ~changed) >> lane_numbers() & 1 != 0
            put(row_of, place, where(asleep, lane_numbers() + row, load(row_of, place)))
            put(awake, count, packed(lane_numbers() + row, changed))
        else:
            alike, changed = 1, signed(layers[row] != kept_layers[place])
            for side in range(len(like)):
                changed |= boxes[row, side] != kept_boxes[place, side]
            row_of[place], awake[count] = NOWHERE if changed else row, row
        row, place, count = row + alike, place + alike, count + count_bits(changed)
    return count if count <= most else _TOO_MANY


class Snapshot:
    def __init__(self, frame: Frame, old: "Snapshot | None") -> None:
        """Takes over the memory of `old`, since fresh memory is slow at first."""
        n, boxes = len(frame), frame.boxes
        self._kind = boxes.shape[1], boxes.itemsize, frame.collides.tobytes()
        if old and old._kind == self._kind and len(old._memory[0]) >= n:
            self._memory = old._memory
        else:
            room = n + n // 2
            self._memory: tuple[Array, ...] = (
                np.empty((room, boxes.shape[1]), boxes.dtype),
                *(np.empty(room, kind) for kind in (np.int64, np.uint8, np.int32)),
            )
        own_boxes, ids, layers, self.row_of = (array[:n] for array in self._memory)
        own_boxes[:], ids[:], layers[:], self.row_of[:] = (
            boxes,
            frame.ids,
            frame.layers,
            np.arange(n, dtype=np.int32),
        )
        self.frame = unchecked_frame(own_boxes, ids, layers, frame.collides.copy(), None)
        self.rows = n  # of the latest frame. `row_of` has each sleeper's row in it, or NOWHERE
        self._arrays, self._table = (own_boxes, ids, layers), np.empty(0, np.int32)

    def match(self, frame: Frame, most: int) -> Array | None:
        """The rows that are new or changed; or None if they are more than `most`."""
        boxes, self.rows = frame.boxes, len(frame)
        if self._kind != (boxes.shape[1], boxes.itemsize, frame.collides.tobytes()):
            return None
        awake, like = np.empty(most + 2 * WIDTH, np.int32), (0,) * boxes.shape[1]
        now = boxes, frame.ids, frame.layers
        while (
            count := match(now, self._arrays, self._table, like, self.row_of, awake, most)
        ) == _NEEDS_TABLE:
            self._table = id_table(self.frame.ids)
        return None if count == _TOO_MANY else awake[:count]
