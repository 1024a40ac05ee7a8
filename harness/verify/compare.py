"""Comparing a list of pairs of rows with the reference's, which comes as sorted keys."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...core.frame import Array
from . import geometry

_CHUNK_PAIRS = 4096


@dataclass(frozen=True)
class Difference:
    """The first fault in an answer."""

    # One of missed, extra, repeated, inexact, and invalid, which means that it is malformed.
    kind: str
    rows: tuple[int, ...]  # The rows of the boxes at fault.
    question: int | None = None  # The row of the question at fault.
    count: int = 1  # The number of faults of this kind.
    # Whether the only fault is that boxes which merely touch are missed.
    only_touching: bool = False
    # The numbers for a description: the reported value and the right one, or else ids.
    values: tuple[float, ...] = ()
    part: int = 0  # The index of the part at fault, in a mixed workload.


@dataclass(frozen=True)
class Mismatch:
    kind: str  # One of missed, extra, repeated, and invalid, which means not a pair of rows.
    pair: tuple[int, int]  # The first pair with this kind of fault.
    count: int
    # Whether the only fault is that pairs which merely touch are missed.
    only_touching: bool = False


def to_keys(pairs: Array, out: Array | None = None) -> Array:
    keys = np.left_shift(pairs[:, 0], 32, out=out, dtype=np.int64)
    keys |= pairs[:, 1]
    keys.sort()
    return keys


def to_pairs(keys: Array) -> Array:
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


def _keys(found: Array, scratch: Array | None) -> Array:
    if scratch is None or len(scratch) < len(found):
        return to_keys(found)
    return to_keys(found, scratch[: len(found)])


def is_exact(found: Array, expected: Array, scratch: Array | None = None) -> bool:
    """Whether `found` holds just the `expected` keys. With `scratch`, it allocates nothing."""
    if len(found) != len(expected) or found.min(initial=0) < 0:
        return False
    keys = _keys(found, scratch)
    keys ^= expected
    return not keys.any()


def _overlap_strictly(
    pairs: Array, first_boxes: Array, boxes: Array, periods: Array | None
) -> Array:
    """Returns which pairs overlap by more than just touching."""
    a, b, dims = first_boxes[pairs[:, 0]], boxes[pairs[:, 1]], boxes.shape[1] // 2
    if periods is not None and periods.any():
        b = geometry.nearest_copies(b, geometry.centres(a), periods)
    lows, highs = np.maximum(a[:, :dims], b[:, :dims]), np.minimum(a[:, dims:], b[:, dims:])
    return np.asarray((lows < highs).all(axis=1))


def chunks(rows: Array) -> Iterator[Array]:
    return (rows[start : start + _CHUNK_PAIRS] for start in range(0, len(rows), _CHUNK_PAIRS))


def _absent(keys: Array, others: Array, excused: Callable[[Array], Array]) -> Array:
    """Returns the pairs in `keys` that are not in `others` and not excused. Both must be sorted."""
    found = [np.empty((0, 2), np.int64)]
    for chunk in chunks(keys):
        lacking = chunk[np.searchsorted(others, chunk, "right") == np.searchsorted(others, chunk)]
        if len(lacking):
            pairs = to_pairs(np.unique(lacking))
            found.append(pairs[~excused(pairs)])
    return np.concatenate(found)


def find_mismatch(
    found: Array,
    expected: Array,
    boxes: Array,
    probes: Array | None = None,
    touching: bool = True,
    scratch: Array | None = None,
    periods: Array | None = None,
    grazed: Callable[[Array], Array] = lambda pairs: np.zeros(len(pairs), bool),
) -> Mismatch | None:
    """Returns the first fault in `found`, or None if it is right.

    `boxes` and `probes` must be copies that the strategy never had, since it may change its own.
    The pairs that `grazed` selects may be reported or not. If `touching` is false, so may pairs
    that only touch. The work is done in chunks, because its memory would otherwise be counted as
    the strategy's.
    """
    first_boxes = boxes if probes is None else probes
    if is_exact(found, expected, scratch):
        return None

    def are_invalid(pairs: Array) -> Array:
        first, second = pairs.T
        invalid = (first < 0) | (second < 0) | (first >= len(first_boxes)) | (second >= len(boxes))
        return invalid | (first >= second) if probes is None else invalid

    def may_be_missed(pairs: Array) -> Array:
        if touching:
            return grazed(pairs)
        return grazed(pairs) | ~_overlap_strictly(pairs, first_boxes, boxes, periods)

    if any(are_invalid(chunk).any() for chunk in chunks(found)):
        return _first_mismatch("invalid", found[are_invalid(found)])
    keys = _keys(found, scratch)
    missed = _absent(expected, keys, may_be_missed)
    if (deep := _overlap_strictly(missed, first_boxes, boxes, periods)).any():
        return _first_mismatch("missed", missed[deep], len(missed))
    if len(extra := _absent(keys, expected, grazed)):
        return _first_mismatch("extra", extra)
    if any((a == b).any() for a, b in zip(chunks(keys[1:]), chunks(keys[:-1]), strict=True)):
        return _first_mismatch("repeated", to_pairs(np.unique(keys[1:][keys[1:] == keys[:-1]])))
    if len(missed):
        return Mismatch("missed", _first_pair(missed), len(missed), only_touching=True)
    return None


def _first_pair(pairs: Array) -> tuple[int, int]:
    return int(pairs[0, 0]), int(pairs[0, 1])


def _first_mismatch(kind: str, pairs: Array, count: int | None = None) -> Mismatch:
    return Mismatch(kind, _first_pair(pairs), count or len(pairs))
