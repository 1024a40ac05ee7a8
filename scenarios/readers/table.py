"""A table of boxes in a text file, as spreadsheets and scripts save one."""

import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ...core import InputError, LimitError
from ...core.errors import quote
from ...core.frame import Array
from ...core.limits import MAX_TABLE_ROWS
from ...core.progress import watcher
from ..scene import Options, Scene
from ..text import find_encoding
from .cells import BadCell, Names, decimal_mark, to_numbers, to_whole_numbers
from .columns import Reading
from .header import Header, find_header, split
from .rows import Rows, scene_from_rows

CHUNK = 5000  # rows that are converted at a time
_SPREADSHEET_ERROR = re.compile(r"#[A-Z#][A-Z#/0]*[!?]?")


def read_table(path: Path, options: Options) -> Scene:
    size = path.stat().st_size
    with (
        watcher().task(f"Reading {path}", size) as advance,
        path.open(encoding=find_encoding(path), errors="replace") as file,
    ):
        header = find_header(file.read(1 << 17), path, options)
        file.seek(0)
        gathered, done = Gatherer(header.reading, header.headings, path, header.separator), 0
        for lines, rows in _chunks(itertools.islice(file, header.line, None), header, path):
            if rows[-1][0].strip(" :").lower() in ("total", "totals", "sum", "average"):
                raise InputError(f"{path}, line {lines[-1]}: this sums the rows up. Remove it.")
            gathered.add(lines, rows)
            before, done = done, os.lseek(file.fileno(), 0, os.SEEK_CUR)
            advance(done - before)
        return scene_from_rows(gathered.finish(), path)


def _chunks(
    text: Iterable[str], header: Header, path: Path
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows of data, all equally long, and the line that each is on."""
    reader, reading = split(text, header.separator), header.reading
    width, probe = len(header.headings), reading.numbers[0]
    needed = 1 + max(*reading.labels.values(), *reading.numbers, *reading.world)
    odd, lines, rows = ("", header.headings[probe]), [], []
    warned = False
    try:
        for row in reader:
            if len(row) != width or row[probe] in odd or row[0][:1] == "#":
                skipped = _holds_no_data(row, header)
                if not warned and len(row) == width and _could_be_either(row, reading):
                    warned, taken = True, "a comment" if skipped else "a box, and not a comment"
                    line = header.line + reader.line_num
                    watcher().warn(f"{path}, line {line}: a row such as this is read as {taken}.")
                if skipped:
                    continue
                short = len(row) < (width if header.separator == " " else needed)
                if short or (not header.named and "".join(row[width:]).strip()):
                    raise InputError(
                        f"{path}, line {header.line + reader.line_num}: {len(row)} cells, but "
                        f"there are {width} columns: {quote(header.separator.join(row))}. "
                        "Correct the row, or remove it."
                    )
                row = row[:width] if len(row) >= width else row + [""] * (width - len(row))
            lines.append(header.line + reader.line_num)
            rows.append(row)
            if len(rows) == CHUNK:
                yield lines, rows
                lines, rows = [], []
    except csv.Error as error:
        line = header.line + reader.line_num
        raise InputError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from None
    if rows:
        yield lines, rows


def _starts_with_a_number(reading: Reading) -> bool:
    return 0 in (*reading.numbers, reading.labels.get("frame"))


def _could_be_either(row: list[str], reading: Reading) -> bool:
    """A whole row of numbers that begins with `#`, in a column where text may stand."""
    if row[0][:1] != "#" or _starts_with_a_number(reading):
        return False
    return all(row[at][-1:].isdigit() for at in reading.numbers)


def _holds_no_data(row: list[str], header: Header) -> bool:
    """Blank, the header again, or a comment. `#12` may be an id, and `#N/A` is a bad cell."""
    if not row or row[0].lstrip()[:1] != "#":
        return row == header.headings or not "".join(row).strip(" \t\x1a")
    if len(row) < len(header.headings) or row[0][1:2] in ("", " "):
        return True
    return _starts_with_a_number(header.reading) and not _SPREADSHEET_ERROR.fullmatch(row[0])


class Gatherer:
    """Turns rows of text into arrays, a chunk at a time."""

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
        self._names = {"id": Names(), "layer": Names(blank="default")}
        self._boxes: list[Array] = [np.empty((0, 2 * reading.dims))]
        self._frames: list[Array] = [np.empty(0, np.int64)]
        self._places: list[Array] = [np.empty(0, np.int32)]
        self._empty_frames: list[int] = []
        self._world: Array | None = None
        self._mark: str | None = "."
        self._mark_seen = False  # whole numbers say nothing of it
        self._total = 0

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
        if (total := self._total + len(rows)) > MAX_TABLE_ROWS:
            raise LimitError(f"{self._path}: past the limit of {MAX_TABLE_ROWS:,} rows. Split it.")
        at, values = 0, np.empty((len(rows), len(reading.numbers)))
        try:
            for index, at in enumerate(reading.numbers):
                values[:, index] = to_numbers(columns[at], self._mark)
            for role, at in reading.labels.items():
                if role == "frame":
                    self._frames.append(to_whole_numbers(columns[at], self._mark))
                else:
                    self._names[role].add(columns[at])
            if reading.world and not self._total:
                self._world = np.empty(len(reading.world))
                for index, at in enumerate(reading.world):
                    self._world[index] = to_numbers(columns[at][:1], self._mark)[0]
        except BadCell as error:
            raise self._blame(places[error.index], at, error) from None
        self._boxes.append(reading.boxes(values))
        self._places.append(np.array(places, np.int32))
        self._total = total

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
                self._empty_frames += to_whole_numbers([row[labels["frame"]]], self._mark).tolist()
            except BadCell as error:
                raise self._blame(place, labels["frame"], error) from None
        return [place for place, _ in kept], [row for _, row in kept]

    def finish(self) -> Rows:
        reading, boxes = self._reading, _drain(self._boxes)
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
        return Rows(
            boxes=boxes,
            places=_drain(self._places),
            frames=_drain(self._frames) if "frame" in reading.labels else None,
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


def _drain(chunks: list[Array]) -> Array:
    """Concatenate, letting go of each chunk as it is copied."""
    whole = np.empty((sum(map(len, chunks)), *chunks[0].shape[1:]), chunks[0].dtype)
    end = len(whole)
    while chunks:
        chunk = chunks.pop()
        whole[end - len(chunk) : end] = chunk
        end -= len(chunk)
    return whole
