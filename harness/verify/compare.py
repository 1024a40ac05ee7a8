"""Comparing a list of pairs of rows with the reference's, which comes as sorted keys."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...core.frame import Array
from . import geometry

_PIECE = 4096  # pairs


@dataclass(frozen=True)
class Difference:
    """The first fault in an answer."""

    kind: str  # missed, extra, repeated, or invalid: no answer to the question at all
    rows: tuple[int, ...]  # of the boxes at fault
    question: int | None = None  # the row of the input at fault
    count: int = 1  # of faults like it
    # Whether the only fault is that boxes which merely touch are missed.
    only_touching: bool = False
    # A description uses these: the given value and the right one, or else ids.
    values: tuple[float, ...] = ()
    part: int = 0  # of a mix


@dataclass(frozen=True)
class Mismatch:
    kind: str  # missed, extra, repeated, or invalid: no pair of rows at all
    pair: tuple[int, int]  # the first of its kind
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


def _deep(pairs: Array, asking: Array, boxes: Array, periods: Array | None) -> Array:
    """Which pairs do more than touch."""
    a, b, dims = asking[pairs[:, 0]], boxes[pairs[:, 1]], boxes.shape[1] // 2
    if periods is not None and periods.any():
        b = geometry.nearest_copies(b, geometry.centres(a), periods)
    lows, highs = np.maximum(a[:, :dims], b[:, :dims]), np.minimum(a[:, dims:], b[:, dims:])
    return np.asarray((lows < highs).all(axis=1))


def pieces(rows: Array) -> Iterator[Array]:
    return (rows[start : start + _PIECE] for start in range(0, len(rows), _PIECE))


def _absent(keys: Array, others: Array, excused: Callable[[Array], Array]) -> Array:
    """The pairs that the `others` lack and that are not excused. Both lists are sorted."""
    found = [np.empty((0, 2), np.int64)]
    for piece in pieces(keys):
        lacking = piece[np.searchsorted(others, piece, "right") == np.searchsorted(others, piece)]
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
    """None if `found` is right. `boxes` and `probes` must be ones that the strategy never had.

    The pairs that `grazed` picks may be reported or not. If `touching` is false, so may those that
    overlap by nothing. It works a piece at a time, or its memory would be put down to the strategy.
    """
    asking = boxes if probes is None else probes
    if is_exact(found, expected, scratch):
        return None

    def are_invalid(pairs: Array) -> Array:
        first, second = pairs.T
        invalid = (first < 0) | (second < 0) | (first >= len(asking)) | (second >= len(boxes))
        return invalid | (first >= second) if probes is None else invalid

    def may_be_missed(pairs: Array) -> Array:
        if touching:
            return grazed(pairs)
        return grazed(pairs) | ~_deep(pairs, asking, boxes, periods)

    if any(are_invalid(piece).any() for piece in pieces(found)):
        return _first("invalid", found[are_invalid(found)])
    keys = _keys(found, scratch)
    missed = _absent(expected, keys, may_be_missed)
    if (deep := _deep(missed, asking, boxes, periods)).any():
        return _first("missed", missed[deep], len(missed))
    if len(extra := _absent(keys, expected, grazed)):
        return _first("extra", extra)
    if any((a == b).any() for a, b in zip(pieces(keys[1:]), pieces(keys[:-1]), strict=True)):
        return _first("repeated", to_pairs(np.unique(keys[1:][keys[1:] == keys[:-1]])))
    if len(missed):
        return Mismatch("missed", _pair(missed), len(missed), only_touching=True)
    return None


def _pair(pairs: Array) -> tuple[int, int]:
    return int(pairs[0, 0]), int(pairs[0, 1])


def _first(kind: str, pairs: Array, count: int | None = None) -> Mismatch:
    return Mismatch(kind, _pair(pairs), count or len(pairs))
