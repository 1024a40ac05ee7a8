"""The base class that turns the answers of foreign code into exact, checked arrays.

Filtering candidates and layers is work that the strategy's user would have to do, so it is timed.
Converting an answer into an array serves only cbench, so it is not.
"""

import time
import warnings
from abc import abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ...core import Capabilities, Frame, InputError
from ...core.errors import BadAnswer, StrategyWarning, quote
from ...core.frame import Array, layers_matter, with_parts
from ...core.notices import Notice
from ...core.questions import CALLS, not_updated
from ..derived.circles import keep_circles
from ..derived.folding import fold, without_repeats, wrapped_world
from ..derived.wrapped_queries import WrappedQueries
from ..kernel.closest import Closest
from ..kernel.probing import offer_hits

_HOW_TO_RETURN_PAIRS = "Return pairs of row numbers, such as [(0, 3), (2, 5)]."
_FILTER_NOTE = "cbench filters its candidates, inside the timed region"


class _Untimed:
    """A stopwatch. Part of entering and leaving it is timed, and `contextmanager` is too slow."""

    total_ns = _depth = _start = 0

    def __enter__(self) -> None:
        if self._depth == 0:
            self._start = time.perf_counter_ns()
        self._depth += 1

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.total_ns += time.perf_counter_ns() - self._start


class Adapter(WrappedQueries):
    """Subclasses call the foreign code in `foreign_update`, `foreign_pairs` and `foreign_query`."""

    repeats_pairs = True  # whether its candidates may hold a pair twice
    offers_candidates = False  # whether `foreign_call` gives (question, row) for cbench to measure
    # Whether a library's answer for circles is off only by the rounding of their one radius. Its
    # user would not filter that, so cbench does it outside the timed region.
    has_one_cutoff = False

    def __init__(self, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.derived = tuple(call for call in CALLS if not getattr(capabilities, call))
        self._shape = (-1, 0)
        # the foreign code's calls that have cbench's names, but are not used
        self.unused: tuple[str, ...] = ()
        self._boxes: Array = np.empty((0, 0))
        self._filter: tuple[Array, Array] | None = None  # layers, and which collide
        self._notes: dict[str, None] = {}
        self._was_thickened = False  # whether a flat box of this frame was given a size

    def derive_pairs(self) -> None:
        """Record that the foreign code has no pairs(), so they come from its query(), if any."""
        self.derived = (*self.derived, "pairs")
        self.capabilities = replace(self.capabilities, pairs=self.capabilities.query)

    @abstractmethod
    def foreign_update(self, frame: Frame) -> None: ...

    @abstractmethod
    def foreign_pairs(self) -> Any:
        """Find the pairs. This is not called if "pairs" is in `derived`."""

    def foreign_circle_pairs(self) -> Any:
        raise NotImplementedError("this strategy has no circle_pairs()")

    def foreign_query(self, probes: Array, layers: Array | None) -> Any:
        raise NotImplementedError("this strategy has no query()")

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        """Run raycast(), nearest() or within(), or return NotImplemented.

        `second` is the rays' ends, k, or the radii. Only the calls in `capabilities` are made.
        """
        return NotImplemented

    @cached_property
    def _untimed(self) -> _Untimed:
        return _Untimed()

    @property
    def untimed_ns(self) -> int:
        return self._untimed.total_ns

    @untimed_ns.setter
    def untimed_ns(self, total: int) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        self._untimed.total_ns = total

    def untimed(self) -> _Untimed:
        """A context manager that adds the time spent inside it to `untimed_ns`."""
        return self._untimed

    def update(self, frame: Frame) -> None:
        with self.untimed():
            dtype = f"float{8 * frame.boxes.itemsize}"
            if obstacle := self.capabilities.obstacle(frame.dims, dtype):
                raise InputError(f"this strategy cannot take the frame: {obstacle}.")
            if self.capabilities.points and np.not_equal(*np.hsplit(frame.boxes, 2)).any():
                raise InputError(
                    "this strategy holds only points. Give it boxes whose min is their max."
                )
            self._shape = len(frame), frame.dims
            self._filter = None
            if layers_matter(frame):
                self._filter = frame.layers.copy(), frame.collides.copy()
            self._boxes = frame.boxes.copy()
            world = wrapped_world(frame) if self.capabilities.wrap else None
            self.folded = None if world is None else fold(self._boxes, world)
            self.reset_derived(frame.dims, len(frame.collides) if self._filter else 0)
            self._was_thickened = False
            if self.capabilities.positive:
                frame = with_parts(frame, boxes=self.foreign_copy(frame.boxes))
        self.foreign_update(frame)

    def foreign_copy(self, boxes: Array) -> Array:
        """Copy boxes for the foreign code. If it declares `positive`, flat ones get a tiny size."""
        boxes = boxes.copy()
        if self.capabilities.positive:
            low, high = np.hsplit(boxes, 2)
            if (is_flat := low == high).any():
                min_size = np.maximum(np.spacing(np.abs(high)), np.finfo(boxes.dtype).eps)
                high += is_flat * min_size
                self._was_thickened = True
        return boxes

    def pairs(self) -> Array:
        if self._shape[0] < 0:
            raise not_updated()
        if not self.capabilities.pairs:
            raise InputError(
                "this strategy cannot find pairs of boxes. Give it pairs() or query(), or for "
                "functions, find_pairs(boxes)."
            )
        layers = self._filter[0] if self._filter else None
        if "pairs" in self.derived:
            found = self._pairs_by_query(layers if self.capabilities.layers else None)
        else:
            found = self._to_rows(self.foreign_pairs(), None)
        return self._filter_exact(found, self._boxes, layers)

    def circle_pairs(self) -> Array:
        if self._shape[0] < 0:
            raise not_updated()
        found = self._to_rows(self.foreign_circle_pairs(), None)
        if self.has_one_cutoff:
            with self.untimed():
                found = self._keep_touching(found)
        elif self.capabilities.candidates:
            self.note(_FILTER_NOTE)
            found = self._keep_touching(found)
        return self._filter_by_layer(found, self._filter[0] if self._filter else None)

    def _keep_touching(self, found: Array) -> Array:
        if self.repeats_pairs:
            found = without_repeats(found[found[:, 0] != found[:, 1]])
        periods = None if self.folded is None else self.folded.world.periods
        return keep_circles(found, self._boxes, periods)

    def _pairs_by_query(self, layers: Array | None) -> Array:
        """Query with each box. That finds each pair in both orders, so keep one."""
        with self.untimed():
            probes = self.foreign_copy(self._boxes)
        hits = self._to_rows(self.foreign_query(probes, layers), len(probes))
        with self.untimed():
            return hits.compress(hits[:, 0] < hits[:, 1], axis=0)

    @property
    def filters(self) -> bool:
        """Whether cbench has timed work to do on the answers of the latest frame."""
        return self.capabilities.candidates or bool(self._filter and not self.capabilities.layers)

    def note(self, text: str) -> None:
        """Add a note on how the strategy was run, which is shown beside its results."""
        self._notes[text] = None

    def boxes_by_row(self) -> Array:
        return self._boxes

    def hits(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            foreign_probes = self.foreign_copy(probes)
        found = self.foreign_query(foreign_probes, layers if self.capabilities.layers else None)
        return self._filter_exact(self._to_rows(found, len(probes)), probes, layers)

    def _uses_foreign_call(self, call: str, layers: Array | None) -> bool:
        """Whether to use the foreign code's own `call`.

        If it ignores layers, its closest box says nothing of the closest on the requested layers.
        """
        unfiltered = layers is None or not self._filter or self.capabilities.layers
        has_call = bool(getattr(self.capabilities, call))
        if has_call and not unfiltered and not self.offers_candidates and call not in self.derived:
            warnings.warn(
                f"its own {call}() is not called, since the questions are on layers, which it does "
                "not declare. Declare `layers`, or ask with --collide all.",
                StrategyWarning,
                stacklevel=2,
            )
        return has_call and unfiltered

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        call, k = "raycast" if closest.is_ray else "nearest", closest.keys.shape[1]
        with self.untimed():
            starts, ends = (half.copy() for half in np.hsplit(closest.lines, 2))
        foreign_layers = layers if self.capabilities.layers else None
        answer = NotImplemented
        if self._uses_foreign_call(call, layers):
            answer = self.foreign_call(call, starts, ends if closest.is_ray else k, foreign_layers)
        if answer is NotImplemented:
            self.derived = tuple({*self.derived, call})
            return super().find_closest(closest, layers)
        if self.offers_candidates:
            all_questions = np.arange(len(starts), dtype=np.int32)
            return offer_hits(
                self.layout(), closest, all_questions, self._to_rows(answer, len(starts))
            )
        with self.untimed():
            closest.rows[:], closest.keys[:] = _as_closest(answer, closest.keys.shape, call)

    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        if not self.capabilities.within or self.offers_candidates:
            return super().radius_hits(points, radii, layers)
        return self._foreign_within(points.copy(), radii.copy(), layers)

    def radius_candidates(self, lines: Array, radii: Array, layers: Array | None) -> Array:
        if not self.capabilities.within:
            return super().radius_candidates(lines, radii, layers)
        return self._foreign_within(lines[:, : self.dims].copy(), radii, layers)

    def _foreign_within(self, points: Array, radii: Array, layers: Array | None) -> Array:
        found = self.foreign_call(
            "within", points, radii, layers if self.capabilities.layers else None
        )
        return self._filter_by_layer(self._to_rows(found, len(points)), layers)

    def _to_rows(self, answer: Any, probe_count: int | None) -> Array:
        """Convert an answer to int32 rows. If `probe_count` is None, the lesser row is first."""
        is_plain = type(answer) in (np.ndarray, list, set)  # This is quicker than the next test.
        if not is_plain and isinstance(answer, Iterable) and not isinstance(answer, Collection):
            answer = list(answer)  # A generator does its work now, so this is timed.
        with self.untimed():
            found, n = _as_array(answer), self._shape[0]
            query_count = n if probe_count is None else probe_count
            if found.size and not 0 <= found.min() <= found.max() < min(n, query_count):
                outside = (found < 0) | (found >= (query_count, n))
                if outside.any():
                    pair = tuple(found[outside.any(axis=1)][0].tolist())
                    probes = "" if probe_count is None else f" and {probe_count:,} probes"
                    raise BadAnswer(
                        f"it returned {pair}, but there are only {n:,} boxes{probes}. "
                        f"{_HOW_TO_RETURN_PAIRS}"
                    )
            found = found.astype(np.int32, order="C")
            if probe_count is None:
                first, second = found.T
                found[:, 0], found[:, 1] = np.minimum(first, second), np.maximum(first, second)
            return found

    def _filter_exact(self, found: Array, queries: Array, layers: Array | None) -> Array:
        if self.capabilities.candidates:
            self.note(_FILTER_NOTE)
            found = self.overlapping(found, queries, self._boxes)
            found = without_repeats(found) if self.repeats_pairs else found.copy()
        elif self._was_thickened:
            with self.untimed():
                found = self.overlapping(found, queries, self._boxes).copy()
        return self._filter_by_layer(found, layers)

    def _filter_by_layer(self, found: Array, layers: Array | None) -> Array:
        if self._filter and layers is not None and not self.capabilities.layers:
            self.note("cbench filters its pairs by layer, inside the timed region")
            box_layers, collides = self._filter
            found = found[collides[layers[found[:, 0]], box_layers[found[:, 1]]]]
        return found

    def sample_fields(self) -> dict[str, Any]:
        return {"untimed_ns": self.untimed_ns}

    def notices(self) -> list[Notice]:
        notes = list(self._notes)
        if not self.capabilities.touching:
            notes.append("it treats touching boxes as apart")
        if self.capabilities.rounding:
            notes.append("contacts within rounding error may be reported or missed")
        return [Notice("note", text) for text in notes]


def _as_array(answer: Any) -> Array:
    try:
        if hasattr(answer, "__array__"):
            found = np.asarray(answer)
        elif set(map(len, answer)) <= {2}:
            found = np.array(list(chain.from_iterable(answer))).reshape(len(answer), 2)
        else:
            found = np.array(answer)
    except (TypeError, ValueError):
        raise BadAnswer(f"it returned {quote(answer)}. {_HOW_TO_RETURN_PAIRS}") from None
    if found.size == 0:
        return np.empty((0, 2), np.int32)
    if found.ndim != 2 or found.shape[1] != 2:
        remedy = "Transpose it." if found.ndim == 2 and len(found) == 2 else _HOW_TO_RETURN_PAIRS
        raise BadAnswer(f"it returned the shape {found.shape}, and not (k, 2). {remedy}")
    is_integral = found.dtype.kind in "iu" or (
        found.dtype.kind == "f" and (found == found // 1).all()
    )
    if not is_integral:
        raise BadAnswer(
            f"it returned {quote(tuple(found[0].tolist()))} as a pair. {_HOW_TO_RETURN_PAIRS}"
        )
    return found


def _as_closest(answer: Any, shape: tuple[int, ...], call: str) -> tuple[Array, Array]:
    try:
        rows, keys = (np.asarray(part, np.float64).reshape(shape) for part in answer)
        if (np.abs(rows) < 2**31).all() and (rows == rows // 1).all():
            return rows, keys
    except (TypeError, ValueError):
        pass
    expected = (
        f"rows and t, {shape[0]} of each"
        if call == "raycast"
        else f"rows and distances, of shape {shape}"
    )
    raise BadAnswer(f"its {call}() returned {quote(answer)}. Return {expected}.")
