"""Questions that are made to break a broadphase. They are aimed at the frame's own boxes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core import Capabilities, Frame
from ...core.frame import Array
from ...harness.verify import geometry
from ...harness.workloads import WORKLOADS
from ...harness.workloads.questions import QuestionWorkload
from ...harness.workloads.step import Arrays

# A question is off its mark by one of these shares, to be just too far or just near enough.
_SLIGHTLY = (1 / 8, 1e-2, 1e-3, 1e-5, 1e-7, 1e-10)


def own_questions(capabilities: Capabilities) -> list[QuestionWorkload]:
    """A fault in a call that cbench derives would not be the strategy's, so none is asked."""
    kinds = (kind for kind in WORKLOADS.values() if issubclass(kind, QuestionWorkload))
    return [kind() for kind in kinds if getattr(capabilities, kind.name)]


def inside(points: Array, world: Array | None, dtype: np.dtype | str) -> Array:
    """In that precision, and within the world if there is one."""
    most = np.finfo(dtype).max
    if world is None:
        return points.clip(-most, most).astype(dtype)
    bottom, top = np.tile(world.reshape(2, -1), 2 * points.shape[1] // len(world))
    # The bounds are rounded inward to float32, so that they hold in either precision.
    low, high = np.float32(bottom), np.float32(top)
    low = np.where(low < bottom, np.nextafter(low, np.float32(np.inf)), low)
    high = np.where(high > top, np.nextafter(high, np.float32(-np.inf)), high)
    return points.clip(low, high).astype(dtype)


def _finite(values: Array) -> Array:
    """Sums of the largest numbers overflow, and further arithmetic on infinity would give NaN."""
    return inside(values, None, "float64")


@dataclass
class QuestionGenerator:
    """It makes `count` questions of each kind, from some `places` and the frame's boxes."""

    frame: Frame
    places: Array
    count: int
    world: Array | None
    rng: Generator

    def inputs(self, workloads: Iterable[QuestionWorkload], layers: Array | None = None) -> Arrays:
        """Each question is on one of the `layers`, if there are any."""
        makers = {
            "query": self._probes,
            "raycast": self._rays,
            "nearest": self._points_and_k,
            "within": self._circles,
        }
        inputs: Arrays = {}
        for workload in workloads:
            asking = None
            if layers is not None and len(layers):
                asking = self.rng.choice(layers, self.count).astype(np.uint8)
            with np.errstate(over="ignore"):
                inputs |= workload.named_inputs(*makers[workload.name](), asking)
        return inputs

    def _stored(self, points: Array) -> Array:
        """Some zeros are negative, as a product leaves them in a game."""
        points = inside(points, self.world, self.frame.boxes.dtype)
        return np.where((points == 0) & self._some(0.3), -points, points)

    def _some(self, share: float) -> Array:
        return self.rng.random((self.count, 1)) < share

    def _either(self, *options: Array) -> Array:
        """Each row comes from one of the options."""
        return np.choose(self.rng.integers(len(options), size=(self.count, 1)), options)

    def _slightly(self) -> Array:
        size = self.count, 1
        return self.rng.choice(_SLIGHTLY, size) * self.rng.choice([-1, 1], size)

    def _any_places(self) -> Array:
        return self.places[self.rng.integers(len(self.places), size=self.count)].astype(np.float64)

    def _any_boxes(self) -> Array:
        """The last rows come more often, since a limit on rows loses those."""
        n = len(self.frame)
        if not n:
            return np.tile(self._any_places(), 2)
        last = self.rng.integers(max(n - 2, 0), n, self.count)
        rows = np.where(self._some(0.2)[:, 0], last, self.rng.integers(n, size=self.count))
        return self.frame.boxes[rows].astype(np.float64)

    def _points(self) -> Array:
        """Free ones, and ones that are in line with a box, on it, or just off it."""
        free, (low, high) = self._any_places(), np.hsplit(self._any_boxes(), 2)
        on_box = np.choose(self.rng.integers(3, size=free.shape), [low, high, low / 2 + high / 2])
        corner = np.where(self.rng.random(free.shape) < 0.6, low, high)
        in_line = np.where(self.rng.random(free.shape) < 0.5, free, on_box)
        just_off = on_box + (free / 2 - on_box / 2) * self._slightly()
        return _finite(self._either(free, free, free, in_line, in_line, on_box, corner, just_off))

    def _probes(self) -> tuple[Array]:
        """Points, segments, small and large boxes, and copies of the frame's own."""
        first, (low, high) = self._points(), np.hsplit(self._any_boxes(), 2)
        small = first + _finite(high - low) * self.rng.choice([-1, 0, 1], first.shape)
        second = self._either(self._points(), self._points(), small, small, first)
        probes = np.hstack([np.minimum(first, second), np.maximum(first, second)])
        everything = np.concatenate([self.places.min(axis=0), self.places.max(axis=0)])
        probes = np.where(self._some(0.08), np.hstack([low, high]), probes)
        return (self._stored(np.where(self._some(0.04), everything, probes)),)

    def _rays(self) -> tuple[Array, Array]:
        """Each is aimed at a point. It ends there, passes through it, or stops just short."""
        start, aim = self._points(), self._points()
        way = aim - start
        along_axes = np.where(self.rng.random(way.shape) < 0.5, 0, way)
        diagonal = np.where(way < 0, -1, 1) * np.abs(way).min(axis=1, keepdims=True)
        nearly_along = np.where(along_axes == 0, way * self._slightly(), way)
        start = self._either(start, start, aim - along_axes, aim - diagonal, aim - nearly_along)
        way = aim - start
        end = self._either(aim, aim, aim, aim + way, aim + way, aim + way * self._slightly())
        end = np.where(self._some(0.03), start, end)
        back = self._some(0.2)
        return self._stored(np.where(back, end, start)), self._stored(np.where(back, start, end))

    def _points_and_k(self) -> tuple[Array, Array]:
        n = min(len(self.frame), 100)
        k = self.rng.choice([1, 1, 1, 1, 2, 2, 3, 5, 9, max(n - 1, 1), max(n, 1), n + 2])
        return self._stored(self._points()), np.full(self.count, k)

    def _circles(self) -> tuple[Array, Array]:
        """Their edges lie on a box, just before or behind one, or anywhere."""
        centres = self._stored(self._points())
        exact = geometry.distances(centres, self._any_boxes())[:, None]
        free = _finite(np.abs(self._any_places() - centres)[:, :1])
        slightly_off = exact * (1 + self._slightly())
        radii = self._either(exact, np.round(exact), slightly_off, free, free / 4, 0 * free)
        return centres, inside(radii, None, centres.dtype)[:, 0]
