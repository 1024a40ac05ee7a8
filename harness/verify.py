"""Comparing a strategy's answer with the reference's."""

from dataclasses import dataclass

import numpy as np

from ..core.frame import Array
from ..core.text import plural


@dataclass(frozen=True)
class Mismatch:
    kind: str  # missed, extra, repeated, or invalid: no pair of rows at all
    pair: tuple[int, int]  # the first of its kind
    count: int
    only_touching: bool = False  # nothing is wrong but that pairs which only touch are missed

    def describe(self, first: object, second: object) -> str:
        """In words, given what the two objects are called."""
        among = f" ({plural(self.count, 'such pair')})" if self.count > 1 else ""
        if self.kind == "invalid":
            return f"returned {tuple(self.pair)}, which is not a pair of rows{among}"
        verb = {"missed": "missed", "extra": "reported the false", "repeated": "repeated"}
        article = "" if self.kind == "extra" else " the"
        text = f"{verb[self.kind]}{article} pair ({first}, {second}){among}"
        return f"{text}; {TOUCHING_ONLY}" if self.only_touching else text


TOUCHING_ONLY = (
    "it misses only boxes that touch without overlapping. If that is meant, declare "
    'capabilities = {"touching": False}'
)


def to_keys(pairs: Array, out: Array | None = None) -> Array:
    keys = np.left_shift(pairs[:, 0], 32, out=out, dtype=np.int64)
    keys |= pairs[:, 1]
    keys.sort()
    return keys


def to_pairs(keys: Array) -> Array:
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


def find_mismatch(
    found: Array,
    expected: Array,
    boxes: Array,
    probes: Array | None = None,
    touching: bool = True,
    scratch: Array | None = None,
) -> Mismatch | None:
    """None if `found` holds just the `expected` keys. With `scratch`, a match allocates nothing.

    If `touching` is false, pairs that overlap by nothing may be reported or not.
    """
    if len(found) == len(expected) and found.min(initial=0) >= 0:
        keys = to_keys(found, None if scratch is None else scratch[: len(found)])
        keys ^= expected
        if not keys.any():
            return None
    asking = boxes if probes is None else probes
    invalid = (found < 0).any(axis=1) | (found[:, 0] >= len(asking)) | (found[:, 1] >= len(boxes))
    if probes is None:
        invalid |= found[:, 0] >= found[:, 1]
    if invalid.any():
        return _first("invalid", found[invalid])
    keys = to_keys(found)
    missed = to_pairs(expected[~np.isin(expected, keys, kind="sort")])
    a, b, dims = asking[missed[:, 0]], boxes[missed[:, 1]], boxes.shape[1] // 2
    deep = (np.maximum(a[:, :dims], b[:, :dims]) < np.minimum(a[:, dims:], b[:, dims:])).all(axis=1)
    if deep.any():
        return _first("missed", missed[deep], len(missed) if touching else None)
    if len(extra := keys[~np.isin(keys, expected, kind="sort")]):
        return _first("extra", to_pairs(np.unique(extra)))
    if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
        return _first("repeated", to_pairs(np.unique(repeated)))
    if touching and len(missed):
        return Mismatch("missed", _pair(missed), len(missed), only_touching=True)
    return None


def _pair(pairs: Array) -> tuple[int, int]:
    return int(pairs[0, 0]), int(pairs[0, 1])


def _first(kind: str, pairs: Array, count: int | None = None) -> Mismatch:
    return Mismatch(kind, _pair(pairs), count or len(pairs))
