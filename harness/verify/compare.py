"""Comparing a list of pairs of rows with the reference's, which comes as sorted keys."""

from dataclasses import dataclass

import numpy as np

from ...core.frame import Array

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
    return to_keys(found, None if scratch is None else scratch[: len(found)])


def is_exact(found: Array, expected: Array, scratch: Array | None = None) -> bool:
    """Whether `found` holds just the `expected` keys. With `scratch`, it allocates nothing."""
    if len(found) != len(expected) or found.min(initial=0) < 0:
        return False
    keys = _keys(found, scratch)
    keys ^= expected
    return not keys.any()


def _deep(pairs: Array, asking: Array, boxes: Array) -> Array:
    """Which pairs do more than touch."""
    a, b, dims = asking[pairs[:, 0]], boxes[pairs[:, 1]], boxes.shape[1] // 2
    lows, highs = np.maximum(a[:, :dims], b[:, :dims]), np.minimum(a[:, dims:], b[:, dims:])
    return np.asarray((lows < highs).all(axis=1))


def _lacks_only_touching(keys: Array, expected: Array, asking: Array, boxes: Array) -> bool:
    """A piece at a time, or its memory would be put down to the strategy."""
    shared = 0
    for start in range(0, len(expected), _PIECE):
        wanted = expected[start : start + _PIECE]
        present = np.searchsorted(keys, wanted, "right") > np.searchsorted(keys, wanted)
        if _deep(to_pairs(wanted[~present]), asking, boxes).any():
            return False
        shared += np.count_nonzero(present)
    return shared == len(keys)


def find_mismatch(
    found: Array,
    expected: Array,
    boxes: Array,
    probes: Array | None = None,
    touching: bool = True,
    scratch: Array | None = None,
) -> Mismatch | None:
    """None if `found` is right. `boxes` and `probes` must be ones that the strategy never had.

    If `touching` is false, pairs that overlap by nothing may be reported or not.
    """
    asking = boxes if probes is None else probes
    if is_exact(found, expected, scratch) or (
        not touching
        and len(found) < len(expected)
        and _lacks_only_touching(_keys(found, scratch), expected, asking, boxes)
    ):
        return None
    invalid = (found < 0).any(axis=1) | (found[:, 0] >= len(asking)) | (found[:, 1] >= len(boxes))
    if probes is None:
        invalid |= found[:, 0] >= found[:, 1]
    if invalid.any():
        return _first("invalid", found[invalid])
    keys = to_keys(found)
    missed = to_pairs(expected[~np.isin(expected, keys, kind="sort")])
    if (deep := _deep(missed, asking, boxes)).any():
        return _first("missed", missed[deep], len(missed) if touching else None)
    if len(extra := keys[~np.isin(keys, expected, kind="sort")]):
        return _first("extra", to_pairs(np.unique(extra)))
    if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
        return _first("repeated", to_pairs(np.unique(repeated)))
    return Mismatch("missed", _pair(missed), len(missed), only_touching=True)


def _pair(pairs: Array) -> tuple[int, int]:
    return int(pairs[0, 0]), int(pairs[0, 1])


def _first(kind: str, pairs: Array, count: int | None = None) -> Mismatch:
    return Mismatch(kind, _pair(pairs), count or len(pairs))
