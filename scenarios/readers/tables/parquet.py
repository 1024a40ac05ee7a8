"""Parquet files, through pandas and PyArrow."""

from pathlib import Path
from typing import Any

import numpy as np

from ....core import InputError, LimitError
from ....core.limits import MAX_TABLE_ROWS, MAX_UNPACKED_BYTES
from ...scene import Options, Scene
from ..rows import scene_from_rows
from .columns import choose_reading, named_columns
from .gatherer import CHUNK, Gatherer


def read_parquet(path: Path, options: Options) -> Scene:
    table = _load(path)
    headings = list(map(str, table.columns))
    if options.columns is not None:
        headings = named_columns(options.columns)
    if len(headings) > table.shape[1]:
        raise InputError(f"{path}: --columns names {len(headings)}, but it has {table.shape[1]}.")
    try:
        reading = choose_reading(headings, options.box_size)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    gathered = Gatherer(reading, headings, path, ",", "row")
    for start in range(0, len(table), 20 * CHUNK):
        part = table.iloc[start : start + 20 * CHUNK, : len(headings)]
        places, empty = np.arange(start + 1, start + len(part) + 1), part.isna()
        columns = {at: part.iloc[:, at].to_numpy() for at in range(len(headings))}
        if empty.to_numpy().any() or not gathered.add_parsed(places, columns):
            cells = part.astype(object).mask(empty, "").to_numpy().tolist()
            gathered.add(places.tolist(), [list(map(str, row)) for row in cells])
    return scene_from_rows(gathered.finish(), path)


def _load(path: Path) -> Any:
    import pandas as pd

    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(
            f"{path}: Parquet needs the extra `tables`. Run: pip install pyarrow"
        ) from None
    try:
        about = parquet.read_metadata(path)
        size = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        # The stated size counts runs and repeats as packed, so it may be too small.
        size = max(size, 8 * about.num_rows * about.num_columns)
        if about.num_rows > MAX_TABLE_ROWS or size > MAX_UNPACKED_BYTES:
            raise LimitError(
                f"{path} unpacks to {about.num_rows:,} rows and {size:,} bytes, past the limits of "
                f"{MAX_TABLE_ROWS:,} and {MAX_UNPACKED_BYTES:,}. Save fewer rows or columns."
            )
        table = pd.read_parquet(path)
    except ArrowException as error:
        raise InputError(f"{path}: not a whole Parquet file ({error}). Save it again.") from None
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(named) if named else table
