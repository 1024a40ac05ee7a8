"""Reading a trajectory line by line. NumPy parses its tables of particles."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.frame import Array
from ....core.limits import MAX_LINE_CHARS, check_objects, check_rows
from ....core.text import plural
from ...text_files import NUL_MESSAGE

_CHUNK = 50_000  # The rows of a table are parsed this many at a time.
_FORTRAN_NUMBER = re.compile(r"(?<!\S)([-+]?(?:\d+\.?\d*|\.\d+))[dD]([-+]?\d+)(?!\S)")
_DTYPE_DESCRIPTIONS = {"f8": "a number with a decimal point", "i8": "a whole number"}


class TruncatedFrame(InputError):
    """The file ends within a frame, as it does while its simulation is running."""


class Lines:
    """A line reader. All but `next_raw` skip blank lines and `#` comments."""

    def __init__(self, file: IO[str], path: Path, advance: Callable[[int], object]) -> None:
        self.path = path
        self.number = 0  # This is the number of the line that was read last.
        # This is set if the first row of a chunk had more cells than there are column names.
        self.has_extra_cells = False
        # If the file ends with no newline, in a cell that is read, this is that cell's text.
        self.unterminated_cell: str | None = None
        self._advance, self._row_count = advance, 0
        # This is the number of the last line, if that line has no newline.
        self._unterminated_line: int | None = None
        self._raw_lines = self._read_lines(file)
        self._data_lines = (text for text in self._raw_lines if text and text[0] != "#")

    def _read_lines(self, file: IO[str]) -> Iterator[str]:
        for line in iter(partial(file.readline, MAX_LINE_CHARS), ""):
            self.number += 1
            if not line.endswith("\n"):
                self._unterminated_line = self.number
            if len(line) == MAX_LINE_CHARS:
                raise LimitError(
                    f"{self.path}, line {self.number} is past the limit of "
                    f"{MAX_LINE_CHARS:,} characters. Save it as text, one particle to a line."
                )
            if "\0" in line:
                raise self.error(NUL_MESSAGE)
            # Concatenated files may each begin with a byte-order mark.
            yield line.strip("\ufeff\x1a").strip()

    def error(self, message: str, line: int | None = None) -> InputError:
        line = line or self.number
        error_type = TruncatedFrame if line == self._unterminated_line else InputError
        return error_type(f"{self.path}, line {line}: {message}")

    def _truncation_error(self) -> TruncatedFrame:
        return TruncatedFrame(
            f"{self.path}, line {self.number}: the file ends within a frame. "
            "Copy it again, or correct the number of particles."
        )

    def next_or_none(self) -> str | None:
        return next(self._data_lines, None)

    def next(self) -> str:
        if (text := self.next_or_none()) is None:
            raise self._truncation_error()
        return text

    def next_raw(self) -> str:
        if (text := next(self._raw_lines, None)) is None:
            raise self._truncation_error()
        return text

    def numbers(self, text: str, count: int, what: str) -> Array:
        """Parse exactly `count` finite numbers from `text`, a part of the line just read."""
        try:
            values = np.array([float(word) for word in _with_plain_exponents(text).split()])
        except ValueError:
            values = np.empty(0)
        if len(values) != count or not np.isfinite(values).all():
            raise self.error(
                f"{what} should be {count} numbers with decimal points, and is {quote(text)}. "
                "Correct it."
            )
        return values

    def table(
        self, count: int, names: Sequence[str], dtypes: Mapping[str, str], exact_columns: bool
    ) -> tuple[Array, Array]:
        """Return the next `count` rows as a structured array, and the line number of each.

        `dtypes` has the dtype of each column to read. Unless `exact_columns` is set, any cells
        beyond `names` are ignored.
        """
        check_objects(count, f"{self.path}, line {self.number}")
        self._row_count += count
        check_rows(self._row_count, str(self.path))
        for name in dtypes:
            if names.count(name) > 1:
                raise self.error(f"two columns are called {quote(name)}. Remove one.")
        fields = [
            (name, dtypes[name]) if name in dtypes else (f"unused {index}", "U1")
            for index, name in enumerate(names)
        ]
        columns = None if exact_columns else range(len(names))
        parse = partial(_parse_rows, dtype=fields, usecols=columns, ndmin=1)
        tables, locations = [np.empty(0, fields)], [np.empty(0, np.int64)]
        for start in range(0, count, _CHUNK):
            chunk_rows = min(count - start, _CHUNK)
            texts, line_numbers = [], []
            for text in itertools.islice(self._data_lines, chunk_rows):
                texts.append(text)
                line_numbers.append(self.number)
            if not texts:
                raise self._truncation_error()
            try:
                tables.append(parse(texts))
            except ValueError:
                row = _first_bad_row(texts, parse)
                problem = _describe_bad_row(_cells(texts[row]), names, dtypes, exact_columns)
                raise self.error(
                    f"particle {start + row + 1:,} of {count:,} {problem}", line_numbers[row]
                ) from None
            if len(texts) < chunk_rows:
                raise self._truncation_error()
            if len(_cells(texts[0])) > len(names):
                self.has_extra_cells = True
            if line_numbers[-1] == self._unterminated_line:
                cells = _cells(texts[-1])
                if len(cells) == len(names) and names[-1] in dtypes:
                    self.unterminated_cell = cells[-1]
            locations.append(np.array(line_numbers))
            self._advance(sum(map(len, texts)))
        return np.concatenate(tables), np.concatenate(locations)


def _with_plain_exponents(text: str) -> str:
    """Fortran writes 1.5d-3 for a number in double precision."""
    return _FORTRAN_NUMBER.sub(r"\1e\2", text)


def _parse_rows(texts: list[str], **keywords: Any) -> Array:
    try:
        return np.loadtxt(texts, **keywords)
    except ValueError:
        return np.loadtxt(list(map(_with_plain_exponents, texts)), **keywords)


def _cells(text: str) -> list[str]:
    return text.partition("#")[0].split()


def _first_bad_row(texts: list[str], parse: Callable[[list[str]], Array]) -> int:
    for row, text in enumerate(texts):
        try:
            parse([text])
        except ValueError:
            return row
    return 0


def _describe_bad_row(
    cells: list[str], names: Sequence[str], dtypes: Mapping[str, str], exact_columns: bool
) -> str:
    if len(cells) < len(names) or (exact_columns and len(cells) > len(names)):
        return (
            f"has {plural(len(cells), 'cell')}, {quote(' '.join(cells))}, for the columns "
            f"{quote(' '.join(names))}. Correct the row or the number of particles, "
            "or name the columns with --columns."
        )
    for name, cell in zip(names, cells, strict=False):
        if (dtype := dtypes.get(name)) in _DTYPE_DESCRIPTIONS:
            try:
                _parse_rows([cell], dtype=dtype)
            except ValueError:
                return f"has {quote(cell)} for its {name}. Write {_DTYPE_DESCRIPTIONS[dtype]}."
    return "cannot be read. Separate its cells with spaces."
