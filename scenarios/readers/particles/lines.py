"""A trajectory's text, line by line, and the tables of particles in it, which NumPy parses."""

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
from ....core.limits import MAX_LINE_LETTERS, check_objects, check_rows
from ....core.text import plural
from ...text import HOLDS_A_NUL

_CHUNK = 50_000  # The rows of a table are parsed this many at a time.
_FORTRAN_NUMBER = re.compile(r"(?<!\S)([-+]?(?:\d+\.?\d*|\.\d+))[dD]([-+]?\d+)(?!\S)")
_WANTED = {"f8": "a number with a decimal point", "i8": "a whole number"}


class CutShort(InputError):
    """The file ends within a frame, as it does while its simulation is running."""


class Lines:
    """Blank lines and lines of `#` comments are skipped, except by `verbatim`."""

    def __init__(self, file: IO[str], path: Path, advance: Callable[[int], object]) -> None:
        self.path = path
        self.number = 0  # This is the line that was read last.
        self.ignored_cells = False  # This says whether a table began with more cells than names.
        # This is a cell that was used, and after which the file ends without a line end.
        self.unfinished_cell: str | None = None
        self._advance, self._rows = advance, 0
        self._unfinished: int | None = None  # This is a last line that has no line end.
        self._all = self._numbered(file)
        self._filled = (text for text in self._all if text and text[0] != "#")

    def _numbered(self, file: IO[str]) -> Iterator[str]:
        for line in iter(partial(file.readline, MAX_LINE_LETTERS), ""):
            self.number += 1
            if not line.endswith("\n"):
                self._unfinished = self.number
            if len(line) == MAX_LINE_LETTERS:
                raise LimitError(
                    f"{self.path}, line {self.number} is past the limit of "
                    f"{MAX_LINE_LETTERS:,} letters. Save it as text, with a line for each particle."
                )
            if "\0" in line:
                raise self.error(HOLDS_A_NUL)
            # Files that were joined end to end may each have begun with a byte-order mark.
            yield line.strip("\ufeff\x1a").strip()

    def error(self, message: str, line: int | None = None) -> InputError:
        line = line or self.number
        kind = CutShort if line == self._unfinished else InputError
        return kind(f"{self.path}, line {line}: {message}")

    def _ended(self) -> CutShort:
        return CutShort(
            f"{self.path}, line {self.number}: the file ends within a frame. "
            "Copy it again, or correct the number of particles."
        )

    def next_or_none(self) -> str | None:
        return next(self._filled, None)

    def next(self) -> str:
        if (text := self.next_or_none()) is None:
            raise self._ended()
        return text

    def verbatim(self) -> str:
        if (text := next(self._all, None)) is None:
            raise self._ended()
        return text

    def numbers(self, text: str, count: int, what: str) -> Array:
        """The finite numbers in a part of the last line."""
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
        self, count: int, names: Sequence[str], kinds: Mapping[str, str], is_whole: bool
    ) -> tuple[Array, Array]:
        """The next rows as a structured array, and the line of each.

        `kinds` has the dtype of each column that is wanted. Unless `names` is the whole of a row,
        any cells after those are ignored.
        """
        check_objects(count, f"{self.path}, line {self.number}")
        self._rows += count
        check_rows(self._rows, str(self.path))
        for name in kinds:
            if names.count(name) > 1:
                raise self.error(f"two columns are called {quote(name)}. Remove one.")
        fields = [
            (name, kinds[name]) if name in kinds else (f"unused {place}", "U1")
            for place, name in enumerate(names)
        ]
        columns = None if is_whole else range(len(names))
        parse = partial(_parsed, dtype=fields, usecols=columns, ndmin=1)
        tables, places = [np.empty(0, fields)], [np.empty(0, np.int64)]
        for done in range(0, count, _CHUNK):
            wanted = min(count - done, _CHUNK)
            texts, numbers = [], []
            for text in itertools.islice(self._filled, wanted):
                texts.append(text)
                numbers.append(self.number)
            if not texts:
                raise self._ended()
            try:
                tables.append(parse(texts))
            except ValueError:
                row = _first_refused(texts, parse)
                fault = _fault(_cells(texts[row]), names, kinds, is_whole)
                raise self.error(
                    f"particle {done + row + 1:,} of {count:,} {fault}", numbers[row]
                ) from None
            if len(texts) < wanted:
                raise self._ended()
            if len(_cells(texts[0])) > len(names):
                self.ignored_cells = True
            if numbers[-1] == self._unfinished:
                cells = _cells(texts[-1])
                if len(cells) == len(names) and names[-1] in kinds:
                    self.unfinished_cell = cells[-1]
            places.append(np.array(numbers))
            self._advance(sum(map(len, texts)))
        return np.concatenate(tables), np.concatenate(places)


def _with_plain_exponents(text: str) -> str:
    """Fortran writes 1.5d-3 for a number in double precision."""
    return _FORTRAN_NUMBER.sub(r"\1e\2", text)


def _parsed(texts: list[str], **form: Any) -> Array:
    try:
        return np.loadtxt(texts, **form)
    except ValueError:
        return np.loadtxt(list(map(_with_plain_exponents, texts)), **form)


def _cells(text: str) -> list[str]:
    return text.partition("#")[0].split()


def _first_refused(texts: list[str], parse: Callable[[list[str]], Array]) -> int:
    for row, text in enumerate(texts):
        try:
            parse([text])
        except ValueError:
            return row
    return 0


def _fault(cells: list[str], names: Sequence[str], kinds: Mapping[str, str], is_whole: bool) -> str:
    if len(cells) < len(names) or (is_whole and len(cells) > len(names)):
        return (
            f"has {plural(len(cells), 'cell')}, {quote(' '.join(cells))}, for the columns "
            f"{quote(' '.join(names))}. Correct the row or the number of particles, "
            "or name the columns with --columns."
        )
    for name, cell in zip(names, cells, strict=False):
        if (kind := kinds.get(name)) in _WANTED:
            try:
                _parsed([cell], dtype=kind)
            except ValueError:
                return f"has {quote(cell)} for its {name}. Write {_WANTED[kind]}."
    return "cannot be read. Separate its cells with spaces."
