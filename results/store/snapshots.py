"""What strategies did with one frame, ready to be drawn."""

from dataclasses import dataclass

import numpy as np

from ...core import Frame
from ...core.frame import Array


def packed(rows: Array) -> Array:
    """Rising rows, in which a run is written as its first row and minus the count of the rest."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    followers = np.diff(starts, append=len(rows)) - 1
    numbers = np.column_stack([rows[starts], -followers]).astype(np.int32)
    return numbers[np.column_stack([np.ones(len(starts), bool), followers > 0])]


@dataclass
class Searches:
    """What was done for each row. An entry is None if the strategy does not say."""

    candidates: list[Array | None]  # These are `packed`.
    visited: list[list[int] | None]  # These are rows of `places`.
    places: Array  # These are nodes or cells, as boxes.
    true_pairs: Array  # These are the reference's.


@dataclass
class View:
    pairs: int
    tests: float | None
    wrong: bool
    colliding: Array  # this and the next two are rows
    stuck: Array | None
    candidates: Array | None
    cells: Array | None
    searches: Searches | None = None


@dataclass
class Snapshot:
    scenario: str
    number: int
    frame: Frame
    focus: int | None  # an id
    focus_name: str | None
    y_down: bool
    views: dict[str, View]  # by strategy
    found: str  # what a view's `pairs` counts
    outlines: list[Array]  # of the questions
    before: Array | None  # If paths are swept, this is where each row's box was a frame earlier.
    id_names: Array | None
    circles: bool = False  # If so, each box stands for its circle.

    @property
    def names(self) -> list[str]:
        ids = self.frame.ids
        return list(map(str, (ids if self.id_names is None else self.id_names[ids]).tolist()))

    @property
    def focus_row(self) -> int:
        return self.frame.ids.tolist().index(self.focus)
