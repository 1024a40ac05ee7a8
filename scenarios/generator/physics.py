"""Solid bodies, stepped by Pymunk. A frame is one unit of time, and y points up.

Every solid body collides with every other, whatever its layer. They are kept in by the edges of the
world, or with `spin` by a row of square drums. Neither is among the frame's boxes.

Pymunk cannot wrap a world, so wrapping is emulated. A body that leaves is put back at the other
side. A body near a seam gets a ghost copy at the other side, which follows it and pushes the bodies
there.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import pymunk
from pymunk import batch

from ...core.frame import Array
from ...core.matching import previous_values
from .extent import Extent
from .kinds import AlongLine, Static
from .motion import MovingGroup
from .schema import Physics

_WALL_RADIUS = 200.0  # Walls are thick, so that no body is pushed through one.
_DRUM_PITCH = 1.5  # Drums are this many sides apart, since a drum's corners sweep out √2 sides.
_WALK_GAIN = 0.2  # In each frame, a walker closes this share of the gap to its target speed.


class BodyGroup:
    """The bodies of one group."""

    def __init__(self, mover: MovingGroup, physics: Physics) -> None:
        self.mover = mover
        self.shapes = [_shape(mover, size, physics) for size in mover.size.tolist()]
        self.bodies = [vars(shape)["body_ref"] for shape in self.shapes]
        self.ids = np.array([body.id for body in self.bodies], np.intp)
        self.in_space = np.zeros(len(self.ids), bool)


def _shape(mover: MovingGroup, size: list[float], physics: Physics) -> pymunk.Shape:
    kind, (width, height) = mover.group.solid, (max(side, 1e-3) for side in size)
    mass = width * height
    moment = math.inf if kind == "upright" else pymunk.moment_for_box(mass, (width, height))
    fixed = isinstance(mover.group.motion, Static)
    body = pymunk.Body(body_type=pymunk.Body.STATIC) if fixed else pymunk.Body(mass, moment)
    if kind == "circle":
        shape = pymunk.Circle(body, width / 2)
    else:
        shape = pymunk.Poly.create_box(body, (width, height))
    shape.friction, shape.elasticity = physics.friction, math.sqrt(physics.bounce)
    vars(shape)["body_ref"] = body  # Pymunk's own reference is weak, so this keeps the body alive.
    return shape


class Simulation:
    def __init__(self, movers: Sequence[MovingGroup], physics: Physics, extent: Extent) -> None:
        self._extent, world = extent, extent.sides
        self._copies: dict[tuple[pymunk.Shape, tuple[float, ...]], pymunk.Shape] = {}
        self._space, self._physics, self._buffer = pymunk.Space(), physics, batch.Buffer()
        self._space.gravity = 0, -physics.gravity
        self._space.sleep_time_threshold = 30  # frames
        self._space.idle_speed_threshold = 0.02
        self._space.collision_bias = 0.8  # This share of an overlap is left after a frame.
        self._groups = {mover: BodyGroup(mover, physics) for mover in movers}
        count = max(round(world[0] / world[1]), 1) if physics.spin else 1
        self._drum_size = world / (count, 1)
        pitch = _DRUM_PITCH * self._drum_size.max() + 6 * _WALL_RADIUS if physics.spin else 0
        self._drum_offsets = (
            np.arange(count) * (pitch - self._drum_size[0]) if count > 1 else np.zeros(1)
        )
        # Two bodies cannot touch if their centres are further apart than this.
        self._max_contact_distance = max(
            np.linalg.norm(mover.size, axis=1).max(initial=0) for mover in movers
        )
        self._drums = [self._add_walls(k) for k in range(count)]
        half_extent = (
            np.full(2, np.linalg.norm(self._drum_size)) / 2 if physics.spin else self._drum_size / 2
        )
        self.world = np.concatenate(
            [self._drums[0].position - half_extent, self._drums[-1].position + half_extent]
        )

    def _add_walls(self, number: int) -> pymunk.Body:
        spin, (x, y) = self._physics.spin, self._drum_size / 2
        body = pymunk.Body(body_type=pymunk.Body.KINEMATIC if spin else pymunk.Body.STATIC)
        body.position = (2 * number + 1) * x + self._drum_offsets[number], y
        body.angular_velocity = math.radians(spin)
        wrap = self._extent.wrap
        x, y = np.array([x, y]) + _WALL_RADIUS + np.where(wrap, self._max_contact_distance, 0)
        corners = [(-x, -y), (x, -y), (x, y), (-x, y)]
        sides = [k for k in range(4) if not wrap[k % 2]]  # left, bottom, right and top
        walls = [pymunk.Segment(body, corners[k - 1], corners[k], _WALL_RADIUS) for k in sides]
        for wall in walls:
            wall.friction, wall.elasticity = 1, math.sqrt(self._physics.bounce)
        self._space.add(body, *walls)
        return body

    def step(self) -> None:
        for group in self._groups.values():
            self._sync_bodies(group)
            if isinstance(group.mover.group.motion, AlongLine):
                _walk(group)
        if self._extent.wrap.any():
            self._place_copies()
        self._space.step(1)
        if self._extent.wrap.any():
            for group in self._groups.values():
                self._wrap_bodies(group)

    def _wrap_bodies(self, group: BodyGroup) -> None:
        centres = self._states(group)[:, 1:]
        inside = self._extent.wrapped(centres, np.zeros(2))
        for row in np.flatnonzero((inside != centres).any(axis=1)).tolist():
            group.bodies[row].position = inside[row].tolist()

    def _place_copies(self) -> None:
        old, self._copies = self._copies, {}
        for group, row, shift in self._near_seams():
            key, body = (group.shapes[row], shift), group.bodies[row]
            copy = old.pop(key, None)
            if copy is None:
                size = group.mover.size[row].tolist()
                copy = _shape(group.mover, size, self._physics)
                vars(copy)["body_ref"].body_type = pymunk.Body.KINEMATIC
                self._space.add(vars(copy)["body_ref"], copy)
            self._copies[key], follower = copy, vars(copy)["body_ref"]
            follower.position, follower.angle = body.position + shift, body.angle
            # Nothing can push a copy. At half its body's speed, it imitates sharing each impact.
            follower.velocity = body.velocity / 2
        for copy in old.values():
            self._space.remove(vars(copy)["body_ref"], copy)

    def _near_seams(self) -> Iterator[tuple[BodyGroup, int, tuple[float, ...]]]:
        """Yield each body that needs a ghost copy, with the copy's offset from it."""
        sides, wrap = self._extent
        laps = [(-1, 0, 1) if wraps else (0,) for wraps in wrap]
        shifts = [sides * each for each in itertools.product(*laps) if any(each)]
        for group in self._groups.values():
            centres = self._states(group)[:, 1:]
            for shift in shifts:
                near = np.abs(centres + shift - sides / 2) <= sides / 2 + self._max_contact_distance
                for row in np.flatnonzero(near.all(axis=1) & group.in_space).tolist():
                    yield group, row, tuple(shift.tolist())

    def _sync_bodies(self, group: BodyGroup) -> None:
        """Remove the bodies that died from the space, and add those that spawned or teleported."""
        mover = group.mover
        for row in np.flatnonzero(group.in_space & (mover.placed | ~mover.live)).tolist():
            self._space.remove(group.bodies[row], group.shapes[row])
        for row in np.flatnonzero(mover.live & mover.placed).tolist():
            body, half = group.bodies[row], mover.size[row] / 2
            centre = mover.low[row] + half
            number = min(int(centre[0] / self._drum_size[0]), len(self._drums) - 1)
            inside = centre - self._drum_size * (number + 0.5, 0.5)
            max_offset = np.where(
                self._extent.wrap, np.inf, np.maximum(self._drum_size / 2 - half, 0)
            )
            body.position = self._drums[number].local_to_world(
                inside.clip(-max_offset, max_offset).tolist()
            )
            body.velocity = mover.velocity[row].tolist()
            self._space.add(body, group.shapes[row])
        group.in_space[:], mover.placed[:] = mover.live, False

    def _states(self, group: BodyGroup) -> Array:
        """Return the angle and the centre of each body."""
        self._buffer.clear()
        fields = batch.BodyFields
        batch.get_space_bodies(
            self._space, fields.BODY_ID | fields.ANGLE | fields.POSITION, self._buffer
        )
        ids = np.frombuffer(self._buffer.int_buf(), np.intp)
        states = np.frombuffer(self._buffer.float_buf()).reshape(-1, 3)
        return previous_values(states, ids, group.ids, np.zeros((len(group.ids), 3)))

    def boxes(self, mover: MovingGroup) -> Array:
        """Return the current bounding box of each body of a group."""
        self._sync_bodies(group := self._groups[mover])
        states = self._states(group)
        angle, centre, half = states[:, :1], states[:, 1:], mover.size / 2
        if mover.group.solid == "circle":
            half = half[:, :1]
        else:
            half = np.abs(np.cos(angle)) * half + np.abs(np.sin(angle)) * half[:, ::-1]
        return np.hstack([centre - half, centre + half])


def _walk(group: BodyGroup) -> None:
    """Accelerate each body towards its target speed along x, and reverse it when it is blocked."""
    target = group.mover.velocity[:, 0]
    for row in np.flatnonzero(group.in_space).tolist():
        x, y = group.bodies[row].velocity
        if abs(x) < 0.01 * abs(target[row]):
            target[row] *= -1
        group.bodies[row].velocity = x + _WALK_GAIN * (target[row] - x), y
