"""The cells of a table as numbers and names, a column of many rows at a time."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from ....core.errors import quote
from ....core.frame import Array

# Spaces and apostrophes that group digits. The last two are bytes of Windows' Western encoding.
_TIDY = {0x2212: "-"} | dict.fromkeys([0xA0, 0x202F, 0x2019, ord("'"), 0xDCA0, 0xDC92], " ")
# A cell such as 1,234 may be over a thousand, or a little over one.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ]\d{3})+(,\d*)?"),
}
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9]\d{0,18}))(?:[.,]0+)?")
_CLOCK_OR_DATE = re.compile(r"\d[-:/]\w|\d\.\d+\.\d|\d\s*m?s$")
_SCIENTIFIC = re.compile(r"-?\d\.\d+[eE][+-]\d\d")


class BadCell(ValueError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that some cell proves to be the decimal one, or None if 1,234 could be either."""
    doubtful, plain = set(), False
    for cell in cells:
        marks = re.findall(r"[.,]", cell)
        if _AMBIGUOUS.fullmatch(cell.strip().translate(_TIDY)):
            doubtful.add(marks[0])
        elif marks and marks.count(marks[-1]) == 1:
            return marks[-1]
        elif marks:  # a mark that repeats groups thousands
            return "." if marks[-1] == "," else ","
        else:
            plain = True
    if doubtful == {","} and separator == ";":
        return ","
    if doubtful == {"."} and separator == ";" and plain:
        return None
    return None if "," in doubtful else "."


def to_numbers(cells: Sequence[str], mark: str | None) -> Array:
    if mark is not None:
        together = "\0".join(cells)
        try:
            if mark == "." and "_" not in together:
                return np.fromiter(map(float, cells), np.float64, len(cells))
            if mark == "," and "." not in together and "_" not in together:
                pointed = together.replace(",", ".").split("\0")
                return np.fromiter(map(float, pointed), np.float64, len(cells))
        except ValueError:
            pass
    return np.array([_to_number(index, cell, mark) for index, cell in enumerate(cells)])


def _to_number(index: int, cell: str, mark: str | None) -> float:
    text = normalize("NFKC", cell).translate(_TIDY).strip()
    if not text:
        raise BadCell(index, "the cell is empty. Fill it in, or remove the row.")
    if mark is None and _AMBIGUOUS.fullmatch(text):
        raise BadCell(
            index,
            f"{quote(cell)} could be a fraction or thousands. "
            "Save the file with commas between columns, and no thousands separators.",
        )
    other = "." if mark == "," else ","
    if _GROUPED[mark or "."].fullmatch(text):
        text = text.replace(other, "").replace(" ", "")
    elif other in text and re.fullmatch(r"[+-]?\d*[.,]\d+", text):
        raise BadCell(
            index,
            f"{quote(cell)} has a decimal '{other}' where the rows above have "
            f"'{mark or '.'}'. Use one throughout.",
        )
    try:
        if "_" not in text:
            return float(text.replace(",", ".") if mark == "," else text)
    except ValueError:
        pass
    raise BadCell(index, f"{quote(cell)} is not a number. Correct it, or remove the row.")


def to_whole_numbers(cells: Sequence[str], mark: str | None) -> Array:
    numbers = to_numbers(cells, mark)
    whole = (numbers == np.rint(numbers)) & (np.abs(numbers) < 2**53)
    if not whole.all():
        index = int(np.argmin(whole))
        raise BadCell(
            index,
            f"{quote(cells[index])} is not a whole number of up to 15 digits. Number them 0, 1, 2.",
        )
    return numbers.astype(np.int64)


class Names:
    """A column of ids or layers: integers while every cell is one, and text otherwise."""

    def __init__(self, blank: str | None = None) -> None:
        self._blank = blank  # what an empty cell stands for; None refuses it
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
        """Integers or texts that another parser has read, in which no spelling has been lost."""
        if values.dtype.kind == "i" and self._codes is None:
            self._chunks.append(values.astype(np.int64))
            return
        import pandas as pd

        places, distinct = pd.factorize(values)
        try:
            self.add(list(map(str, distinct.tolist())))
        except BadCell as error:
            raise BadCell(int(np.argmax(places == error.index)), str(error)) from None
        self._chunks[-1] = self._chunks[-1][places]

    def finish(self) -> tuple[Array, list[str] | None]:
        """The integers; or for text, codes and the names that they stand for."""
        values = np.concatenate(self._chunks)
        return values, None if self._codes is None else list(self._codes)

    def _encode(self, texts: Iterable[str]) -> Array:
        codes = self._codes
        assert codes is not None
        texts = (text if text.isascii() else normalize("NFC", text) for text in texts)
        return np.array([codes.setdefault(text, len(codes)) for text in texts], np.int64)


def _as_integers(texts: list[str]) -> Array | None:
    """7 and 7.0 are the integer 7. 007 is a name, and may differ from 7."""
    try:
        numbers = list(map(int, texts))
        if list(map(str, numbers)) == texts:
            return np.array(numbers, np.int64)
    except (ValueError, OverflowError):
        pass
    if all(map(_SCIENTIFIC.fullmatch, texts)):  # as NumPy's savetxt writes them
        values = np.array(texts, float)
        whole = (values == np.rint(values)) & (np.abs(values) < 2**53)
        return values.astype(np.int64) if whole.all() else None
    matches = [match[1] for match in map(_WHOLE.fullmatch, texts) if match]
    try:
        return np.array(list(map(int, matches)), np.int64) if len(matches) == len(texts) else None
    except OverflowError:
        return None


def frame_numbers(
    values: Array, texts: list[str] | None, are_times: bool, mark: str | None
) -> Array:
    """Whole numbers stay. Other times are numbered in order, and names as they first appear."""
    if texts is None or not are_times or all(map(_CLOCK_OR_DATE.search, texts)):
        return values
    try:
        times = to_numbers(texts, mark or ",")
        if len(endless := np.flatnonzero(~np.isfinite(times))):
            raise BadCell(endless[0], f"{quote(texts[endless[0]])} is not a time. Correct it.")
    except BadCell as error:
        raise BadCell(int(np.argmax(values == error.index)), str(error)) from None
    return np.unique(times, return_inverse=True)[1][values]
