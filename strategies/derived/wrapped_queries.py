"""Rays and neighbours in a world that wraps, from a search that knows nothing of wrapping.

The search is among folded boxes. A question that reaches past a side of the world is asked again,
moved by a lap. Each such copy of a question is an *image*, and the best of their answers is kept.
"""

from collections.abc import Callable

import numpy as np

from ...core.limits import MAX_LAPS, too_many_laps
from ...core.native import Index
from ..kernel import probing
from ..kernel.box_test import keep_overlapping
from ..kernel.closest import Closest, distance, enclose, offer_candidate
from ..kernel.derived_queries import NO_LAYERS, NO_MASKS, DerivedQueries
from ..kernel.jit import Array, inline, kernel, unsigned32
from .folding import Folded, keep_overlapping_copies, lap_of, store_outward

# A search takes lines, whether they are rays, k and layers. It returns rows and keys, k or more of
# each.
Search = Callable[[Array, bool, int, Array | None], tuple[Array, Array]]
_BATCH_IMAGES = 1 << 16  # Batches grow until they have this many images, which bounds their memory.


class WrappedQueries(DerivedQueries):
    """A base for strategies whose `hits` wraps. `update()` must set `folded`, or clear it."""

    folded: Folded | None = None
    _folded_layout: tuple[Folded, probing.Layout] | None = None

    def layout(self) -> probing.Layout:
        if self.folded is None:
            return super().layout()
        if self._folded_layout is None or self._folded_layout[0] is not self.folded:
            self._folded_layout = self.folded, probing.layout_of(self.folded.boxes)
        return self._folded_layout[1]

    def overlapping(self, candidates: Array, queries: Array, boxes: Array) -> Array:
        """Filter candidates in place to those that overlap. `queries` are probes, or `boxes`."""
        is_self_join = queries is boxes
        if self.folded is None:
            return candidates[: keep_overlapping(candidates, queries, boxes, is_self_join)]
        return candidates[
            : keep_overlapping_copies(
                candidates, queries, boxes, self.folded.world.periods, is_self_join
            )
        ]

    def new_caster(self) -> Index:
        if self.folded is None:
            return super().new_caster()
        caster, (box, periods) = Index("strips"), self.folded.world
        caster.update(self.folded.given, world=box, wrap=tuple((periods > 0).tolist()))
        return caster

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        if self.folded is None:
            super().find_closest(closest, layers)
        elif closest.is_ray:
            _find_first_hits(self.folded, closest, layers, self.search_folded)
        else:
            _find_nearest(self.folded, closest, layers, self.search_folded)

    def search_folded(
        self, lines: Array, is_ray: bool, k: int, layers: Array | None
    ) -> tuple[Array, Array]:
        """The `Search` among the folded boxes, as if the world did not wrap."""
        keys, rows = np.full((len(lines), k), np.inf), np.full((len(lines), k), -1, np.int32)
        unfiltered = NO_LAYERS, NO_LAYERS, NO_MASKS, NO_MASKS
        closest = Closest(lines, is_ray, keys, rows, np.empty((1, lines.shape[1])), *unfiltered)
        super().find_closest(closest, layers)
        return rows, keys

    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        if self.folded is None:
            return super().radius_hits(points, radii, layers)
        lines = np.concatenate([points, points], axis=1)
        candidates = self.radius_candidates(lines, radii, layers)
        geometry = self.folded.given, self.folded.world.periods, np.empty(lines.shape[1])
        return candidates[: _keep_within(candidates, lines, radii, *geometry)]

    def radius_candidates(self, lines: Array, radii: Array, layers: Array | None) -> Array:
        if self.folded is None:
            return super().radius_candidates(lines, radii, layers)
        probes = np.empty(lines.shape, self.folded.given.dtype)
        _enclose_circles(lines, radii, np.empty((1, lines.shape[1])), probes)
        return self.hits(probes, layers)


def _find_first_hits(folded: Folded, rays: Closest, layers: Array | None, search: Search) -> None:
    """A long ray is cut into pieces of at most a lap, and those after its first hit are skipped.

    An image is always the whole ray, so that its times need no converting.
    """
    lines, laps = fold_lines(rays.lines, folded)
    if (longest_laps := laps.max(initial=0)) > MAX_LAPS:
        raise too_many_laps()
    pieces, done, batch_size = np.maximum(np.ceil(laps), 1), 0, 1
    while done < max(longest_laps, 1):
        images, owners = _collect_images(
            _list_ray_images, folded, lines, pieces, rays.keys, done, done + batch_size
        )
        if not len(images):
            return
        _offer_times(rays, owners, *search(images, True, 1, layers_of(owners, layers)))
        done += batch_size
        if len(images) < _BATCH_IMAGES:
            batch_size *= 2


def _find_nearest(folded: Folded, points: Closest, layers: Array | None, search: Search) -> None:
    """Search from each folded point first. That answer bounds how far its other images look."""
    lines, k = fold_lines(points.lines, folded)[0], points.keys.shape[1]
    geometry = folded.given, folded.world.periods, np.empty(lines.shape[1])
    all_points = np.arange(len(lines), dtype=np.int32)
    _offer_distances(points, all_points, search(lines, False, k, layers)[0], *geometry)
    images, owners = point_images(folded, lines, points.keys[:, -1].copy(), with_itself=False)
    if len(images):
        rows = search(images, False, k, layers_of(owners, layers))[0]
        _offer_distances(points, owners, rows, *geometry)


def layers_of(owners: Array, layers: Array | None) -> Array | None:
    return None if layers is None else layers[owners]


def fold_lines(lines: Array, folded: Folded) -> tuple[Array, Array]:
    """The lines, each moved so that it starts in the world; and how many laps each is long."""
    moved, laps = lines.copy(), np.zeros(len(lines))
    _fold_lines(moved, *folded.world, laps)
    return moved, laps


def point_images(
    folded: Folded, lines: Array, radii: Array, with_itself: bool
) -> tuple[Array, Array]:
    """The images of folded points whose circles reach a folded box, and the point of each."""
    return _collect_images(_list_point_images, folded, lines, radii, with_itself)


def _collect_images(
    list_images: Callable[..., int], folded: Folded, lines: Array, *arguments: object
) -> tuple[Array, Array]:
    """Run a kernel that lists images, and run it again with larger arrays if they did not fit."""
    (box, periods), capacity = folded.world, 2 * len(lines)
    bounds = box + np.concatenate([-folded.overhang, folded.overhang])
    area = np.empty((1, lines.shape[1]))
    while True:
        images, owners = np.empty((capacity, lines.shape[1])), np.empty(capacity, np.int32)
        count = list_images(lines, *arguments, (bounds, periods, area, images, owners))
        if count <= capacity:
            return images[:count], owners[:count]
        capacity = count


@kernel
def _fold_lines(lines: Array, world: Array, periods: Array, laps: Array) -> None:
    dims = len(periods)
    for row in range(len(lines)):
        for axis in range(dims):
            if periods[axis] == 0:
                continue
            low, high, start = world[axis], world[dims + axis], lines[row, axis]
            step = lines[row, dims + axis] - start
            laps[row] = max(laps[row], abs(step) / periods[axis])
            lap = lap_of(start, low, high)
            if lap != 0:
                lines[row, axis] = min(max(start - lap * periods[axis], low), high)
                lines[row, dims + axis] = lines[row, axis] + step


@inline
def _laps_to_reach(
    area: Array, bounds: Array, periods: Array, axis: int, max_laps: float
) -> tuple[int, int]:
    """The range of laps by which an area can be moved along an axis, to touch the bounds."""
    dims = len(periods)
    if axis >= dims or periods[axis] == 0:
        return 0, 1
    first = np.ceil((bounds[axis] - area[0, dims + axis]) / periods[axis])
    last = np.floor((bounds[dims + axis] - area[0, axis]) / periods[axis])
    return int(max(first, -max_laps)), int(min(last, max_laps)) + 1


@inline
def _add_images(
    lines: Array, row: int, max_laps: float, with_itself: bool, out: tuple[Array, ...], count: int
) -> int:
    """Add those images of a line for which its area touches the bounds. Returns the new count."""
    bounds, periods, area, images, owners = out
    dims = len(periods)
    x0, x1 = _laps_to_reach(area, bounds, periods, 0, max_laps)
    y0, y1 = _laps_to_reach(area, bounds, periods, 1, max_laps)
    z0, z1 = _laps_to_reach(area, bounds, periods, 2, max_laps)
    for z in range(z0, z1):
        for y in range(y0, y1):
            for x in range(x0, x1):
                if x == y == z == 0 and not with_itself:
                    continue
                if count < len(images):
                    owners[count] = row
                    for side in range(2 * dims):
                        shift = (x, y, z)[side % dims] * periods[side % dims]
                        images[count, side] = lines[row, side] + shift
                count += 1
    return count


@kernel
def _list_ray_images(
    lines: Array, pieces: Array, times: Array, first: int, stop: int, out: tuple[Array, ...]
) -> int:
    count = 0
    for row in range(len(lines)):
        for piece in range(first, min(stop, int(pieces[row]))):
            begins, ends = piece / pieces[row], (piece + 1) / pieces[row]
            if times[row, 0] > begins:
                enclose(True, lines[row], begins, ends, out[2], 0)
                count = _add_images(lines, row, 2.0 * MAX_LAPS, True, out, count)
    return count


@kernel
def _list_point_images(
    lines: Array, radii: Array, with_itself: bool, out: tuple[Array, ...]
) -> int:
    """The shortest way from a folded point to a folded box needs one lap at most."""
    count = 0
    for row in range(len(lines)):
        enclose(False, lines[row], 0.0, radii[row], out[2], 0)
        count = _add_images(lines, row, 1.0, with_itself, out, count)
    return count


@inline
def _shortest_distance(point: Array, box: Array, periods: Array, image: Array) -> float:
    """The distance from a box to the point's image nearest its centre. `image` is scratch."""
    dims = len(periods)
    for axis in range(dims):
        image[axis], period = point[axis], periods[axis]
        low, high = np.float64(box[axis]), np.float64(box[dims + axis])
        if period and high - low >= period:
            image[axis] = low
        elif period:
            moved = point[axis] + np.rint((0.5 * low + 0.5 * high - point[axis]) / period) * period
            # The clamps matter only for a point so far off that rounding loses its position.
            image[axis] = min(max(moved, low - 0.5 * period), high + 0.5 * period)
    return distance(image, box)


@kernel
def _offer_times(rays: Closest, owners: Array, rows: Array, times: Array) -> None:
    for image in range(len(owners)):
        if rows[image, 0] >= 0:
            offer_candidate(rays, owners[image], rows[image, 0], times[image, 0])


@kernel
def _offer_distances(
    points: Closest, owners: Array, rows: Array, boxes: Array, periods: Array, scratch: Array
) -> None:
    """Distances are recomputed, so a box that two images find has one key and is kept once."""
    for image in range(len(owners)):
        point = points.lines[owners[image]]
        for row in rows[image]:
            if row >= 0:
                shortest = _shortest_distance(point, boxes[row], periods, scratch)
                offer_candidate(points, owners[image], row, shortest)


@kernel
def _enclose_circles(lines: Array, radii: Array, area: Array, probes: Array) -> None:
    dims = lines.shape[1] // 2
    for row in range(len(lines)):
        enclose(False, lines[row], 0.0, radii[row], area, 0)
        for axis in range(dims):
            store_outward(probes, row, axis, area[0, axis], area[0, dims + axis])


@kernel
def _keep_within(
    candidates: Array, lines: Array, radii: Array, boxes: Array, periods: Array, scratch: Array
) -> int:
    kept = 0
    for index in range(len(candidates)):
        point, row = unsigned32(candidates[index, 0]), unsigned32(candidates[index, 1])
        candidates[kept, 0], candidates[kept, 1] = point, row
        kept += _shortest_distance(lines[point], boxes[row], periods, scratch) <= radii[point]
    return kept
