"""Parquet files, through PyArrow. Only the columns that make boxes are read, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import (
    MAX_CELL_CHARS,
    MAX_OBJECTS,
    MAX_UNPACKED_BYTES,
    ExpansionLimit,
    check_frames,
    check_objects,
    check_rows,
)
from ...reader_helpers import reporting_damage
from ...scene import Options, Scene
from ..rows import scene_from_rows
from .columns import (
    AMBIGUOUS_KEYS,
    ASK_FOR_COLUMNS,
    CORNER_KEYS,
    FRAME_FALLBACKS,
    ColumnMapping,
    choose_mapping,
    parse_column_names,
    role_of,
)
from .rows_builder import CHUNK_ROWS, RowsBuilder

_BATCH_ROWS = 20 * CHUNK_ROWS
_MAX_LIST_LENGTH = 6  # The corners of a 3D box make the longest list that is read.


class _Column(NamedTuple):
    """A column of the flattened table. A stored column of structs or lists makes several."""

    heading: str
    path: tuple[str, ...] = ()  # This is the stored column's name, then its nested fields.
    is_list: bool = False
    # For one number of a list, this is its index and the list's length.
    component: tuple[int, int] | None = None
    range_index: range | None = None  # This is set for a pandas index stored only as a range.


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
        mapping = _mapping(columns, path, options)
        _check_frames(table, columns, mapping, path)
        builder = RowsBuilder(mapping, [column.heading for column in columns], path, ",", "row")
        for start, values in table.batches(
            {index: columns[index] for index in mapping.used_columns}
        ):
            _add_batch(builder, start, values)
        return scene_from_rows(builder.finish(), path)


def _mapping(columns: list[_Column], path: Path, options: Options) -> ColumnMapping:
    try:
        return choose_mapping([column.heading for column in columns], options.box_size)
    except InputError as error:
        lists = [x.heading for x in columns if x.is_list and x.component is None]
        for name in lists if options.columns is None else ():
            if name.lower() in AMBIGUOUS_KEYS:
                raise InputError(
                    f"{path}: {quote(name)} could be corners or sizes. {ASK_FOR_COLUMNS} "
                    "Put a _ first for each column before it."
                ) from None
        hint = ""
        if lists:
            hint = f" Lists such as {quote(lists[0])} are not read: give each box a row."
        raise InputError(f"{path}: {error}{hint}") from None


def _check_frames(
    table: "_ParquetTable", columns: list[_Column], mapping: ColumnMapping, path: Path
) -> None:
    """In a long table, count the rows of each frame before any box is read."""
    if table.length <= MAX_OBJECTS:
        return
    if not mapping.has_frames:
        check_objects(table.length, str(path))
    index = next(
        index for role, index in mapping.labels.items() if role in ("frame", *FRAME_FALLBACKS)
    )
    counts: Counter[object] = Counter()
    for _, values in table.batches({index: columns[index]}):
        counts.update(values[index].value_counts().to_dict())
        check_frames(len(counts), str(path))
    check_objects(max(counts.values(), default=0), str(path))


def _add_batch(builder: RowsBuilder, start: int, values: dict[int, Any]) -> None:
    import pandas as pd

    table = pd.DataFrame(values)
    locations, empty = np.arange(start + 1, start + len(table) + 1), table.isna()
    arrays = {index: table[index].to_numpy() for index in values}
    if not empty.to_numpy().any() and builder.add_parsed(locations, arrays):
        return
    for first in range(0, len(table), CHUNK_ROWS):
        part = slice(first, first + CHUNK_ROWS)
        cells = table.iloc[part].astype(object).mask(empty.iloc[part], "")
        texts = [
            list(map(str, cells[index])) if index in values else [""] * len(cells)
            for index in range(max(values) + 1)
        ]
        builder.add(locations[part].tolist(), list(map(list, zip(*texts, strict=True))))


class _ParquetTable:
    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        self._path, metadata = path, parquet.read_metadata(path)
        groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
        self.length = sum(group.num_rows for group in groups)
        check_rows(self.length, str(path))
        self._chunks = [group.column(k) for group in groups for k in range(group.num_columns)]
        # Repeated text stays dictionary-encoded, as it is in the file. PyArrow cannot do that for
        # delta-encoded columns.
        deltas = {x.path_in_schema for x in self._chunks if "DELTA" in " ".join(x.encodings)}
        texts = {x.path_in_schema for x in self._chunks if x.physical_type == "BYTE_ARRAY"}
        self._file = parquet.ParquetFile(path, read_dictionary=sorted(texts - deltas))

    def columns(self, names: str | None) -> list[_Column]:
        """With `--columns`, a list takes a name for each of its numbers, or one `_` for all."""
        stored = list(self._stored_columns())
        if names is None:
            return [column for each in stored for column in self._expand_list(each)]
        headings, columns = parse_column_names(names), []
        for each in stored:
            if len(columns) < len(headings):
                should_expand = each.is_list and headings[len(columns)] != "_"
                length = self._list_length(each) if should_expand else 0
                columns += [each._replace(component=(k, length)) for k in range(length)] or [each]
        if len(headings) > len(columns):
            raise InputError(
                f"{self._path}: --columns names {len(headings)}, but it has {len(columns)}."
            )
        return [x._replace(heading=name) for x, name in zip(columns, headings, strict=False)]

    def _stored_columns(self) -> Iterator[_Column]:
        """Yield the stored columns. A named pandas index comes first; an unnamed one is skipped."""
        schema = self._file.schema_arrow
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        for index in indexes:
            if isinstance(index, str):
                if not index.startswith("__index_level_"):
                    yield _Column(index, (index,))
            elif index["name"] is not None and index["name"] not in schema.names:
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == self.length:
                    yield _Column(str(index["name"]), range_index=numbers)
        for field in schema:
            if field.name not in indexes:
                yield from _leaves(field, ())

    def _expand_list(self, column: _Column) -> list[_Column]:
        """Expand a list column by its heading.

        A `position` of two numbers becomes position_x and position_y, and a `box` its corners.
        """
        name, is_box = column.heading, column.heading.lower() in CORNER_KEYS
        if not column.is_list or not (is_box or role_of(f"{name}_x")):
            return [column]
        length = self._list_length(column)
        if length not in ((4, 6) if is_box else (2, 3)):
            return [column]
        suffixes = "xyz"[:length]
        if is_box:
            suffixes = [axis + end for end in ("min", "max") for axis in "xyz"[: length // 2]]
        return [
            column._replace(heading=f"{name}_{end}", component=(k, length))
            for k, end in enumerate(suffixes)
        ]

    def _chunks_of(self, column: _Column) -> list[Any]:
        name = ".".join(column.path)
        if column.is_list:
            return [x for x in self._chunks if x.path_in_schema.startswith(f"{name}.")]
        return [x for x in self._chunks if x.path_in_schema == name]

    def _list_length(self, column: _Column) -> int:
        """Return the length of the first non-empty list, or 0 if lists are long or nested."""
        from pyarrow import types

        if (
            sum(chunk.num_values for chunk in self._chunks_of(column))
            > _MAX_LIST_LENGTH * self.length
        ):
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
        allowance = ExpansionLimit(MAX_UNPACKED_BYTES, "bytes", str(self._path), "Save fewer rows.")
        for column in stored.values():
            for chunk in self._chunks_of(column):
                # The stated size is that of the encoded runs and repeats, so it may be too small.
                allowance.spend(max(chunk.total_uncompressed_size, 8 * chunk.num_values))
        names = [".".join(path) for path in stored]
        return self._file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False)

    def batches(self, columns: dict[int, _Column]) -> Iterator[tuple[int, dict[int, Any]]]:
        """Yield each batch's first row number, from 0, and its values by column index."""
        for column in columns.values():
            if column.is_list and column.component is None:
                raise InputError(
                    f"{self._path}: the column {quote('.'.join(column.path))} holds lists that are "
                    "not one point, size or box. Give each box a row."
                )
        start = 0
        for batch in self._read(list(columns.values())):
            yield start, {index: self._values(batch, x, start) for index, x in columns.items()}
            start += len(batch)

    def _values(self, batch: Any, column: _Column, start: int) -> Any:
        import pyarrow as pa

        if column.range_index is not None:
            return pa.array(column.range_index[start : start + len(batch)], pa.int64()).to_pandas()
        values, name = _field(batch, column), quote(".".join(column.path))
        if column.component is not None:
            offset, length = column.component
            lengths = _lengths(values)
            if len(bad := np.flatnonzero((lengths != length) & (lengths != 0))):
                raise InputError(
                    f"{self._path}, row {start + bad[0] + 1}, column {name}: the list has "
                    f"{lengths[bad[0]]} numbers, where the first has {length}. Make them alike."
                )
            rows = pa.array(lengths.cumsum() - length + offset, mask=lengths == 0)
            values = values.flatten().take(rows)
        if pa.types.is_dictionary(values.type):
            texts = values.dictionary.take(values.indices.unique().drop_null()).to_pylist()
            if any(len(str(text)) > MAX_CELL_CHARS for text in texts):
                raise LimitError(
                    f"{self._path}, column {name}: a cell is past the limit of "
                    f"{MAX_CELL_CHARS:,} characters. Shorten it."
                )
        return values.to_pandas(integer_object_nulls=True)


def _leaves(field: Any, parent_path: tuple[str, ...]) -> Iterator[_Column]:
    from pyarrow import types

    path = (*parent_path, field.name)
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
