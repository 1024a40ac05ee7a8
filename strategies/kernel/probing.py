"""Ray casts and nearest neighbours from box queries. Each round probes once for each question.

A ray is followed front to back in short pieces, and stops at the piece in which it hits. A point
looks in a square that grows until it holds the circle of its k-th nearest box.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core import LimitError
from .closest import Closest, distance, enclose, key_of, ray_interval, worst_key
from .jit import Array, inline, kernel, only_if, unsigned, unsigned32
from .slots import Box, Slots, box_of_row, make_slots

# It takes probes and their layers, and returns the hits.
BoxQuery = Callable[[Array, Array | None], Array]
_SAMPLES = 128
# A piece of a ray is this many spacings long, in 2D and in 3D. Longer pieces would test many boxes
# needlessly.
_PIECE_SPACINGS = (3.0, 2.0)
# After this many rounds the pieces grow, so that no ray needs very many rounds.
_ROUNDS_BEFORE_GROWTH = 200
BOUNDS, CORE, PIECE = range(3)  # the rows of `Layout.extents`


class Layout(NamedTuple):
    boxes: Array  # by row
    extents: Array  # BOUNDS encloses all the boxes, CORE encloses most, and PIECE is scratch
    spacing: float  # the distance between neighbours if the boxes were evenly spread
    like: Slots  # Only the type of this matters: it tells kernels the dimensions.


def layout_of(boxes: Array) -> Layout:
    dims, like = boxes.shape[1] // 2, make_slots(0, boxes)
    extents = np.zeros((3, 2 * dims))
    if not len(boxes):
        return Layout(boxes, extents, 1.0, like)
    _find_bounds(boxes, like, extents)
    sample = np.sort(boxes[:: len(boxes) // _SAMPLES + 1], axis=0)
    extents[CORE] = *sample[len(sample) // 32, :dims], *sample[-1 - len(sample) // 32, dims:]
    with np.errstate(over="ignore"):
        sides = np.sort((extents[CORE, dims:] - extents[CORE, :dims]).clip(0, 1e100))[::-1]
    # In a flat or a thin scene, the longest sides alone set the spacing.
    spacing = max((sides[:d].prod() / len(boxes)) ** (1 / d) for d in range(1, dims + 1))
    return Layout(boxes, extents, float(spacing) or 1.0, like)


@kernel
def _find_bounds(boxes: Array, like: Slots, extents: Array) -> None:
    dims = len(like.columns) // 2
    for axis in range(dims):
        low, high = boxes[0, axis], boxes[0, dims + axis]
        for row in range(len(boxes)):
            low = boxes[row, axis] if boxes[row, axis] < low else low
            high = boxes[row, dims + axis] if boxes[row, dims + axis] > high else high
        extents[BOUNDS, axis], extents[BOUNDS, dims + axis] = low, high


@inline
def write_probe(layout: Layout, probes: Array, row: int) -> bool:
    """Write the PIECE box as a probe, clipped to the bounds and padded against rounding.

    Returns whether the probe covers the whole of the bounds.
    """
    dims, extents, covers_all = len(layout.like.columns) // 2, layout.extents, True
    limits = np.finfo(probes.dtype)
    for axis in range(dims):
        bottom, top = extents[BOUNDS, axis], extents[BOUNDS, dims + axis]
        low = min(max(extents[PIECE, axis], bottom), top)
        high = min(max(extents[PIECE, dims + axis], bottom), top)
        probes[row, axis] = max(low - (2 * limits.eps * abs(low) + limits.tiny), limits.min)
        probes[row, dims + axis] = min(
            high + (2 * limits.eps * abs(high) + limits.tiny), limits.max
        )
        covers_all &= (low == bottom) & (high == top)
    return covers_all


@inline
def next_piece(layout: Layout, line: Box, reached: float, growth: float) -> float:
    """The time at which a ray's next piece ends. Pieces are longer far from most of the boxes."""
    dims, longest = len(line) // 2, 0.0
    for axis in range(dims):
        longest = max(longest, abs(0.5 * line[dims + axis] - 0.5 * line[axis]))
    enclose(True, line, reached, reached, layout.extents, PIECE)
    here, core = (
        box_of_row(layout.extents, PIECE, layout.like),
        box_of_row(layout.extents, CORE, layout.like),
    )
    length = max(growth * _PIECE_SPACINGS[dims - 2] * layout.spacing, 0.5 * distance(here, core))
    return min(reached + max(0.5 * length / longest, growth * 1e-15), 1.0)


@kernel
def make_probes(
    layout: Layout, closest: Closest, active: Array, reached: Array, growth: float, probes: Array
) -> int:
    """Leave in `active` the questions that are still open, and write a probe for each.

    `reached` is the key up to which a question has been searched; below 0 at first.
    """
    count, dims = 0, len(layout.like.columns) // 2
    bounds = box_of_row(layout.extents, BOUNDS, layout.like)
    # A square of this radius holds about 1.5 k boxes.
    radius = layout.spacing * 0.72 * (closest.keys.shape[1] + 1) ** (1 / dims)
    for question in active:
        line, first = box_of_row(closest.lines, question, layout.like), reached[question]
        if worst_key(closest, question) <= first:
            continue
        if closest.is_ray:
            enter, leave = ray_interval(line, bounds)
            if enter > leave or first >= leave:
                continue
            first = max(first, enter)
            last = next_piece(layout, line, first, growth)
        elif first < 0:
            last = radius + distance(line, bounds)
        else:
            last = min(worst_key(closest, question), 2 * growth * first + 1e-300)
            for position in range(closest.keys.shape[1]):  # The larger square finds these again.
                closest.keys[question, position], closest.rows[question, position] = np.inf, -1
        enclose(closest.is_ray, line, first, last, layout.extents, PIECE)
        covers_all = write_probe(layout, probes, count)
        reached[question] = np.inf if covers_all else last
        active[count] = question
        count += 1
    return count


def offer_hits(layout: Layout, closest: Closest, active: Array, hits: Array) -> None:
    """Merge hits into the closest so far. No question may be offered the same box twice."""
    _offer_hits(layout, closest, active, hits, np.empty(len(hits)))


@kernel
def _offer_hits(layout: Layout, closest: Closest, active: Array, hits: Array, keys: Array) -> None:
    """`keys` is scratch. Computing the keys in their own pass lets cache misses overlap."""
    for index in range(len(hits)):
        question, row = unsigned32(active[unsigned32(hits[index, 0])]), hits[index, 1]
        line = box_of_row(closest.lines, question, layout.like)
        keys[index] = key_of(closest, line, box_of_row(layout.boxes, unsigned32(row), layout.like))
    for index in range(len(hits)):
        question = unsigned32(active[unsigned32(hits[index, 0])])
        insert_sorted(closest.keys[question], closest.rows[question], keys[index], hits[index, 1])


@inline
def insert_sorted(keys: Array, rows: Array, key: float, row: int) -> None:
    """Insert into ascending keys, dropping the last.

    The position is unpredictable, so every element is written and nothing branches.
    """
    for position in range(len(keys) - 1, 0, -1):
        at, before = unsigned(position), unsigned(position - 1)
        stays, moves = key >= keys[at], key < keys[before]
        rows[at] = row + only_if(stays, rows[at] - row) + only_if(moves, rows[before] - row)
        shifted = key if key > keys[before] else keys[before]
        keys[at] = shifted if shifted < keys[at] else keys[at]
    rows[0] = row + only_if(key >= keys[0], rows[0] - row)
    keys[0] = key if key < keys[0] else keys[0]


def _in_batches(
    query: BoxQuery, probes: Array, layers: Array | None, first: int = 0
) -> Iterator[tuple[int, Array]]:
    """Run a query, halving the batch whenever its hits exceed the limit on pairs.

    That can happen even though the final answers are few.
    """
    try:
        yield first, query(probes, layers)
    except LimitError:
        if len(probes) == 1:
            raise
        for part in (slice(0, len(probes) // 2), slice(len(probes) // 2, None)):
            yield from _in_batches(
                query, probes[part], None if layers is None else layers[part], first + part.start
            )


def find_closest(layout: Layout, closest: Closest, layers: Array | None, query: BoxQuery) -> None:
    count = len(closest.lines) if len(layout.boxes) else 0
    active, reached = np.arange(count, dtype=np.int32), np.full(count, -1.0)
    probes = np.empty((count, layout.boxes.shape[1]), layout.boxes.dtype)
    for round_index in itertools.count():
        growth = 1.5 ** min(
            max(round_index - (_ROUNDS_BEFORE_GROWTH if closest.is_ray else 4), 0), 999
        )
        active = active[: make_probes(layout, closest, active, reached, growth, probes)]
        if not len(active):
            return
        query_layers = None if layers is None else layers[active]
        for first, hits in _in_batches(query, probes[: len(active)], query_layers):
            offer_hits(layout, closest, active[first:], hits)


@kernel
def _probes_around(layout: Layout, lines: Array, radii: Array, probes: Array) -> None:
    for row in range(len(lines)):
        enclose(False, box_of_row(lines, row, layout.like), 0.0, radii[row], layout.extents, PIECE)
        write_probe(layout, probes, row)


@kernel
def _keep_within(layout: Layout, lines: Array, radii: Array, hits: Array) -> int:
    kept = 0
    for index in range(len(hits)):
        point, row = unsigned32(hits[index, 0]), unsigned32(hits[index, 1])
        hits[kept, 0], hits[kept, 1] = point, row
        box = box_of_row(layout.boxes, row, layout.like)
        kept += distance(box_of_row(lines, point, layout.like), box) <= radii[point]
    return kept


def probes_around(layout: Layout, lines: Array, radii: Array) -> Array:
    probes = np.empty(lines.shape, layout.boxes.dtype)
    _probes_around(layout, lines, radii, probes)
    return probes


def keep_within(layout: Layout, lines: Array, radii: Array, hits: Array) -> Array:
    return hits[: _keep_within(layout, lines, radii, hits)]
