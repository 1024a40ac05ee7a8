"""Parquet files, through PyArrow. Only the columns that make boxes are read, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import (
    MAX_CELL_LETTERS,
    MAX_OBJECTS,
    MAX_UNPACKED_BYTES,
    Allowance,
    check_frames,
    check_objects,
    check_rows,
)
from ...reading import reporting_damage
from ...scene import Options, Scene
from ..rows import scene_from_rows
from .columns import (
    ASK_FOR_COLUMNS,
    CORNER_KEYS,
    FRAME_STAND_INS,
    UNSURE_KEYS,
    Reading,
    choose_reading,
    named_columns,
    role_of,
)
from .gatherer import CHUNK, Gatherer

_BATCH = 20 * CHUNK
_LONGEST_LIST = 6  # the corners of a 3D box


class _Column(NamedTuple):
    """A column of the table. One of the file makes several if it holds structs or lists."""

    heading: str
    path: tuple[str, ...] = ()  # the file's column, and the fields within it
    is_list: bool = False
    component: tuple[int, int] | None = None  # which number of a list it is, and of how many
    numbered: range | None = None  # an index of pandas that is stored only as a range


def read_parquet(path: Path, options: Options) -> Scene:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise InputError(
            f"{path}: Parquet needs the extra `tables`. Run: pip install pyarrow"
        ) from None
    with reporting_damage(path, "Parquet file", "Save it again."):
        table = _ParquetTable(path)
        columns = table.columns(options.columns)
        reading = _reading(columns, path, options)
        _check_frames(table, columns, reading, path)
        gathered = Gatherer(reading, [column.heading for column in columns], path, ",", "row")
        for start, values in table.batches({at: columns[at] for at in reading.used}):
            _gather(gathered, start, values)
        return scene_from_rows(gathered.finish(), path)


def _reading(columns: list[_Column], path: Path, options: Options) -> Reading:
    try:
        return choose_reading([column.heading for column in columns], options.box_size)
    except InputError as error:
        lists = [x.heading for x in columns if x.is_list and x.component is None]
        for name in lists if options.columns is None else ():
            if name.lower() in UNSURE_KEYS:
                raise InputError(
                    f"{path}: {quote(name)} could be corners or sizes. {ASK_FOR_COLUMNS} "
                    "Put a _ first for each column before it."
                ) from None
        hint = ""
        if lists:
            hint = f" Lists such as {quote(lists[0])} are not read: give each box a row."
        raise InputError(f"{path}: {error}{hint}") from None


def _check_frames(
    table: "_ParquetTable", columns: list[_Column], reading: Reading, path: Path
) -> None:
    """In a long table, count the rows of each frame before any box is read."""
    if table.length <= MAX_OBJECTS:
        return
    if not reading.has_frames:
        check_objects(table.length, str(path))
    at = next(at for role, at in reading.labels.items() if role in ("frame", *FRAME_STAND_INS))
    counts: Counter[object] = Counter()
    for _, values in table.batches({at: columns[at]}):
        counts.update(values[at].value_counts().to_dict())
        check_frames(len(counts), str(path))
    check_objects(max(counts.values(), default=0), str(path))


def _gather(gathered: Gatherer, start: int, values: dict[int, Any]) -> None:
    import pandas as pd

    table = pd.DataFrame(values)
    places, empty = np.arange(start + 1, start + len(table) + 1), table.isna()
    arrays = {at: table[at].to_numpy() for at in values}
    if not empty.to_numpy().any() and gathered.add_parsed(places, arrays):
        return
    for first in range(0, len(table), CHUNK):
        part = slice(first, first + CHUNK)
        cells = table.iloc[part].astype(object).mask(empty.iloc[part], "")
        texts = [
            list(map(str, cells[at])) if at in values else [""] * len(cells)
            for at in range(max(values) + 1)
        ]
        gathered.add(places[part].tolist(), list(map(list, zip(*texts, strict=True))))


class _ParquetTable:
    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        self._path, about = path, parquet.read_metadata(path)
        groups = [about.row_group(k) for k in range(about.num_row_groups)]
        self.length = sum(group.num_rows for group in groups)
        check_rows(self.length, str(path))
        self._chunks = [group.column(k) for group in groups for k in range(group.num_columns)]
        # Text that repeats is kept once, as it is in the file. PyArrow cannot do so for deltas.
        deltas = {x.path_in_schema for x in self._chunks if "DELTA" in " ".join(x.encodings)}
        texts = {x.path_in_schema for x in self._chunks if x.physical_type == "BYTE_ARRAY"}
        self._file = parquet.ParquetFile(path, read_dictionary=sorted(texts - deltas))

    def columns(self, names: str | None) -> list[_Column]:
        """With `--columns`, a list takes a name for each of its numbers, or one `_` for all."""
        stored = list(self._stored())
        if names is None:
            return [column for each in stored for column in self._by_heading(each)]
        wanted, columns = named_columns(names), []
        for each in stored:
            if len(columns) < len(wanted):
                spread = each.is_list and wanted[len(columns)] != "_"
                length = self._list_length(each) if spread else 0
                columns += [each._replace(component=(k, length)) for k in range(length)] or [each]
        if len(wanted) > len(columns):
            raise InputError(
                f"{self._path}: --columns names {len(wanted)}, but it has {len(columns)}."
            )
        return [x._replace(heading=name) for x, name in zip(columns, wanted, strict=False)]

    def _stored(self) -> Iterator[_Column]:
        """A named index of pandas comes first, and one without a name is no column."""
        schema = self._file.schema_arrow
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        for index in indexes:
            if isinstance(index, str):
                if not index.startswith("__index_level_"):
                    yield _Column(index, (index,))
            elif index["name"] is not None and index["name"] not in schema.names:
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == self.length:
                    yield _Column(str(index["name"]), numbered=numbers)
        for field in schema:
            if field.name not in indexes:
                yield from _leaves(field, ())

    def _by_heading(self, column: _Column) -> list[_Column]:
        """A `position` of two numbers is position_x and position_y, and a `box` is its corners."""
        name, is_box = column.heading, column.heading.lower() in CORNER_KEYS
        if not column.is_list or not (is_box or role_of(f"{name}_x")):
            return [column]
        length = self._list_length(column)
        if length not in ((4, 6) if is_box else (2, 3)):
            return [column]
        ends = "xyz"[:length]
        if is_box:
            ends = [axis + end for end in ("min", "max") for axis in "xyz"[: length // 2]]
        return [
            column._replace(heading=f"{name}_{end}", component=(k, length))
            for k, end in enumerate(ends)
        ]

    def _chunks_of(self, column: _Column) -> list[Any]:
        name = ".".join(column.path)
        if column.is_list:
            return [x for x in self._chunks if x.path_in_schema.startswith(f"{name}.")]
        return [x for x in self._chunks if x.path_in_schema == name]

    def _list_length(self, column: _Column) -> int:
        """That of its first list which is not empty; or 0 if its lists are not short and flat."""
        from pyarrow import types

        if sum(chunk.num_values for chunk in self._chunks_of(column)) > _LONGEST_LIST * self.length:
            return 0
        for batch in self._read([column]):
            lists = _field(batch, column)
            if types.is_nested(lists.type.value_type):
                return 0
            if (lengths := _lengths(lists)).any():
                return int(lengths[lengths > 0][0])
        return 0

    def _read(self, columns: list[_Column]) -> Iterator[Any]:
        stored = {column.path: column for column in columns if column.path}
        allowance = Allowance(MAX_UNPACKED_BYTES, "bytes", str(self._path), "Save fewer rows.")
        for column in stored.values():
            for chunk in self._chunks_of(column):
                # The stated size counts runs and repeats as packed, so it may be too small.
                allowance.spend(max(chunk.total_uncompressed_size, 8 * chunk.num_values))
        names = [".".join(path) for path in stored]
        return self._file.iter_batches(_BATCH, columns=names, use_threads=False)

    def batches(self, columns: dict[int, _Column]) -> Iterator[tuple[int, dict[int, Any]]]:
        """The first row of each, counted from 0, and the values of its columns."""
        for column in columns.values():
            if column.is_list and column.component is None:
                raise InputError(
                    f"{self._path}: the column {quote('.'.join(column.path))} holds lists that are "
                    "not one point, size or box. Give each box a row."
                )
        start = 0
        for batch in self._read(list(columns.values())):
            yield start, {at: self._values(batch, x, start) for at, x in columns.items()}
            start += len(batch)

    def _values(self, batch: Any, column: _Column, start: int) -> Any:
        import pyarrow as pa

        if column.numbered is not None:
            return pa.array(column.numbered[start : start + len(batch)], pa.int64()).to_pandas()
        values, name = _field(batch, column), quote(".".join(column.path))
        if column.component is not None:
            place, length = column.component
            lengths = _lengths(values)
            if len(odd := np.flatnonzero((lengths != length) & (lengths != 0))):
                raise InputError(
                    f"{self._path}, row {start + odd[0] + 1}, column {name}: the list has "
                    f"{lengths[odd[0]]} numbers, where the first has {length}. Make them alike."
                )
            rows = pa.array(lengths.cumsum() - length + place, mask=lengths == 0)
            values = values.flatten().take(rows)
        if pa.types.is_dictionary(values.type):
            texts = values.dictionary.take(values.indices.unique().drop_null()).to_pylist()
            if any(len(str(text)) > MAX_CELL_LETTERS for text in texts):
                raise LimitError(
                    f"{self._path}, column {name}: a cell is past the limit of "
                    f"{MAX_CELL_LETTERS:,} letters. Shorten it."
                )
        return values.to_pandas(integer_object_nulls=True)


def _leaves(field: Any, above: tuple[str, ...]) -> Iterator[_Column]:
    from pyarrow import types

    path = (*above, field.name)
    if types.is_struct(field.type):
        for inner in field.type:
            yield from _leaves(inner, path)
    else:
        # The width within a `size` is the box's width.
        is_extent = len(path) == 2 and path[0] == "size" and path[1] not in ("x", "y", "z")
        yield _Column(path[-1] if is_extent else "_".join(path), path, types.is_nested(field.type))


def _field(batch: Any, column: _Column) -> Any:
    values = batch.column(column.path[0])
    for name in column.path[1:]:
        values = values.flatten()[values.type.get_field_index(name)]
    return values


def _lengths(lists: Any) -> Any:
    from pyarrow import compute

    return compute.call_function("list_value_length", [lists]).fill_null(0).to_numpy()
