"""How frames, questions and answers travel: as text, or as binary arrays."""

from itertools import islice

import numpy as np

from ...core import Frame
from ...core.errors import quote
from ...core.frame import Array
from .changes import Changes, box_around, frame_for_index
from .connection import ONLY_REPLIES, Connection

_ROWS_PER_WRITE = 50_000


class Text:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._layered = connection, connection.capabilities.layers
        self._filters_by_layer = False

    def send_frame(self, frame: Frame) -> None:
        self._send_objects("update", frame, frame, "")

    def send_changes(self, frame: Frame, changes: Changes) -> None:
        self._send_objects("change", frame, changes, f" {changes.gone} {changes.moved}")

    def _send_objects(
        self, command: str, frame: Frame, objects: Frame | Changes, suffix: str
    ) -> None:
        self._filters_by_layer = not frame.collides.all()
        shape = f"{len(objects.ids)} {frame.dims} {frame.boxes.dtype.name}"
        if self._layered:
            shape += f" {len(frame.collides)}"
        self._connection.send(f"{command} {shape}{suffix}\n")
        self._send_rows((box_around(frame.boxes) if frame.world is None else frame.world)[None])
        if self._layered:
            self._send_rows(frame.collides.astype(int))
            self._send_rows(objects.ids, objects.boxes, objects.layers)
        else:
            self._send_rows(objects.ids, objects.boxes)

    def send_questions(self, line: str, tables: list[Array], layers: Array | None) -> None:
        self._connection.send(f"{line}\n")
        if layers is None or not self._filters_by_layer:
            layers = np.full(len(tables[0]), -1)
        if self._layered:
            tables = [*tables, layers]
        self._send_rows(*tables)

    def _send_rows(self, *tables: Array) -> None:
        """Send tables side by side. A repr is the shortest text that parses to the same double."""
        for start in range(0, len(tables[0]), _ROWS_PER_WRITE):
            parts = (np.atleast_2d(table[start : start + _ROWS_PER_WRITE].T) for table in tables)
            columns = [column for part in parts for column in part.tolist()]
            line = " ".join(["%r"] * len(columns)) + "\n"
            self._connection.send("".join([line % row for row in zip(*columns, strict=True)]))

    def read_pairs(self, count: int) -> Array:
        found = np.empty((count, 2), np.int64)
        for start in range(0, count, _ROWS_PER_WRITE):
            batch_size = min(count - start, _ROWS_PER_WRITE)
            lines = list(islice(self._connection.output, batch_size))
            try:
                rows = np.array(b" ".join(lines).split(), np.int64)
                found[start : start + batch_size] = rows.reshape(batch_size, 2)
            except (ValueError, OverflowError):
                for line in lines:
                    words = line.split()
                    if len(words) != 2 or not all(w.isdigit() and len(w) < 19 for w in words):
                        reply = quote(line.decode(errors="replace").strip())
                        raise self._connection.fault(
                            f"said {reply} in place of a pair `I J`. {ONLY_REPLIES}"
                        ) from None
                raise self._connection.exit_fault(
                    f"after {start + len(lines):,} of {count:,} pairs"
                ) from None
        return found

    def read_closest(self, count: int) -> tuple[Array, Array]:
        """Read `count` lines of `ROW VALUE`, or of `-1` alone where there is no box."""
        found = np.empty((count, 2))
        for index in range(count):
            words = self._connection.read_line("ROW VALUE")
            try:
                found[index] = (
                    (-1, np.inf) if words[0] == "-1" else (int(words[0]), float(words[1]))
                )
            except (ValueError, IndexError, OverflowError):
                reply = quote(" ".join(words))
                raise self._connection.fault(
                    f"said {reply} in place of `ROW VALUE`. {ONLY_REPLIES}"
                ) from None
        return found[:, 0], found[:, 1]


class Binary:
    """A line of text, and then arrays of little-endian numbers."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._filters_by_layer = connection, False

    def send_frame(self, frame: Frame) -> None:
        frame = frame_for_index(frame, self._connection.capabilities.layers)
        self._send_objects("update", frame, frame, "")

    def send_changes(self, frame: Frame, changes: Changes) -> None:
        self._send_objects("change", frame, changes, f" {changes.gone} {changes.moved}")

    def _send_objects(
        self, command: str, frame: Frame, objects: Frame | Changes, suffix: str
    ) -> None:
        self._filters_by_layer = not frame.collides.all()
        shape = f"{len(objects.ids)} {frame.dims} {frame.boxes.dtype.name} {len(frame.collides)}"
        self._connection.send(
            f"{command} {shape}{suffix}\n",
            np.asarray(frame.world, "<f8"),
            frame.collides,
            np.asarray(objects.ids, "<i8"),
            np.asarray(objects.boxes, "<f8"),
            objects.layers,
        )

    def send_questions(self, line: str, tables: list[Array], layers: Array | None) -> None:
        if layers is None or not self._filters_by_layer:
            layers = np.full(len(tables[0]), -1)
        numbers = np.asarray(np.column_stack(tables), "<f8")
        self._connection.send(f"{line}\n", numbers, layers.astype(np.int8))

    def read_pairs(self, count: int) -> Array:
        found = np.empty((count, 2), "<i4")
        self._connection.read_into(found, f"{count:,} pairs")
        return found

    def read_closest(self, count: int) -> tuple[Array, Array]:
        rows, values = np.empty(count, "<i4"), np.empty(count, "<f8")
        self._connection.read_into(rows, f"{count:,} rows")
        self._connection.read_into(values, f"{count:,} times or distances")
        values[rows == -1] = np.inf
        return rows, values
