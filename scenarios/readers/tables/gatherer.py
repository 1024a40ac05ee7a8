"""Turning a table's rows into arrays, a chunk at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from ....core.limits import MAX_OBJECTS, check_frames, check_objects, check_rows
from ..rows import Rows
from .cells import BadCell, Names, decimal_mark, frame_numbers, to_numbers, to_whole_numbers
from .columns import FRAME_STAND_INS, Reading, role_of

CHUNK = 5000  # rows of text that are converted at a time


class Gatherer:
    def __init__(
        self,
        reading: Reading,
        headings: Sequence[str],
        path: Path,
        separator: str,
        unit: str = "line",
    ) -> None:
        self._reading, self._headings, self._path = reading, headings, path
        self._separator, self._unit = separator, unit
        self._names = {"id": Names(), "layer": Names(blank="default")} | {
            role: Names() for role in FRAME_STAND_INS
        }
        # These grow in place, where joining a list of chunks would need the memory twice.
        self._boxes, self._frames, self._places = bytearray(), bytearray(), bytearray()
        self._empty_frames: set[int] = set()
        self._world: Array | None = None
        self._mark: str | None = "."
        self._mark_seen = False  # Whole numbers do not show which decimal mark the table uses.
        self._total, self._next_count = 0, MAX_OBJECTS

    def add(self, places: list[int], rows: list[list[str]]) -> None:
        reading = self._reading
        columns = list(zip(*rows, strict=True))
        if not self._mark_seen and any(_has_mark(columns[at]) for at in reading.numbers):
            sample = (row[at] for row in rows for at in reading.numbers)
            self._mark, self._mark_seen = decimal_mark(sample, self._separator), True
        if "frame" in reading.labels and "" in columns[reading.numbers[0]]:
            places, rows = self._without_empty_frames(places, rows)
            columns = list(zip(*rows, strict=True))
        if not rows:
            return
        at, values = 0, np.empty((len(rows), len(reading.numbers)))
        try:
            for index, at in enumerate(reading.numbers):
                values[:, index] = to_numbers(columns[at], self._mark)
            for role, at in reading.labels.items():
                if role == "frame":
                    self._frames += to_whole_numbers(columns[at], self._mark).tobytes()
                else:
                    self._names[role].add(columns[at])
            if reading.world and not self._total:
                self._world = np.empty(len(reading.world))
                for index, at in enumerate(reading.world):
                    self._world[index] = to_numbers(columns[at][:1], self._mark)[0]
        except BadCell as error:
            raise self._blame(places[error.index], at, error) from None
        self._keep(np.array(places, np.int32), values)

    @property
    def known_mark(self) -> str | None:
        """The decimal mark, once some cell has proved it."""
        return self._mark if self._mark_seen else None

    def add_parsed(self, places: Array, columns: Mapping[int, Array]) -> bool:
        """Columns that a library has parsed. False, with nothing kept, unless all are plain."""
        reading = self._reading
        kinds = dict.fromkeys([*reading.numbers, *reading.world], "if")
        kinds |= {
            at: {"frame": "i", "time": "ifO"}.get(role, "iO") for role, at in reading.labels.items()
        }
        if any(columns[at].dtype.kind not in allowed for at, allowed in kinds.items()):
            return False
        for role, at in reading.labels.items():
            try:
                if role == "frame":
                    self._frames += columns[at].astype(np.int64).tobytes()
                elif columns[at].dtype.kind == "f" and self._mark == ",":
                    self._names[role].add([repr(v).replace(".", ",") for v in columns[at].tolist()])
                else:
                    self._names[role].add_values(columns[at])
            except BadCell as error:
                raise self._blame(places[error.index], at, error) from None
        if reading.world and not self._total:
            self._world = np.array([columns[at][0] for at in reading.world], float)
        self._keep(places, np.stack([columns[at] for at in reading.numbers], axis=1, dtype=float))
        return True

    def _keep(self, places: Array, values: Array) -> None:
        self._total += len(places)
        check_rows(self._total, str(self._path))
        if self._total > self._next_count:
            self._count_frames()
        if negative := self._reading.first_negative(values):
            row, at = negative
            cause = f"the {role_of(self._headings[at])} is negative. Give 0 or more."
            raise self._blame(places[row], at, BadCell(row, cause))
        self._boxes += self._reading.boxes(values).tobytes()
        self._places += places.astype(np.int32).tobytes()

    def _count_frames(self) -> None:
        """A long table is held to the limits while it is read, and not only at its end."""
        self._next_count = self._total + MAX_OBJECTS
        frames = np.frombuffer(self._frames, np.int64)
        for role in set(FRAME_STAND_INS) & set(self._reading.labels):
            frames = self._names[role].finish()[0]
        starts = np.flatnonzero(frames[1:] != frames[:-1]) + 1
        check_frames(len(np.unique(frames[starts])), str(self._path))
        check_objects(int(np.diff(starts, prepend=0, append=self._total).max()), str(self._path))

    def _blame(self, place: int, at: int, error: BadCell) -> InputError:
        column = quote(self._headings[at].strip())
        return InputError(f"{self._path}, {self._unit} {place}, column {column}: {error}")

    def _without_empty_frames(
        self, places: list[int], rows: list[list[str]]
    ) -> tuple[list[int], list[list[str]]]:
        """A row with a frame number, and no box or id, stands for an empty frame."""
        labels, kept = self._reading.labels, []
        others = [*self._reading.numbers, *(at for role, at in labels.items() if role != "frame")]
        for place, row in zip(places, rows, strict=True):
            if any(row[at] for at in others):
                kept.append((place, row))
                continue
            try:
                self._empty_frames.update(
                    to_whole_numbers([row[labels["frame"]]], self._mark).tolist()
                )
            except BadCell as error:
                raise self._blame(place, labels["frame"], error) from None
        check_frames(len(self._empty_frames), str(self._path))
        return [place for place, _ in kept], [row for _, row in kept]

    def finish(self) -> Rows:
        reading = self._reading
        boxes = np.frombuffer(self._boxes, np.float64).reshape(-1, 2 * reading.dims)
        note, top, bottom = reading.summary, boxes[:, 1], boxes[:, reading.dims + 1]
        rises = reading.y_may_rise and (top >= bottom).all() and (top > bottom).any()
        if rises:
            boxes[:, [1, reading.dims + 1]] = boxes[:, [reading.dims + 1, 1]]
            note += "; y points up"
        named = {
            n: names.finish()
            for n, names in self._names.items()
            if n in reading.labels and self._total
        }
        frames = np.frombuffer(self._frames, np.int64) if "frame" in reading.labels else None
        places = np.frombuffer(self._places, np.int32)
        for role in set(FRAME_STAND_INS) & set(named):
            try:
                frames = frame_numbers(*named[role], role == "time", self._mark)
            except BadCell as error:
                raise self._blame(places[error.index], reading.labels[role], error) from None
        return Rows(
            boxes=boxes,
            places=places,
            frames=frames,
            ids=named.get("id"),
            layers=named.get("layer"),
            unit=self._unit,
            empty_frames=tuple(self._empty_frames),
            world=self._world,
            y_down=False if rises else reading.y_down,
            notes=(f"{note}.",),
        )


def _has_mark(cells: Sequence[str]) -> bool:
    together = "".join(cells)
    return "." in together or "," in together
