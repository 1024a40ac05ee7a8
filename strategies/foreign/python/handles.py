"""A Python index with handles as a strategy: it has insert(), remove(), and query() or pairs()."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import index as as_integer
from typing import Any

import numpy as np

from ....core import Capabilities, Frame, InputError
from ....core.errors import BadAnswer, quote
from ....core.frame import Array
from ....core.questions import CALLS
from ..changes import CHANGES_NOTE, ChangeTracker, frame_for_index, seams_of, without_objects
from .classes import ClassStrategy
from .definition import Definition, FixedArguments
from .signatures import accepts

Call = tuple[Callable[..., Any], tuple[Any, ...]]
# Each method's arguments, and the one that it takes after those if the index declares `layers`.
_METHODS = {
    "insert": (["id", "box"], "layer"),
    "remove": (["id", "box"], "layer"),
    "move": (["id", "old", "new"], "layer"),
    "query": (["box"], "layers"),
    "pairs": ([], "collides"),
    "circle_pairs": ([], "collides"),
}


def _has(owner: Any, name: str) -> bool:
    return callable(getattr(owner, name, None))


def has_handles(index_class: Any) -> bool:
    answers = any(_has(index_class, name) for name in ("query", "pairs", "circle_pairs"))
    return (
        isinstance(index_class, type)
        and _has(index_class, "insert")
        and _has(index_class, "remove")
        and answers
    )


def _check_methods(index_class: type, capabilities: Capabilities, where: str) -> None:
    if capabilities.wrap and not (
        _has(index_class, "set_world") and accepts(index_class.set_world, "self", "box", "wrap")
    ):
        raise InputError(
            f"{where}: it declares `wrap`, so it must be told which sides join. "
            f"Give {index_class.__name__} a method set_world(self, box, wrap)."
        )
    for name, (arguments, layer_argument) in _METHODS.items():
        if name == "circle_pairs" and not capabilities.circles:
            continue  # An undeclared circle_pairs() may be meant for something else.
        expected = (
            ["self", *arguments, layer_argument] if capabilities.layers else ["self", *arguments]
        )
        if _has(index_class, name) and not accepts(getattr(index_class, name), *expected):
            raise InputError(
                f"{where}: cbench calls {index_class.__name__}.{name}({', '.join(expected)}). "
                "Give it those arguments, or wrap your index in a class that has them."
            )


class HandleStrategy(ClassStrategy):
    @staticmethod
    def check(definition: Definition) -> FixedArguments:
        _check_methods(definition.target, definition.capabilities, definition.name)
        return FixedArguments()

    def attach(self, definition: Definition, settings: dict[str, Any]) -> Capabilities:
        declared = definition.capabilities
        implemented: Any = dict.fromkeys(CALLS, False)
        implemented["query"] = declared.query and _has(self.instance, "query")
        table = [None] if declared.layers else []
        implemented["circles"] = accepts(self.member("circle_pairs"), *table)
        return replace(declared, **implemented)

    def __init__(self, definition: Definition, settings: dict[str, Any]) -> None:
        super().__init__(definition, settings)
        self.note(CHANGES_NOTE)
        self._tracker = ChangeTracker(renumber=False)
        self._last_boxes: dict[int, tuple[float, ...]] = {}  # the box that each id was last given
        self._calls: list[Call] = []
        self._collides = np.empty((0, 0), bool)
        self._seams: tuple[object, ...] | None = None

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            frame = frame_for_index(frame, self.capabilities.layers)
            self._calls = self._calls_for_world(frame) + self._calls_for(frame)
        for method, arguments in self._calls:
            method(*arguments)

    def _calls_for_world(self, frame: Frame) -> list[Call]:
        """The calls that empty the index and set its world, at first and when seams change."""
        is_unchanged, self._seams = seams_of(frame) == self._seams, seams_of(frame)
        if is_unchanged or not _has(self.instance, "set_world") or frame.world is None:
            return []
        box = tuple(frame.world.tolist())
        arguments = (box, frame.wrap) if self.capabilities.wrap else (box,)
        return [*self._calls_for(without_objects(frame)), (self.instance.set_world, arguments)]

    def _calls_for(self, frame: Frame) -> list[Call]:
        index, calls = self.instance, []
        self._collides = frame.collides.copy()
        changes, has_move = self._tracker.advance(frame), _has(index, "move")
        boxes = map(tuple, changes.boxes.tolist())
        objects = zip(changes.ids.tolist(), boxes, changes.layers.tolist(), strict=True)
        for position, (id_, box, layer) in enumerate(objects):
            layer_argument = (layer,) if self.capabilities.layers else ()
            if position < changes.gone:
                calls.append((index.remove, (id_, self._last_boxes.pop(id_), *layer_argument)))
                continue
            if position >= changes.gone + changes.moved:
                calls.append((index.insert, (id_, box, *layer_argument)))
            elif has_move:
                calls.append((index.move, (id_, self._last_boxes[id_], box, *layer_argument)))
            else:
                calls.append((index.remove, (id_, self._last_boxes[id_], *layer_argument)))
                calls.append((index.insert, (id_, box, *layer_argument)))
            self._last_boxes[id_] = box
        return calls

    def foreign_pairs(self) -> Array:
        return self._pairs_from("pairs")

    def foreign_circle_pairs(self) -> Array:
        return self._pairs_from("circle_pairs")

    def _pairs_from(self, method: str) -> Array:
        with self.untimed():
            arguments = [self._collides.tolist()] if self.capabilities.layers else []
        answer = getattr(self.instance, method)(*arguments)
        if isinstance(answer, Iterable) and iter(answer) is answer:
            answer = list(answer)  # A generator does its work now, so this is timed.
        with self.untimed():
            try:
                ids = [each for a, b in answer for each in (a, b)]
            except (TypeError, ValueError):
                raise BadAnswer(
                    f"its {method}() returned {quote(answer)}. Return pairs of ids."
                ) from None
            return self._rows_of(ids, method).reshape(-1, 2)

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            questions = self._questions(probes, layers)
        query, ids, ends = self.instance.query, [], []
        for arguments in questions:
            if (answer := query(*arguments)) is None:
                raise BadAnswer("its query() returned None. Return ids, or an empty list.")
            ids.extend(answer)
            ends.append(len(ids))
        with self.untimed():
            queries = np.repeat(np.arange(len(ends)), np.diff(np.array([0, *ends])))
            hits = np.column_stack([queries, self._rows_of(ids, "query")])
            del questions, ids  # Freeing these serves only cbench.
            return hits

    def _questions(self, probes: Array, layers: Array | None) -> list[tuple[Any, ...]]:
        boxes = list(map(tuple, probes.tolist()))
        if not self.capabilities.layers:
            return [(box,) for box in boxes]
        if layers is None or self._collides.all():
            return [(box, tuple(range(len(self._collides)))) for box in boxes]
        colliding_layers = [tuple(np.flatnonzero(row).tolist()) for row in self._collides]
        return [
            (box, colliding_layers[layer])
            for box, layer in zip(boxes, layers.tolist(), strict=True)
        ]

    def _rows_of(self, ids: list[Any], method: str) -> Array:
        try:
            numbers = np.fromiter(map(as_integer, ids), np.int64, len(ids))
        except (TypeError, OverflowError):
            raise BadAnswer(
                f"its {method}() gave {quote(ids[:3])}. Return the ids that insert() was given."
            ) from None
        return self._tracker.rows_of(numbers)
