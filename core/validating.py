"""The one place where the arguments of a strategy's questions are checked."""

from abc import abstractmethod

from numpy.typing import ArrayLike

from .frame import Array, as_boxes
from .questions import (
    as_ends,
    as_moves,
    as_points,
    as_radii,
    check_k,
    first_hits,
    not_updated,
    probe_layers,
)
from .strategy import Strategy


class ValidatingStrategy(Strategy):
    """Checks and converts the arguments of each question, and passes them to an abstract method."""

    @abstractmethod
    def dims_and_layer_count(self) -> tuple[int, int]:
        """Return the latest frame's dimensions (0 before any update) and its number of layers."""

    @abstractmethod
    def hits(self, probes: Array, layers: Array | None) -> Array:
        """Answer `query`, with validated arguments."""

    @abstractmethod
    def ray_hits(self, starts: Array, ends: Array, layers: Array | None) -> tuple[Array, Array]:
        """Answer `raycast`, with validated arguments."""

    @abstractmethod
    def cast_hits(
        self, movers: Array, ways: Array, layers: Array | None
    ) -> tuple[Array, Array, Array]:
        """Return every hit. The arguments are the starts and ends of rays, or boxes and moves."""

    @abstractmethod
    def nearest_hits(self, points: Array, k: int, layers: Array | None) -> tuple[Array, Array]:
        """Answer `nearest`, with validated arguments."""

    @abstractmethod
    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        """Answer `within`, with validated arguments."""

    @property
    def dims(self) -> int:
        dims = self.dims_and_layer_count()[0]
        if not dims:
            raise not_updated()
        return dims

    def _checked_layers(self, layers: ArrayLike | None, questions: Array) -> Array | None:
        if layers is None:
            return None
        return probe_layers(layers, len(questions), self.dims_and_layer_count()[1])

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        boxes = as_boxes(probes, "probes", self.dims)
        return self.hits(boxes, self._checked_layers(layers, boxes))

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        starts = as_points(starts, "starts", self.dims)
        return self.ray_hits(starts, as_ends(ends, starts), self._checked_layers(layers, starts))

    def raycast_all(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        starts = as_points(starts, "starts", self.dims)
        return self.cast_hits(starts, as_ends(ends, starts), self._checked_layers(layers, starts))

    def boxcast(
        self, boxes: ArrayLike, moves: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        boxes = as_boxes(boxes, "boxes", self.dims)
        found = self.cast_hits(boxes, as_moves(moves, boxes), self._checked_layers(layers, boxes))
        return first_hits(len(boxes), *found)

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        points = as_points(points, "points", self.dims)
        check_k(k, len(points))
        return self.nearest_hits(points, k, self._checked_layers(layers, points))

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        points = as_points(points, "points", self.dims)
        radii = as_radii(radius, len(points))
        return self.radius_hits(points, radii, self._checked_layers(layers, points))
