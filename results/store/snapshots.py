"""What strategies did with one frame, ready to be drawn."""

from dataclasses import dataclass

from ...core import Frame
from ...core.frame import Array


@dataclass
class View:
    pairs: int
    tests: float | None
    wrong: bool
    colliding: Array  # this and the next two are rows
    stuck: Array | None
    candidates: Array | None
    cells: Array | None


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
