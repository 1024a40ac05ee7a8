"""The pairs of circles or spheres in each step of a simulation, with offsets and distances."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core import Frame, Strategy
from ..core.errors import InputError
from ..core.frame import Array, as_layers, periods_of, round_outward
from ..core.questions import as_centres, as_radii
from ..strategies import create
from ..strategies.derived.wrapping import with_wrapping
from ..strategies.native import Native
from .native import offsets_and_distances


class CircleStep:
    """One step's result. `pairs` is a (k, 2) array of rows i < j, in no order.

    The offsets and distances are computed when they are first read.
    """

    def __init__(self, pairs: Array, centres: Array, periods: Array) -> None:
        self.pairs = pairs
        self._centres = centres.copy()  # A simulation may change its array in place.
        self._periods = periods

    @cached_property
    def _between(self) -> tuple[Array, Array]:
        return offsets_and_distances(self._centres, self.pairs, self._periods)

    @property
    def offsets(self) -> Array:
        """For each pair, the vector from the centre of i to that of j, the shortest way round."""
        return self._between[0]

    @property
    def distances(self) -> Array:
        """For each pair, the length of its offset."""
        return self._between[1]

    def __repr__(self) -> str:
        return f"<CircleStep of {len(self.pairs)} pairs>"


def _check_cutoff(radii: Array, periods: Array) -> None:
    shortest = periods[periods > 0].min()
    if 4 * radii.max() <= shortest:
        return
    cutoff = np.sort(radii)[-2:].sum() if len(radii) > 1 else 2 * radii[0]
    if 2 * cutoff > shortest:
        raise InputError(
            f"the cutoff, {cutoff:g}, is over half of the world's length, {shortest:g}. A circle "
            "then touches several copies of a neighbour, and only the nearest can be given. Use a "
            "larger world or smaller radii, or give nearest_copy=True if that one will do."
        )


class Circles:
    """Finds the pairs of circles or spheres, step after step.

    Keep one instance for a whole run, since `auto` makes use of how little changes between steps.
    """

    def __init__(self, strategy: str | Strategy = "auto") -> None:
        self._index = create(strategy) if isinstance(strategy, str) else with_wrapping(strategy)

    def step(
        self,
        centres: ArrayLike,
        radii: ArrayLike,
        world: ArrayLike | None = None,
        wrap: bool | Sequence[bool] = False,
        layers: ArrayLike | None = None,
        collides: ArrayLike | None = None,
        *,
        nearest_copy: bool = False,
    ) -> CircleStep:
        """Two circles are a pair if their centres are at most the sum of their radii apart.

        `centres` is (n, 2) or (n, 3), and `radii` is one number or one for each. The other
        arguments are those of a `Frame`. In a world that wraps, a cutoff of over half its length
        reaches several copies of a neighbour. That is an error, unless `nearest_copy` is true.
        """
        centres = as_centres(centres)
        radii = as_radii(radii, len(centres), "radii")
        if len(centres) == 0:
            return CircleStep(np.empty((0, 2), np.int32), centres, np.zeros(centres.shape[1]))
        if layers is not None:
            layers = as_layers(layers, len(centres))
        # A frame of one box validates the other arguments, without making a box for each circle.
        max_layer = None if layers is None else [layers.max()]
        rules = Frame(np.zeros((1, 2 * centres.shape[1])), None, max_layer, collides, world, wrap)
        periods = periods_of(rules)
        if not nearest_copy and any(rules.wrap):
            _check_cutoff(radii, periods)
        if isinstance(self._index, Native):
            self._index.update_circles(centres, radii, layers, rules)
            return CircleStep(self._index.circle_pairs(), centres, periods)
        pairs = self._candidate_pairs(centres, radii, layers, rules)
        touch = offsets_and_distances(centres, pairs, periods)[1] <= radii[pairs].sum(axis=1)
        return CircleStep(pairs[touch], centres, periods)

    def _candidate_pairs(
        self, centres: Array, radii: Array, layers: Array | None, rules: Frame
    ) -> Array:
        """Candidate pairs: the strategy's pairs of circles, or else of the boxes around them."""
        capabilities = self._index.capabilities
        boxes = np.hstack([centres - radii[:, None], centres + radii[:, None]])
        if "float64" not in capabilities.dtypes:
            boxes = round_outward(boxes, "float32")
        if obstacle := capabilities.obstacle(rules.dims, boxes.dtype.name):
            raise InputError(f"the strategy cannot take these circles: {obstacle}. Use another.")
        self._index.update(Frame(boxes, None, layers, rules.collides, rules.world, rules.wrap))
        if capabilities.circles:
            return np.asarray(self._index.circle_pairs(), np.int32)
        return np.asarray(self._index.pairs(), np.int32)
