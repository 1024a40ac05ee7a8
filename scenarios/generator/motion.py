"""The objects of one group as they are born, move and die. `physics.py` moves solid ones."""

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .extent import Extent
from .kinds import AlongLine, Flock, Gravity, Static, Wander
from .placement import directions, make_placer
from .schema import Group

_MAX_CELLS_PER_AXIS = 1 << 20  # This keeps a cell's number within an int64.


class MovingGroup:
    def __init__(
        self,
        group: Group,
        size: Array,
        world: Extent,
        rng: Generator,
        moving_share: float = 1,
        shifts: Array | float = 0,
    ) -> None:
        """`shifts` take each object from its place in `world` to its place in the scene."""
        self.size, self.shifts = size, shifts
        self._first_still = round(moving_share * len(size))  # The rows from here on never move.
        self.low = np.empty_like(size)
        self.live = np.ones(len(size), bool)  # An object that is not live is parked or absent.
        # This marks the objects that were spawned or teleported since the last sync with Pymunk.
        self.placed = np.ones(len(size), bool)
        self.group, self._world, self._rng = group, world, rng
        self._max_low = world.room(size)
        self._placer = make_placer(group.place, world, size, rng)
        self.velocity = np.zeros_like(size)
        self._floor = np.zeros(len(size))
        self._frames_left = np.zeros(len(size), np.int64)
        self._pile_share = 1.0
        if isinstance(group.motion, Gravity):
            coverage = np.prod(size / world.sides, axis=1).sum()
            self._pile_share = min(coverage / group.motion.packing, 1)
        self._spawn(np.arange(len(size)))
        if group.lifetime:  # Start at random ages, so that deaths are spread from the first frame.
            self._frames_left = rng.integers(1, self._frames_left + 1)
        self._parked = np.empty(0, np.int64)  # This is a queue of rows, longest parked first.
        if group.burst:
            self.live[:] = False
        elif group.pool:
            self._parked = rng.permutation(len(size))[: round(group.pool.parked * len(size))]
            self.live[self._parked] = False

    def burst(self, number: int) -> Array:
        """If a burst is due, spawn all dead objects in new places, and return their rows."""
        if not (self.group.burst and self.group.burst.is_due(number)):
            return np.empty(0, np.int64)
        self._placer = make_placer(self.group.place, self._world, self.size, self._rng)
        self._spawn(rows := np.flatnonzero(~self.live))
        return rows

    def step(self) -> Array:
        """Advance one frame, and return the rows of the objects that were spawned."""
        if not self.group.solid:
            still = self.low[self._first_still :].copy()
            self._move()
            self.low[self._first_still :] = still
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
        self.low[rows], normal_axis = self._placer(self.size[rows])
        # Objects do not collide, so each lands on its own floor, in proportion to its first height.
        self._floor[rows] = self.low[rows, 1] * self._pile_share
        self.placed[rows] = True
        return normal_axis

    def _spawn(self, rows: Array) -> None:
        motion, rng, count, dims = self.group.motion, self._rng, len(rows), self.size.shape[1]
        normal_axis, self.live[rows] = self._place(rows), True
        if self.group.lifetime:
            self._frames_left[rows] = rng.integers(*self.group.lifetime, count, endpoint=True)
        if isinstance(motion, Static):
            return
        heading = directions(count, dims, rng)
        if isinstance(motion, AlongLine):
            if normal_axis is None:
                heading[:, np.arange(dims) != "xyz".index(motion.axis)] = 0
            else:
                heading[np.arange(count), normal_axis] = 0
            heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        self.velocity[rows] = heading * rng.uniform(*motion.speed, (count, 1))

    def _align(self, motion: Flock) -> None:
        """Turn each object to its cell's mean heading, as in Vicsek's model. Speeds are kept."""
        sides = self._world.sides
        shape = np.clip(sides // motion.sight, 1, _MAX_CELLS_PER_AXIS).astype(np.int64)
        # The grid is shifted at random in each frame, so that its edges do not divide a flock.
        positions = (self.low + self.size / 2) / sides * shape + self._rng.random(len(sides))
        cell_counts = np.where(self._world.wrap, shape, shape + 1)
        cells = np.ravel_multi_index(
            tuple(np.floor(positions).astype(np.int64).T), cell_counts, "wrap"
        )
        _, cell = np.unique(cells, return_inverse=True)
        sums = [np.bincount(cell, component * self.live)[cell] for component in self.velocity.T]
        heading = np.stack(sums, axis=1)
        length = np.linalg.norm(heading, axis=1)
        rows = np.flatnonzero(length > 0)
        speed = np.linalg.norm(self.velocity[rows], axis=1)
        self.velocity[rows] = heading[rows] * (speed / length[rows])[:, None]

    def _turn(self, motion: Wander | Flock) -> None:
        speed = np.linalg.norm(self.velocity, axis=1, keepdims=True)
        self.velocity += self._rng.standard_normal(self.size.shape) * motion.turn * speed
        new_speed = np.linalg.norm(self.velocity, axis=1, keepdims=True)
        self.velocity *= speed / np.maximum(new_speed, 1e-300)

    def _fall(self, motion: Gravity) -> None:
        acceleration = 2 * self._world.sides[1] / motion.fall**2
        self.velocity[:, 1] -= acceleration
        if self._world.wrap[1]:
            # There is no floor, so nothing gets faster than a fall from the top would make it.
            self.velocity[:, 1] = np.maximum(self.velocity[:, 1], -acceleration * motion.fall)
            self.low += self.velocity
        else:
            self.low += self.velocity
            landed = np.flatnonzero(self.low[:, 1] <= self._floor)
            self.low[landed, 1] = self._floor[landed]
            self.velocity[landed, 1] *= -motion.bounce
            self.velocity[landed[self.velocity[landed, 1] < 2 * acceleration]] = 0
        self._keep_inside()

    def _keep_inside(self) -> None:
        """Bounce off the walls. Where there are none, leave by one side and enter by the other."""
        outside = np.nonzero(((self.low < 0) | (self.low > self._max_low)) & ~self._world.wrap)
        low, max_low = self.low[outside], self._max_low[outside]
        self.low[outside] = np.clip(np.where(low < 0, -low, 2 * max_low - low), 0, max_low)
        self.velocity[outside] *= -1
        self.low = self._world.wrapped(self.low, self.size)
