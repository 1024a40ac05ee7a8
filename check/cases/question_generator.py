"""Generates questions that are likely to break a broadphase, by aiming at the frame's boxes."""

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

# A question misses its target by one of these fractions, so that it only just hits or misses.
_SMALL_OFFSETS = (1 / 8, 1e-2, 1e-3, 1e-5, 1e-7, 1e-10)


def implemented_questions(capabilities: Capabilities) -> list[QuestionWorkload]:
    """Returns the question workloads that the strategy implements itself.

    A call that cbench derives is left out, since a fault in it would not be the strategy's.
    """
    kinds = (kind for kind in WORKLOADS.values() if issubclass(kind, QuestionWorkload))
    return [kind() for kind in kinds if getattr(capabilities, kind.name)]


def clamped(points: Array, world: Array | None, dtype: np.dtype | str) -> Array:
    """Converts the points to `dtype`, and clamps them to the world if there is one."""
    largest = np.finfo(dtype).max
    if world is None:
        return points.clip(-largest, largest).astype(dtype)
    bottom, top = np.tile(world.reshape(2, -1), 2 * points.shape[1] // len(world))
    # The bounds are rounded inward to float32, so that they hold in either precision.
    low, high = np.float32(bottom), np.float32(top)
    low = np.where(low < bottom, np.nextafter(low, np.float32(np.inf)), low)
    high = np.where(high > top, np.nextafter(high, np.float32(-np.inf)), high)
    return points.clip(low, high).astype(dtype)


def _finite(values: Array) -> Array:
    """Clamps sums that have overflowed, since further arithmetic on infinity would give NaN."""
    return clamped(values, None, "float64")


@dataclass
class QuestionGenerator:
    """Makes `count` questions of each kind, from the points in `places` and the frame's boxes."""

    frame: Frame
    places: Array
    count: int
    world: Array | None
    rng: Generator

    def inputs(self, workloads: Iterable[QuestionWorkload], layers: Array | None = None) -> Arrays:
        """Returns the inputs of the workloads. Each question gets one of the `layers`, if any."""
        makers = {
            "query": self._probes,
            "raycast": self._rays,
            "nearest": self._points_and_k,
            "within": self._circles,
        }
        inputs: Arrays = {}
        for workload in workloads:
            question_layers = None
            if layers is not None and len(layers):
                question_layers = self.rng.choice(layers, self.count).astype(np.uint8)
            with np.errstate(over="ignore"):
                inputs |= workload.named_inputs(*makers[workload.name](), question_layers)
        return inputs

    def _to_frame_dtype(self, points: Array) -> Array:
        """Converts and clamps the points. Some zeros turn negative, as a game's products do."""
        points = clamped(points, self.world, self.frame.boxes.dtype)
        return np.where((points == 0) & self._random_mask(0.3), -points, points)

    def _random_mask(self, probability: float) -> Array:
        return self.rng.random((self.count, 1)) < probability

    def _choose_rows(self, *options: Array) -> Array:
        """Takes each row of the result from one of the options, at random."""
        return np.choose(self.rng.integers(len(options), size=(self.count, 1)), options)

    def _small_offsets(self) -> Array:
        size = self.count, 1
        return self.rng.choice(_SMALL_OFFSETS, size) * self.rng.choice([-1, 1], size)

    def _random_places(self) -> Array:
        return self.places[self.rng.integers(len(self.places), size=self.count)].astype(np.float64)

    def _random_boxes(self) -> Array:
        """The last rows are picked more often, since a limit on the number of rows drops those."""
        n = len(self.frame)
        if not n:
            return np.tile(self._random_places(), 2)
        last = self.rng.integers(max(n - 2, 0), n, self.count)
        rows = np.where(self._random_mask(0.2)[:, 0], last, self.rng.integers(n, size=self.count))
        return self.frame.boxes[rows].astype(np.float64)

    def _points(self) -> Array:
        """Returns random points, and points that are in line with a box, on it, or just off it."""
        free, (low, high) = self._random_places(), np.hsplit(self._random_boxes(), 2)
        on_box = np.choose(self.rng.integers(3, size=free.shape), [low, high, low / 2 + high / 2])
        corner = np.where(self.rng.random(free.shape) < 0.6, low, high)
        in_line = np.where(self.rng.random(free.shape) < 0.5, free, on_box)
        just_off = on_box + (free / 2 - on_box / 2) * self._small_offsets()
        return _finite(
            self._choose_rows(free, free, free, in_line, in_line, on_box, corner, just_off)
        )

    def _probes(self) -> tuple[Array]:
        """Returns points, segments, small and large boxes, and copies of the frame's boxes."""
        first, (low, high) = self._points(), np.hsplit(self._random_boxes(), 2)
        small = first + _finite(high - low) * self.rng.choice([-1, 0, 1], first.shape)
        second = self._choose_rows(self._points(), self._points(), small, small, first)
        probes = np.hstack([np.minimum(first, second), np.maximum(first, second)])
        everything = np.concatenate([self.places.min(axis=0), self.places.max(axis=0)])
        probes = np.where(self._random_mask(0.08), np.hstack([low, high]), probes)
        return (self._to_frame_dtype(np.where(self._random_mask(0.04), everything, probes)),)

    def _rays(self) -> tuple[Array, Array]:
        """Each ray is aimed at a point, and ends there, passes through it, or stops just short."""
        start, target = self._points(), self._points()
        direction = target - start
        along_axes = np.where(self.rng.random(direction.shape) < 0.5, 0, direction)
        diagonal = np.where(direction < 0, -1, 1) * np.abs(direction).min(axis=1, keepdims=True)
        nearly_along = np.where(along_axes == 0, direction * self._small_offsets(), direction)
        start = self._choose_rows(
            start, start, target - along_axes, target - diagonal, target - nearly_along
        )
        direction = target - start
        end = self._choose_rows(
            target,
            target,
            target,
            target + direction,
            target + direction,
            target + direction * self._small_offsets(),
        )
        end = np.where(self._random_mask(0.03), start, end)
        reverse = self._random_mask(0.2)
        start, end = np.where(reverse, end, start), np.where(reverse, start, end)
        return self._to_frame_dtype(start), self._to_frame_dtype(end)

    def _points_and_k(self) -> tuple[Array, Array]:
        n = min(len(self.frame), 100)
        k = self.rng.choice([1, 1, 1, 1, 2, 2, 3, 5, 9, max(n - 1, 1), max(n, 1), n + 2])
        return self._to_frame_dtype(self._points()), np.full(self.count, k)

    def _circles(self) -> tuple[Array, Array]:
        """Each circle's edge touches a box, lies just short of or past one, or is random."""
        centres = self._to_frame_dtype(self._points())
        exact = geometry.distances(centres, self._random_boxes())[:, None]
        free = _finite(np.abs(self._random_places() - centres)[:, :1])
        slightly_off = exact * (1 + self._small_offsets())
        radii = self._choose_rows(exact, np.round(exact), slightly_off, free, free / 4, 0 * free)
        return centres, clamped(radii, None, centres.dtype)[:, 0]
