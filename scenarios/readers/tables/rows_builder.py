"""Turning a table's rows into arrays, a chunk at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from ....core.limits import MAX_OBJECTS, check_frames, check_objects, check_rows
from ..rows import Rows
from .cells import BadCell, LabelColumn, detect_decimal_mark, frame_numbers, to_integers, to_numbers
from .columns import FRAME_FALLBACKS, ColumnMapping, role_of

CHUNK_ROWS = 5000  # This many rows of text are converted at a time.


class RowsBuilder:
    def __init__(
        self,
        mapping: ColumnMapping,
        headings: Sequence[str],
        path: Path,
        separator: str,
        unit: str = "line",
    ) -> None:
        self._mapping, self._headings, self._path = mapping, headings, path
        self._separator, self._unit = separator, unit
        self._label_columns = {"id": LabelColumn(), "layer": LabelColumn(blank="default")} | {
            role: LabelColumn() for role in FRAME_FALLBACKS
        }
        # These buffers grow in place. Joining a list of chunks would need twice the memory.
        self._boxes, self._frames, self._locations = bytearray(), bytearray(), bytearray()
        self._empty_frames: set[int] = set()
        self._world: Array | None = None
        self._mark: str | None = "."
        self._mark_seen = False  # Whole numbers do not show which decimal mark the table uses.
        self._row_count, self._next_limit_check = 0, MAX_OBJECTS

    def add(self, locations: list[int], rows: list[list[str]]) -> None:
        mapping = self._mapping
        columns = list(zip(*rows, strict=True))
        if not self._mark_seen and any(_has_mark(columns[index]) for index in mapping.box_columns):
            sample = (row[index] for row in rows for index in mapping.box_columns)
            self._mark, self._mark_seen = detect_decimal_mark(sample, self._separator), True
        if "frame" in mapping.labels and "" in columns[mapping.box_columns[0]]:
            locations, rows = self._without_empty_frames(locations, rows)
            columns = list(zip(*rows, strict=True))
        if not rows:
            return
        index, values = 0, np.empty((len(rows), len(mapping.box_columns)))
        try:
            for slot, index in enumerate(mapping.box_columns):
                values[:, slot] = to_numbers(columns[index], self._mark)
            for role, index in mapping.labels.items():
                if role == "frame":
                    self._frames += to_integers(columns[index], self._mark).tobytes()
                else:
                    self._label_columns[role].add(columns[index])
            if mapping.world_columns and not self._row_count:
                self._world = np.empty(len(mapping.world_columns))
                for slot, index in enumerate(mapping.world_columns):
                    self._world[slot] = to_numbers(columns[index][:1], self._mark)[0]
        except BadCell as error:
            raise self._cell_error(locations[error.index], index, error) from None
        self._append(np.array(locations, np.int32), values)

    @property
    def known_mark(self) -> str | None:
        """The decimal mark, once some cell has proved it."""
        return self._mark if self._mark_seen else None

    def add_parsed(self, locations: Array, columns: Mapping[int, Array]) -> bool:
        """Add columns that a library has parsed.

        Return False, and add nothing, if a column's dtype does not suit its role.
        """
        mapping = self._mapping
        dtype_kinds = dict.fromkeys([*mapping.box_columns, *mapping.world_columns], "if")
        dtype_kinds |= {
            index: {"frame": "i", "time": "ifO"}.get(role, "iO")
            for role, index in mapping.labels.items()
        }
        if any(columns[index].dtype.kind not in allowed for index, allowed in dtype_kinds.items()):
            return False
        for role, index in mapping.labels.items():
            try:
                if role == "frame":
                    self._frames += columns[index].astype(np.int64).tobytes()
                elif columns[index].dtype.kind == "f" and self._mark == ",":
                    self._label_columns[role].add(
                        [repr(v).replace(".", ",") for v in columns[index].tolist()]
                    )
                else:
                    self._label_columns[role].add_values(columns[index])
            except BadCell as error:
                raise self._cell_error(locations[error.index], index, error) from None
        if mapping.world_columns and not self._row_count:
            self._world = np.array([columns[index][0] for index in mapping.world_columns], float)
        self._append(
            locations,
            np.stack([columns[index] for index in mapping.box_columns], axis=1, dtype=float),
        )
        return True

    def _append(self, locations: Array, values: Array) -> None:
        self._row_count += len(locations)
        check_rows(self._row_count, str(self._path))
        if self._row_count > self._next_limit_check:
            self._check_limits()
        if negative := self._mapping.first_negative(values):
            row, index = negative
            cause = f"the {role_of(self._headings[index])} is negative. Give 0 or more."
            raise self._cell_error(locations[row], index, BadCell(row, cause))
        self._boxes += self._mapping.boxes(values).tobytes()
        self._locations += locations.astype(np.int32).tobytes()

    def _check_limits(self) -> None:
        """Check the limits on frames and objects periodically while a long table is read."""
        self._next_limit_check = self._row_count + MAX_OBJECTS
        frames = np.frombuffer(self._frames, np.int64)
        for role in set(FRAME_FALLBACKS) & set(self._mapping.labels):
            frames = self._label_columns[role].finish()[0]
        starts = np.flatnonzero(frames[1:] != frames[:-1]) + 1
        check_frames(len(np.unique(frames[starts])), str(self._path))
        check_objects(
            int(np.diff(starts, prepend=0, append=self._row_count).max()), str(self._path)
        )

    def _cell_error(self, location: int, index: int, error: BadCell) -> InputError:
        column = quote(self._headings[index].strip())
        return InputError(f"{self._path}, {self._unit} {location}, column {column}: {error}")

    def _without_empty_frames(
        self, locations: list[int], rows: list[list[str]]
    ) -> tuple[list[int], list[list[str]]]:
        """A row with a frame number, and no box or id, stands for an empty frame."""
        labels, kept = self._mapping.labels, []
        others = [
            *self._mapping.box_columns,
            *(index for role, index in labels.items() if role != "frame"),
        ]
        for location, row in zip(locations, rows, strict=True):
            if any(row[index] for index in others):
                kept.append((location, row))
                continue
            try:
                self._empty_frames.update(to_integers([row[labels["frame"]]], self._mark).tolist())
            except BadCell as error:
                raise self._cell_error(location, labels["frame"], error) from None
        check_frames(len(self._empty_frames), str(self._path))
        return [location for location, _ in kept], [row for _, row in kept]

    def finish(self) -> Rows:
        mapping = self._mapping
        boxes = np.frombuffer(self._boxes, np.float64).reshape(-1, 2 * mapping.dims)
        note, top, bottom = mapping.summary, boxes[:, 1], boxes[:, mapping.dims + 1]
        y_points_up = mapping.y_may_point_up and (top >= bottom).all() and (top > bottom).any()
        if y_points_up:
            boxes[:, [1, mapping.dims + 1]] = boxes[:, [mapping.dims + 1, 1]]
            note += "; y points up"
        labels = {
            role: column.finish()
            for role, column in self._label_columns.items()
            if role in mapping.labels and self._row_count
        }
        frames = np.frombuffer(self._frames, np.int64) if "frame" in mapping.labels else None
        locations = np.frombuffer(self._locations, np.int32)
        for role in set(FRAME_FALLBACKS) & set(labels):
            try:
                frames = frame_numbers(*labels[role], role == "time", self._mark)
            except BadCell as error:
                raise self._cell_error(
                    locations[error.index], mapping.labels[role], error
                ) from None
        return Rows(
            boxes=boxes,
            locations=locations,
            frames=frames,
            ids=labels.get("id"),
            layers=labels.get("layer"),
            unit=self._unit,
            empty_frames=tuple(self._empty_frames),
            world=self._world,
            y_down=False if y_points_up else mapping.y_down,
            notes=(f"{note}.",),
        )


def _has_mark(cells: Sequence[str]) -> bool:
    joined = "".join(cells)
    return "." in joined or "," in joined
