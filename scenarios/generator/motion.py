"""The objects of one group as they are born, move and die. `physics.py` moves solid ones."""

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .extent import Extent
from .kinds import AlongLine, Flock, Gravity, Static, Wander
from .placement import directions, make_placer
from .schema import Group

_MOST_CELLS = 1 << 20  # along one axis, so that a cell's number fits an integer


class MovingGroup:
    def __init__(self, group: Group, size: Array, world: Extent, rng: Generator) -> None:
        self.size = size
        self.low = np.empty_like(size)
        self.live = np.ones(len(size), bool)  # the others are parked, or else absent
        self.placed = np.ones(len(size), bool)  # put somewhere new since physics last looked
        self.group, self._world, self._rng = group, world, rng
        self._room = world.room(size)
        self._placer = make_placer(group.place, world, size, rng)
        self.velocity = np.zeros_like(size)
        self._floor = np.zeros(len(size))
        self._frames_left = np.zeros(len(size), np.int64)
        self._pile_share = 1.0
        if isinstance(group.motion, Gravity):
            coverage = np.prod(size / world.sides, axis=1).sum()
            self._pile_share = min(coverage / group.motion.packing, 1)
        self._spawn(np.arange(len(size)))
        if group.lifetime:  # start in mid-life, so that deaths are spread from the first frame
            self._frames_left = rng.integers(1, self._frames_left + 1)
        self._parked = np.empty(0, np.int64)  # the one that has waited longest comes first
        if group.burst:
            self.live[:] = False
        elif group.pool:
            self._parked = rng.permutation(len(size))[: round(group.pool.parked * len(size))]
            self.live[self._parked] = False

    def burst(self, number: int) -> Array:
        """If it is time, bring to life all that is not, in new places. Returns those rows."""
        if not (self.group.burst and self.group.burst.is_due(number)):
            return np.empty(0, np.int64)
        self._placer = make_placer(self.group.place, self._world, self.size, self._rng)
        self._spawn(rows := np.flatnonzero(~self.live))
        return rows

    def step(self) -> Array:
        """Advance one frame. Returns the rows in which a life began."""
        if not self.group.solid:
            self._move()
        if self.group.teleport:
            self._place(np.flatnonzero(self._rng.random(len(self.size)) < self.group.teleport))
        if not self.group.lifetime:
            return np.empty(0, np.int64)
        self._frames_left -= 1
        dead = np.flatnonzero(self.live & (self._frames_left == 0))
        self.live[dead] = False
        if self.group.burst:
            return dead[:0]
        born, self._parked = np.split(np.concatenate([self._parked, dead]), [len(dead)])
        self._spawn(born)
        return born

    def _move(self) -> None:
        motion = self.group.motion
        if isinstance(motion, Flock):
            self._align(motion)
        if isinstance(motion, Wander | Flock):
            self._turn(motion)
        if isinstance(motion, Gravity):
            self._fall(motion)
        elif not isinstance(motion, Static):
            self.low += self.velocity
            self._keep_inside()

    def _place(self, rows: Array) -> Array | None:
        self.low[rows], across = self._placer(self.size[rows])
        # With nothing to land on, each object keeps its place in the pile's order of height.
        self._floor[rows] = self.low[rows, 1] * self._pile_share
        self.placed[rows] = True
        return across

    def _spawn(self, rows: Array) -> None:
        motion, rng, count, dims = self.group.motion, self._rng, len(rows), self.size.shape[1]
        across, self.live[rows] = self._place(rows), True
        if self.group.lifetime:
            self._frames_left[rows] = rng.integers(*self.group.lifetime, count, endpoint=True)
        if isinstance(motion, Static):
            return
        heading = directions(count, dims, rng)
        if isinstance(motion, AlongLine):
            if across is None:
                heading[:, np.arange(dims) != "xyz".index(motion.axis)] = 0
            else:
                heading[np.arange(count), across] = 0
            heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        self.velocity[rows] = heading * rng.uniform(*motion.speed, (count, 1))

    def _align(self, motion: Flock) -> None:
        """Each takes the mean heading of its cell, as in Vicsek's model, and keeps its speed."""
        sides = self._world.sides
        shape = np.clip(sides // motion.sight, 1, _MOST_CELLS).astype(np.int64)
        # The cells are laid anew in each frame, so that their edges do not divide a flock.
        places = (self.low + self.size / 2) / sides * shape + self._rng.random(len(sides))
        across = np.where(self._world.wrap, shape, shape + 1)
        cells = np.ravel_multi_index(tuple(np.floor(places).astype(np.int64).T), across, "wrap")
        _, cell = np.unique(cells, return_inverse=True)
        sums = [np.bincount(cell, along * self.live)[cell] for along in self.velocity.T]
        heading = np.stack(sums, axis=1)
        length = np.linalg.norm(heading, axis=1)
        rows = np.flatnonzero(length > 0)
        speed = np.linalg.norm(self.velocity[rows], axis=1)
        self.velocity[rows] = heading[rows] * (speed / length[rows])[:, None]

    def _turn(self, motion: Wander | Flock) -> None:
        speed = np.linalg.norm(self.velocity, axis=1, keepdims=True)
        self.velocity += self._rng.standard_normal(self.size.shape) * motion.turn * speed
        now = np.linalg.norm(self.velocity, axis=1, keepdims=True)
        self.velocity *= speed / np.maximum(now, 1e-300)

    def _fall(self, motion: Gravity) -> None:
        pull = 2 * self._world.sides[1] / motion.fall**2
        self.velocity[:, 1] -= pull
        if self._world.wrap[1]:
            # There is no floor, so nothing gets faster than a fall from the top would make it.
            self.velocity[:, 1] = np.maximum(self.velocity[:, 1], -pull * motion.fall)
            self.low += self.velocity
        else:
            self.low += self.velocity
            landed = np.flatnonzero(self.low[:, 1] <= self._floor)
            self.low[landed, 1] = self._floor[landed]
            self.velocity[landed, 1] *= -motion.bounce
            self.velocity[landed[self.velocity[landed, 1] < 2 * pull]] = 0
        self._keep_inside()

    def _keep_inside(self) -> None:
        """Bounce off the walls. Where there are none, leave by one side and enter by the other."""
        outside = np.nonzero(((self.low < 0) | (self.low > self._room)) & ~self._world.wrap)
        low, room = self.low[outside], self._room[outside]
        self.low[outside] = np.clip(np.where(low < 0, -low, 2 * room - low), 0, room)
        self.velocity[outside] *= -1
        self.low = self._world.wrapped(self.low, self.size)
