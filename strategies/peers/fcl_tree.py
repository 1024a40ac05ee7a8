"""python-fcl: the Flexible Collision Library's persistent AABB tree. 2D boxes lie at z = 0.

Its callback is given copies of the two objects, so they are told apart by position. No narrow phase
runs. Making and placing the objects is not timed: a simulation already holds them.
"""

from collections import defaultdict
from itertools import product
from typing import Any

import fcl
import numpy as np

from ...core import Capabilities, Frame
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import BodyCache, centres_and_halves


def _make_body(half: list[float]) -> Any:
    return fcl.CollisionObject(fcl.Box(*(2 * side for side in half)))


def _as_3d(boxes: Array) -> tuple[Array, Array]:
    centres, halves = centres_and_halves(boxes)
    padding = ((0, 0), (0, 3 - centres.shape[1]))
    return np.pad(centres, padding), np.pad(halves, padding, constant_values=1e-9)


def _record_contact(first: Any, second: Any, contacts: list[tuple[Any, Any]]) -> bool:
    contacts.append((first, second))
    return False  # False tells the library to go on searching.


def _position(body: Any) -> tuple[float, ...]:
    return tuple(body.getTranslation().tolist())


class Fcl(Adapter):
    def __init__(self) -> None:
        super().__init__(Capabilities(dims=(2, 3), candidates=True))
        self._manager, self._bodies = fcl.DynamicAABBTreeCollisionManager(), BodyCache(_make_body)

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            centres, halves = _as_3d(frame.boxes)
            bodies, added, removed = self._bodies.sync(frame, halves)
            self._row_of = defaultdict(list)
            for row, (body, centre) in enumerate(zip(bodies, centres, strict=True)):
                body.setTranslation(centre)
                self._row_of[_position(body)].append(row)
        for body in removed:
            self._manager.unregisterObject(body)
        if added:
            self._manager.registerObjects(added)
        self._manager.update()

    def foreign_pairs(self) -> list[tuple[int, int]]:
        contacts: list[tuple[Any, Any]] = []
        self._manager.collide(contacts, _record_contact)
        with self.untimed():
            positions = {(_position(first), _position(second)) for first, second in contacts}
            contacts.clear()
            return [
                pair for a, b in positions for pair in product(self._row_of[a], self._row_of[b])
            ]

    def foreign_query(self, probes: Array, layers: Array | None) -> list[tuple[int, int]]:
        found = []
        for probe in range(len(probes)):
            with self.untimed():
                centre, half = (part[0] for part in _as_3d(probes[probe : probe + 1]))
                body, contacts = _make_body(half.tolist()), []
                body.setTranslation(centre)
            self._manager.collide(body, contacts, _record_contact)
            with self.untimed():
                positions = {_position(either) for pair in contacts for either in pair}
                found += [
                    (probe, row) for position in positions for row in self._row_of.get(position, ())
                ]
        return found
