"""The objects of one group as they are born, move and die. They pass through each other."""

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .placement import directions, make_placer
from .schema import AlongLine, Gravity, Group, Static, Wander


class MovingGroup:
    def __init__(self, group: Group, size: Array, world: Array, rng: Generator) -> None:
        self.size = size
        self.low = np.empty_like(size)
        self._group, self._world, self._rng = group, world, rng
        self._room = np.maximum(world - size, 0)
        self._placer = make_placer(group.place, world, size, rng)
        self._velocity = np.zeros_like(size)
        self._floor = np.zeros(len(size))
        self._frames_left = np.zeros(len(size), np.int64)
        self._pile_share = 1.0
        if isinstance(group.motion, Gravity):
            coverage = np.prod(size / world, axis=1).sum()
            self._pile_share = min(coverage / group.motion.packing, 1)
        self._spawn(np.arange(len(size)))
        if group.lifetime:  # start in mid-life, so that deaths are spread from the first frame
            self._frames_left = rng.integers(1, self._frames_left + 1)

    def step(self) -> Array:
        """Advance one frame. Returns the rows in which a new object replaced one that died."""
        motion = self._group.motion
        if isinstance(motion, Wander):
            self._turn(motion)
        if isinstance(motion, Gravity):
            self._fall(motion)
        elif not isinstance(motion, Static):
            self.low += self._velocity
            self._bounce()
        if not self._group.lifetime:
            return np.empty(0, np.int64)
        self._frames_left -= 1
        dead = np.flatnonzero(self._frames_left == 0)
        self._spawn(dead)
        return dead

    def _spawn(self, rows: Array) -> None:
        motion, rng, count, dims = self._group.motion, self._rng, len(rows), len(self._world)
        self.low[rows], across = self._placer(self.size[rows])
        # With nothing to land on, each object keeps its place in the pile's order of height.
        self._floor[rows] = self.low[rows, 1] * self._pile_share
        if self._group.lifetime:
            self._frames_left[rows] = rng.integers(*self._group.lifetime, count, endpoint=True)
        if isinstance(motion, Static):
            return
        heading = directions(count, dims, rng)
        if isinstance(motion, AlongLine):
            if across is None:
                heading[:, np.arange(dims) != "xyz".index(motion.axis)] = 0
            else:
                heading[np.arange(count), across] = 0
            heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        self._velocity[rows] = heading * rng.uniform(*motion.speed, (count, 1))

    def _turn(self, motion: Wander) -> None:
        speed = np.linalg.norm(self._velocity, axis=1, keepdims=True)
        self._velocity += self._rng.standard_normal(self.size.shape) * motion.turn * speed
        now = np.linalg.norm(self._velocity, axis=1, keepdims=True)
        self._velocity *= speed / np.maximum(now, 1e-300)

    def _fall(self, motion: Gravity) -> None:
        pull = 2 * self._world[1] / motion.fall**2
        self._velocity[:, 1] -= pull
        self.low += self._velocity
        landed = np.flatnonzero(self.low[:, 1] <= self._floor)
        self.low[landed, 1] = self._floor[landed]
        self._velocity[landed, 1] *= -motion.bounce
        self._velocity[landed[self._velocity[landed, 1] < 2 * pull]] = 0
        self._bounce()

    def _bounce(self) -> None:
        outside = np.nonzero((self.low < 0) | (self.low > self._room))
        low, room = self.low[outside], self._room[outside]
        self.low[outside] = np.clip(np.where(low < 0, -low, 2 * room - low), 0, room)
        self._velocity[outside] *= -1
