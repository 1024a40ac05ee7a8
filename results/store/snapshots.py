"""What strategies did with one frame, ready to be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core import Frame
from ...core.frame import Array


def packed(rows: Array) -> Array:
    """Run-length encode ascending rows.

    A run of consecutive rows becomes its first row, followed by the negated count of the others.
    For example, 3, 4, 5, 9 becomes 3, -2, 9.
    """
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    followers = np.diff(starts, append=len(rows)) - 1
    numbers = np.column_stack([rows[starts], -followers]).astype(np.int32)
    return numbers[np.column_stack([np.ones(len(starts), bool), followers > 0])]


@dataclass
class Searches:
    """The searches of one frame: one for each object, or one for each question.

    A list has an entry for each, which is None if the strategy does not report that. An array holds
    pairs of a search and a row. Where objects search, it holds each pair only once.
    """

    candidates: list[Array | None]  # rows, encoded by `packed`
    visited: list[list[int] | None]  # indexes into `places`
    tests: list[float | None]  # These are given only where the candidates are not.
    places: Array  # nodes or cells, as boxes
    hits: Array  # what the reference found
    filtered: Array  # what would be hits too, if all layers collided
    missed: Array
    extra: Array


@dataclass
class View:
    pairs: int
    tests: float | None
    wrong: bool
    colliding: Array  # This and the next two are arrays of rows.
    stuck: Array | None
    candidates: Array | None
    cells: Array | None
    at_fault: Array  # If it is wrong, these rows are those of its first fault.
    object_searches: Searches | None = None
    question_searches: Searches | None = None


@dataclass
class Snapshot:
    scenario: str
    number: int
    frame: Frame
    focus: int | None  # the id of the object in focus
    focus_name: str | None
    y_down: bool
    views: dict[str, View]  # by strategy
    found: str  # what a view's `pairs` counts
    outlines: list[Array]  # of the questions
    before: Array | None  # If paths are swept, this is where each row's box was a frame earlier.
    id_names: Array | None
    circles: bool = False  # whether each box is drawn as its circle
    layer_names: tuple[str, ...] = ()
    question_kinds: Sequence[str] = ()  # These name each outline's question, such as "ray".
    question_layers: Sequence[int] = ()  # This is -1 for a question that has no layer.
    marked: str = "in a pair"  # This says what a view's `colliding` rows are.

    @property
    def names(self) -> list[str]:
        ids = self.frame.ids
        return list(map(str, (ids if self.id_names is None else self.id_names[ids]).tolist()))

    @property
    def focus_row(self) -> int:
        return self.frame.ids.tolist().index(self.focus)
