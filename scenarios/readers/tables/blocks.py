"""Parsing a block of regular rows at once with pandas, to the same numbers that `float` gives."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from ....core.frame import Array
from .header import Header

_THREADS = 2
_MAX_COLUMNS = 1000


class Block(NamedTuple):
    text: str
    line_count: int
    columns: dict[int, Array] | None  # This is None if the block must be read row by row.


def parse_blocks(
    texts: Iterator[str], header: Header, known_mark: Callable[[], str | None]
) -> Iterator[Block]:
    """Yield the blocks in order, parsing a few ahead in threads. The first is left unparsed."""

    def parse(text: str, mark: str | None) -> Block:
        line_count = text.count("\n")
        return Block(text, line_count, parse_block(text, line_count, header, mark))

    first = next(texts)
    yield Block(first, first.count("\n"), None)
    pending: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        for text in texts:
            pending.append(threads.submit(parse, text, known_mark()))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def parse_block(
    block: str, line_count: int, header: Header, mark: str | None
) -> dict[int, Array] | None:
    """Return the columns by index, or None if the block has comments, blank or uneven lines."""
    import pandas as pd

    data = block.encode(errors="surrogateescape")
    separator, width = header.separator, len(header.headings)
    if data.isspace() or line_count * width > len(data):
        return None  # pandas would fill every short row out to the whole width.
    if data.count(separator.encode()) > line_count * _MAX_COLUMNS:
        return None  # pandas is slow to make each column, even one that is not read.
    if b"#" in data or (b'"' in data and data.count(b'"') % 2) or mark == separator:
        return None
    rounds_correctly = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    precision_options: Any = {} if rounds_correctly else {"float_precision": "round_trip"}
    labels = [
        index for role, index in header.mapping.labels.items() if role not in ("frame", "time")
    ]
    try:
        table = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            decimal=mark or ".",
            dtype=dict.fromkeys(labels, object) if labels and _has_leading_zero(data) else None,
            skipinitialspace=b" " in data,  # This option slows pandas by half.
            skip_blank_lines=False,
            na_filter=False,
            low_memory=False,
            encoding_errors="surrogateescape",
            **precision_options,
        )
    except (ValueError, OverflowError, csv.Error):
        return None
    if (
        len(table) != line_count
        or table.shape[1] < width
        or (table.shape[1] > width and not header.named_by_flag)
    ):
        return None
    columns = {index: table[index].to_numpy() for index in range(width)}
    if (
        separator == " "
        and columns[width - 1].dtype.kind == "O"
        and (columns[width - 1] == "").any()
    ):
        return None
    has_floats = any(columns[index].dtype.kind == "f" for index in header.mapping.box_columns)
    return None if has_floats and mark is None else columns


def _has_leading_zero(data: bytes) -> bool:
    """Whether a cell has a leading zero. 007 is a name, and may differ from 7."""
    chars = np.frombuffer(b"\n" + data, np.uint8)
    digits = (chars >= ord("0")) & (chars <= ord("9"))
    starts = ~digits[:-2] & (chars[:-2] != ord("."))
    return bool((starts & (chars[1:-1] == ord("0")) & digits[2:]).any())
