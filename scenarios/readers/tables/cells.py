"""Converting a table's cells to numbers and labels, a column of many rows at a time."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from ....core.errors import quote
from ....core.frame import Array

# This maps the Unicode minus to "-", and the spaces and apostrophes that group digits to " ". The
# last two codes are undecoded bytes of Windows-1252.
_NORMALIZE_CHARS = {0x2212: "-"} | dict.fromkeys(
    [0xA0, 0x202F, 0x2019, ord("'"), 0xDCA0, 0xDC92], " "
)
# A cell such as 1,234 may be over a thousand, or a little over one.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ]\d{3})+(,\d*)?"),
}
_INTEGER = re.compile(r"\+?(-?(?:0|[1-9]\d{0,18}))(?:[.,]0+)?")
_CLOCK_OR_DATE = re.compile(r"\d[-:/]\w|\d\.\d+\.\d|\d\s*m?s$")
_SCIENTIFIC = re.compile(r"-?\d\.\d+[eE][+-]\d\d")


class BadCell(ValueError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def detect_decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """Infer the decimal mark from the cells. Return None if a cell like 1,234 stays ambiguous."""
    ambiguous_marks, has_unmarked_cell = set(), False
    for cell in cells:
        marks = re.findall(r"[.,]", cell)
        if _AMBIGUOUS.fullmatch(cell.strip().translate(_NORMALIZE_CHARS)):
            ambiguous_marks.add(marks[0])
        elif marks and marks.count(marks[-1]) == 1:
            return marks[-1]
        elif marks:  # A mark that repeats is a thousands separator.
            return "." if marks[-1] == "," else ","
        else:
            has_unmarked_cell = True
    if ambiguous_marks == {","} and separator == ";":
        return ","
    if ambiguous_marks == {"."} and separator == ";" and has_unmarked_cell:
        return None
    return None if "," in ambiguous_marks else "."


def to_numbers(cells: Sequence[str], mark: str | None) -> Array:
    if mark is not None:
        joined = "\0".join(cells)
        try:
            if mark == "." and "_" not in joined:
                return np.fromiter(map(float, cells), np.float64, len(cells))
            if mark == "," and "." not in joined and "_" not in joined:
                with_points = joined.replace(",", ".").split("\0")
                return np.fromiter(map(float, with_points), np.float64, len(cells))
        except ValueError:
            pass
    return np.array([_to_number(index, cell, mark) for index, cell in enumerate(cells)])


def _to_number(index: int, cell: str, mark: str | None) -> float:
    text = normalize("NFKC", cell).translate(_NORMALIZE_CHARS).strip()
    if not text:
        raise BadCell(index, "the cell is empty. Fill it in, or remove the row.")
    if mark is None and _AMBIGUOUS.fullmatch(text):
        raise BadCell(
            index,
            f"{quote(cell)} could be a fraction or thousands. "
            "Save the file with commas between columns, and no thousands separators.",
        )
    other_mark = "." if mark == "," else ","
    if _GROUPED[mark or "."].fullmatch(text):
        text = text.replace(other_mark, "").replace(" ", "")
    elif other_mark in text and re.fullmatch(r"[+-]?\d*[.,]\d+", text):
        raise BadCell(
            index,
            f"{quote(cell)} has a decimal '{other_mark}' where the rows above have "
            f"'{mark or '.'}'. Use one throughout.",
        )
    try:
        if "_" not in text:
            return float(text.replace(",", ".") if mark == "," else text)
    except ValueError:
        pass
    raise BadCell(index, f"{quote(cell)} is not a number. Correct it, or remove the row.")


def to_integers(cells: Sequence[str], mark: str | None) -> Array:
    numbers = to_numbers(cells, mark)
    is_integer = (numbers == np.rint(numbers)) & (np.abs(numbers) < 2**53)
    if not is_integer.all():
        index = int(np.argmin(is_integer))
        raise BadCell(
            index,
            f"{quote(cells[index])} is not a whole number of up to 15 digits. Number them 0, 1, 2.",
        )
    return numbers.astype(np.int64)


class LabelColumn:
    """A column of ids or layers: integers while every cell is one, and text otherwise."""

    def __init__(self, blank: str | None = None) -> None:
        self._blank = blank  # An empty cell stands for this text. With None, it is an error.
        self._chunks: list[Array] = []
        self._codes: dict[str, int] | None = None

    def add(self, cells: Sequence[str]) -> None:
        texts = list(map(str.strip, cells))
        if "" in texts:
            if self._blank is None:
                raise BadCell(texts.index(""), "the cell is empty. Fill it in, or remove the row.")
            texts = [text or self._blank for text in texts]
        if self._codes is None:
            if (numbers := _as_integers(texts)) is not None:
                self._chunks.append(numbers)
                return
            self._codes = {}
            self._chunks = [self._encode(map(str, chunk.tolist())) for chunk in self._chunks]
        self._chunks.append(self._encode(texts))

    def add_values(self, values: Array) -> None:
        """Add integers or texts from another parser, which must have kept spellings such as 007."""
        if values.dtype.kind == "i" and self._codes is None:
            self._chunks.append(values.astype(np.int64))
            return
        import pandas as pd

        codes, distinct = pd.factorize(values)
        try:
            self.add(list(map(str, distinct.tolist())))
        except BadCell as error:
            raise BadCell(int(np.argmax(codes == error.index)), str(error)) from None
        self._chunks[-1] = self._chunks[-1][codes]

    def finish(self) -> tuple[Array, list[str] | None]:
        """Return (integers, None), or for text, (codes, the names that they stand for)."""
        values = np.concatenate(self._chunks)
        return values, None if self._codes is None else list(self._codes)

    def _encode(self, texts: Iterable[str]) -> Array:
        codes = self._codes
        assert codes is not None
        texts = (text if text.isascii() else normalize("NFC", text) for text in texts)
        return np.array([codes.setdefault(text, len(codes)) for text in texts], np.int64)


def _as_integers(texts: list[str]) -> Array | None:
    """Return the texts as integers, or None if any is not one.

    7 and 7.0 are the integer 7, but 007 is a name, and may differ from 7.
    """
    try:
        numbers = list(map(int, texts))
        if list(map(str, numbers)) == texts:
            return np.array(numbers, np.int64)
    except (ValueError, OverflowError):
        pass
    if all(map(_SCIENTIFIC.fullmatch, texts)):  # NumPy's savetxt writes integers in this form.
        values = np.array(texts, float)
        is_integer = (values == np.rint(values)) & (np.abs(values) < 2**53)
        return values.astype(np.int64) if is_integer.all() else None
    matches = [match[1] for match in map(_INTEGER.fullmatch, texts) if match]
    try:
        return np.array(list(map(int, matches)), np.int64) if len(matches) == len(texts) else None
    except OverflowError:
        return None


def frame_numbers(
    values: Array, texts: list[str] | None, are_times: bool, mark: str | None
) -> Array:
    """Derive frame numbers from a column of times or image names.

    Integers are kept, other numeric times are numbered in ascending order, and names are numbered
    in order of first appearance.
    """
    if texts is None or not are_times or all(map(_CLOCK_OR_DATE.search, texts)):
        return values
    try:
        times = to_numbers(texts, mark or ",")
        if len(non_finite := np.flatnonzero(~np.isfinite(times))):
            raise BadCell(
                non_finite[0], f"{quote(texts[non_finite[0]])} is not a time. Correct it."
            )
    except BadCell as error:
        raise BadCell(int(np.argmax(values == error.index)), str(error)) from None
    return np.unique(times, return_inverse=True)[1][values]
