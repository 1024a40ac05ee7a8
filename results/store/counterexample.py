"""What `cbench check` found."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Any


@dataclass
class Counterexample:
    kind: str  # missed, extra, repeated, inexact, invalid, crash or hang, in the last frame
    frames: list[list[list[float]]]
    ids: list[list[int]]
    dims: int
    dtype: str
    # These are the rows of the pair at fault. With `questions`, the first is a question's index.
    rows: list[int] | None
    only_touching: bool
    traits: list[str]
    world: list[float] | None
    layers: list[list[int]] | None
    collide: list[list[int]] | None
    workload: str = "pairs"
    questions: dict[str, list] = field(default_factory=dict)  # those asked in the last frame
    outlines: list[list[list[float]]] = field(default_factory=list)  # the questions, as lines
    wrap: list[bool] | None = None  # for each axis, if any wraps
    csv: str | None = None
    png: str | None = None
    replay: str | None = None
    saved: str | None = None  # the file that `cbench check --replay` plays

    @property
    def sides(self) -> list[str]:
        return [axis + end for end in ("min", "max") for axis in "xyz"[: self.dims]]

    @property
    def wrapped_axes(self) -> list[str]:
        return list(compress("xyz", self.wrap or ()))

    @property
    def guilty_ids(self) -> set[int]:
        rows = self.rows or []
        if self.questions:
            rows = rows[1:]  # The first number is the question's index, not a row.
        return {self.ids[-1][row] for row in rows if 0 <= row < len(self.ids[-1])}

    @property
    def guilty_question(self) -> int:
        """The index of the question at fault, or of the last if none is named, as in a crash."""
        if self.rows and 0 <= self.rows[0] < len(self.outlines):
            return self.rows[0]
        return len(self.outlines) - 1

    def flags(self) -> list[str]:
        """The flags that a replay needs for the settings that the CSV file cannot hold."""
        flags = ["--dtype", self.dtype] if self.dtype != "float64" else []
        if self.wrap:
            flags += ["--wrap", ",".join(self.wrapped_axes)]
        if self.kind == "hang":
            flags += ["--timeout", "3"]
        return flags

    def records(self) -> list[list[Any]]:
        records = []
        for number, boxes in enumerate(self.frames):
            for row, box in enumerate(boxes):
                layer = [] if self.layers is None else [self.layers[number][row]]
                records.append([number, self.ids[number][row], *layer, *map(plain, box)])
            if not boxes:
                records.append([number, *[""] * (len(self.headings()) - 1)])
        return records

    def headings(self) -> list[str]:
        if self.layers is None:
            return ["frame", "id", *self.sides]
        return ["frame", "id", "layer", *self.sides]


def plain(value: float) -> float | int:
    return int(value) if value == int(value) and abs(value) < 1e15 else value


@dataclass
class Coverage:
    """How thoroughly one kind of question was tested, counting only right answers."""

    derived_from: str | None = None  # the strategy's call from which cbench derives the answer
    obstacle: str | None = None  # why the question cannot be asked at all
    asked: int = 0  # Pairs, swept pairs and events count once in a frame.
    most_at_once: int = 0
    most_objects: int = 0
    most_found: int = 0  # in one frame
    largest_k: int | None = None


@dataclass
class Verdict:
    strategy: str
    ok: bool = True
    message: str = ""
    details: str = ""  # a traceback, or the strategy's last output
    cases: int = 0
    frames: int = 0
    wrapped_frames: int = 0  # frames answered correctly in a world that wraps
    # The next three describe the largest frames and the longest run that were answered correctly.
    most_objects: int = 0
    most_pairs: int = 0
    longest_run: int = 0
    threshold: int | None = None  # the fewest objects that fail, if the fault needs many
    notes: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    questions: dict[str, Coverage] = field(default_factory=dict)  # by workload
    points: bool = False  # whether every box that was tested was a point
    # With these capabilities declared, the whole search found no fault.
    passes_if: dict[str, bool] = field(default_factory=dict)
