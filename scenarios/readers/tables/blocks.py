"""Parsing a block of plain rows at once, with pandas, to the very numbers that Python gives."""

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
_MOST_COLUMNS = 1000


class Block(NamedTuple):
    text: str
    lines: int
    columns: dict[int, Array] | None  # None if it must be read row by row


def parse_blocks(
    texts: Iterator[str], header: Header, known_mark: Callable[[], str | None]
) -> Iterator[Block]:
    """In order, with a few parsed ahead in threads. The first is left to be read row by row."""

    def parse(text: str, mark: str | None) -> Block:
        lines = text.count("\n")
        return Block(text, lines, parse_block(text, lines, header, mark))

    first = next(texts)
    yield Block(first, first.count("\n"), None)
    ahead: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        for text in texts:
            ahead.append(threads.submit(parse, text, known_mark()))
            if len(ahead) > _THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def parse_block(
    block: str, lines: int, header: Header, mark: str | None
) -> dict[int, Array] | None:
    """Its columns by position; or None if it has comments, blank lines or uneven rows."""
    import pandas as pd

    data = block.encode(errors="surrogateescape")
    separator, width = header.separator, len(header.headings)
    if data.isspace() or lines * width > len(data):
        return None  # pandas would fill every short row out to the whole width.
    if data.count(separator.encode()) > lines * _MOST_COLUMNS:
        return None  # pandas is slow to make each column, even one that is not read.
    if b"#" in data or (b'"' in data and data.count(b'"') % 2) or mark == separator:
        return None
    rounds_correctly = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    exact: Any = {} if rounds_correctly else {"float_precision": "round_trip"}
    labels = [at for role, at in header.reading.labels.items() if role not in ("frame", "time")]
    try:
        table = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            decimal=mark or ".",
            dtype=dict.fromkeys(labels, object) if labels and _has_leading_zero(data) else None,
            skipinitialspace=b" " in data,  # asking for it slows pandas by half
            skip_blank_lines=False,
            na_filter=False,
            low_memory=False,
            encoding_errors="surrogateescape",
            **exact,
        )
    except (ValueError, OverflowError, csv.Error):
        return None
    if (
        len(table) != lines
        or table.shape[1] < width
        or (table.shape[1] > width and not header.named)
    ):
        return None
    columns = {at: table[at].to_numpy() for at in range(width)}
    if (
        separator == " "
        and columns[width - 1].dtype.kind == "O"
        and (columns[width - 1] == "").any()
    ):
        return None
    fractions = any(columns[at].dtype.kind == "f" for at in header.reading.numbers)
    return None if fractions and mark is None else columns


def _has_leading_zero(data: bytes) -> bool:
    """007 is a name, and may differ from 7."""
    letters = np.frombuffer(b"\n" + data, np.uint8)
    digits = (letters >= ord("0")) & (letters <= ord("9"))
    starts = ~digits[:-2] & (letters[:-2] != ord("."))
    return bool((starts & (letters[1:-1] == ord("0")) & digits[2:]).any())
