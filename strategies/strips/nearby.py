"""Asking an index that stands still about probes that move a little each frame.

A lookup waits for memory, and gives nearly the same answer as last frame. So look up a fattened
probe, stretched the way that it is going, and keep what that touches. While the probe stays inside,
those few boxes are all that it can meet. One that has left is a *stray*, and is looked up as it is.

Probes are known by their place in the list alone, so any list gets the right answer.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...core import LimitError
from ..kernel.answers import JoinedPairs
from ..kernel.jit import Array, kernel, unsigned

WORTH_IT_FROM = 600  # probes. With fewer, the extra calls cost more than the lookups
FRAMES_AHEAD = 24
MOST_STRETCH, MARGIN = 4.0, 0.25  # in lengths of the probe
RENEWAL_COST = 3  # in plain lookups of every probe
MOST_PATIENCE = 64
MOST_NEAR = 24  # boxes for each probe, on average. With more, a lookup is as quick


class Known(NamedTuple):
    fat: Array
    layers: Array  # of the probes, when they were fattened
    near: Array  # pairs of a probe and a row that its fat box touches
    boxes: Array  # of those rows


@kernel
def fatten(probes: Array, before: Array, sides: tuple, fat: Array) -> None:
    dims = len(sides) // 2
    for probe in range(len(probes)):
        for axis in range(dims):
            low, high = float(probes[probe, axis]), float(probes[probe, dims + axis])
            step = low - before[probe, axis] if probe < len(before) else 0.0
            most, margin = MOST_STRETCH * (high - low), MARGIN * (high - low)
            ahead = min(max(FRAMES_AHEAD * step, -most), most)
            fat[probe, axis] = low + min(ahead, 0.0) - margin
            fat[probe, dims + axis] = high + max(ahead, 0.0) + margin


@kernel
def find_strays(probes: Array, layers: Array, known: Known, sides: tuple, inside: Array) -> int:
    """Marks the probes that are inside their fat boxes. Returns how many are not."""
    dims, strays = len(sides) // 2, len(probes)
    for probe in range(min(len(probes), len(known.fat))):
        fits = layers[probe] == known.layers[probe]
        for axis in range(dims):
            fits &= known.fat[probe, axis] <= probes[probe, axis]
            fits &= probes[probe, dims + axis] <= known.fat[probe, dims + axis]
        inside[probe] = fits
        strays -= fits
    return strays


@kernel
def test_near(
    probes: Array, inside: Array, known: Known, sides: tuple, found: Array
) -> tuple[int, int]:
    """Returns the number of hits, and of tests."""
    dims, count, tests = len(sides) // 2, 0, 0
    for index in range(len(known.near)):
        probe = unsigned(known.near[index, 0])
        if inside[probe]:
            meets = True
            for axis in range(dims):
                meets &= probes[probe, axis] <= known.boxes[index, dims + axis]
                meets &= known.boxes[index, axis] <= probes[probe, dims + axis]
            found[unsigned(count), 0], found[unsigned(count), 1] = probe, known.near[index, 1]
            count, tests = count + meets, tests + 1
    return count, tests


class Nearby:
    """`look_up(probes, layers)` gives pairs of a probe and a row of `boxes`."""

    def __init__(self, look_up: Callable[[Array, Array], Array], boxes: Array) -> None:
        self._look_up, self._boxes, self._sides = look_up, boxes, (0,) * boxes.shape[1]
        self._nothing = Known(
            boxes[:0], np.empty(0, np.uint8), np.empty((0, 2), np.int32), boxes[:0]
        )
        self._known, self._before, self._inside = self._nothing, boxes[:0], np.empty(0, bool)
        self._strayed, self._served, self.tests = 0, np.inf, 0
        self._patience = 1  # lookups of every probe that strays may add up to before a renewal

    def hits(self, probes: Array, layers: Array) -> Array:
        """The caller must leave these two arrays as they are."""
        before, self._before = self._before, probes
        if len(probes) < WORTH_IT_FROM:
            self._known, self.tests = self._nothing, 0
            return self._look_up(probes, layers)
        strays = self._sort_out(probes, layers)
        if self._strayed + strays > self._patience * len(probes):
            self._renew(probes, layers, before)
            strays = self._sort_out(probes, layers)
        self._strayed, self._served = self._strayed + strays, self._served + len(probes) - strays
        answer, found = JoinedPairs(), np.empty_like(self._known.near)
        count, self.tests = test_near(probes, self._inside, self._known, self._sides, found)
        answer.add(found[:count])
        if strays:
            places = (~self._inside[: len(probes)]).nonzero()[0]
            found = self._look_up(probes.take(places, axis=0), layers.take(places))
            found[:, 0] = places.take(found[:, 0])
            answer.add(found)
        return answer.whole()

    def _sort_out(self, probes: Array, layers: Array) -> int:
        self._inside = np.zeros(max(len(probes), len(self._known.fat)), bool)
        return find_strays(probes, layers, self._known, self._sides, self._inside)

    def _renew(self, probes: Array, layers: Array, before: Array) -> None:
        """Where probes jump about, a renewal does not pay, and the next is put off for longer."""
        paid = self._served > RENEWAL_COST * len(probes)
        self._patience = 1 if paid else min(4 * self._patience, MOST_PATIENCE)
        self._strayed = self._served = 0
        fat = np.empty_like(probes)
        fatten(probes, before, self._sides, fat)
        self._known = self._nothing
        with suppress(LimitError):  # the probes themselves may be well within it
            if len(near := self._look_up(fat, layers)) <= MOST_NEAR * len(probes):
                self._known = Known(fat, layers, near, self._boxes.take(near[:, 1], axis=0))

    def tested(self, probes: Array, layers: Array) -> tuple[Array, Array]:
        """The pairs that `hits` tests here, and the probes that it looks up instead."""
        if probes is not self._before:
            self.hits(probes, layers)
        near = self._known.near
        if self._known is self._nothing:
            return near, np.arange(len(probes))
        return near[self._inside[near[:, 0]]], np.flatnonzero(~self._inside[: len(probes)])
