"""The rows of a workbook's sheets as text, one at a time, so that a vast sheet costs no memory."""

import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import MAX_SHEET_CELLS, Allowance

_LAST_ROW = 1_048_576  # of a sheet in Excel
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\s[^<>]*hidden=["'](?:1|true)""")
_NOT_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


@contextmanager
def open_sheets(path: Path) -> Iterator[list["Sheet"]]:
    try:
        from openpyxl.reader.excel import ExcelReader
    except ImportError:
        raise InputError(
            f"{path}: workbooks need the extra `tables`. Run: pip install openpyxl"
        ) from None
    with ExitStack() as stack:
        # openpyxl gives either the values of cells or their formulas, so it is opened for each.
        values, formulas = (
            ExcelReader(path, read_only=True, data_only=only, keep_links=False)
            for only in (True, False)
        )
        for reader in (values, formulas):
            stack.enter_context(closing(reader.archive))
            reader.read()
        book = values.archive.read(values.parser.workbook_part_name)
        is_stale = bool(_NOT_CALCULATED.search(book))
        parts = {about.name: link.target for about, link in values.parser.find_sheets()}
        if len(set(parts.values())) < len(values.wb.sheetnames):
            raise ValueError("two sheets are the same part of the file")
        remedy = "Delete the cells that lie far to the right."
        allowance = Allowance(MAX_SHEET_CELLS, "cells, counting from column A", str(path), remedy)
        yield [
            Sheet(path, own, other, values.archive.read(parts[own.title]), is_stale, allowance)
            for own, other in zip(values.wb.worksheets, formulas.wb.worksheets, strict=True)
        ]


class Sheet:
    def __init__(
        self,
        path: Path,
        values: Any,
        formulas: Any,
        xml: bytes,
        is_stale: bool,
        allowance: Allowance,
    ) -> None:
        """`is_stale` says that the workbook asks for its formulas to be calculated on opening."""
        from openpyxl.utils import range_boundaries

        self.name, self.is_hidden = values.title, values.sheet_state != "visible"
        self.hidden_rows = sum(1 for _ in _HIDDEN_ROW.finditer(xml))
        self._path, self._values, self._is_stale = path, values, is_stale
        self._formulas = formulas if _FORMULA.search(xml) else None
        self._allowance = allowance
        self.blank_formula_rows: set[int] = set()  # those seen so far whose formulas give no text
        # By first row: the column of each merged cell, counted from 0, and its last row.
        self._merged: dict[int, list[tuple[int, int]]] = {}
        for match in _MERGED.finditer(xml):
            column, first, _, last = (side or 0 for side in range_boundaries(match[1].decode()))
            self._merged.setdefault(first, []).append((column - 1, last))
        # The size that a sheet states may be wrong, and would make every row as wide as the widest.
        values.reset_dimensions()
        formulas.reset_dimensions()

    def place(self, row: int, column: int) -> str:
        from openpyxl.utils import get_column_letter

        cell = f"{get_column_letter(column + 1)}{row}"
        return f"{self._path}, sheet {quote(self.name)}, row {row}, cell {cell}"

    def rows(self, used: set[int] | None, header_row: int = 0) -> Iterator[list[str]]:
        """From row 1, each up to its last value.

        Below `header_row`, a formula must have a value if it is in a `used` column, or in any
        column if that is None. There, a merged cell gives its value to each of its rows.
        """
        carried: dict[int, tuple[str, int]] = {}  # by column: a value, and the last row it is for
        zeros, is_calculated = [], not self._is_stale
        for number, values, formulas in self._cells():
            cells = _texts(values) if values else []
            if number <= header_row or not values:
                yield cells
                continue
            for column in range(len(formulas)) if used is None else sorted(used):
                if column < len(formulas) and formulas[column].data_type == "f":
                    cell = values[column]
                    # An empty text is a value, and is stored with a type of its own.
                    if cell.value is None and cell.data_type == "n":
                        raise self._no_value(number, column)
                    if cell.value == 0:
                        zeros = zeros or [(number, column)]
                    elif cell.value is not None:
                        is_calculated = True
                    elif not cells:
                        self.blank_formula_rows.add(number)
            for column, last in self._merged.get(number, ()):
                if column < len(cells) and (used is None or column in used):
                    carried[column] = cells[column], last
            for column, (text, last) in carried.items() if cells else ():
                if number <= last:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            yield cells
        if zeros and not is_calculated:
            # Some libraries store 0 for every formula, and leave the rest to the spreadsheet.
            raise self._no_value(*zeros[0])

    def _no_value(self, row: int, column: int) -> InputError:
        return InputError(
            f"{self.place(row, column)}: its formula has no stored value. "
            "Open the workbook in a spreadsheet program, and save it."
        )

    def _cells(self) -> Iterator[tuple[int, Any, Any]]:
        """Each row's number, its cells as values, and as formulas if the sheet has any."""
        formulas = itertools.repeat(()) if self._formulas is None else self._formulas.iter_rows()
        for number, row in enumerate(self._values.iter_rows(), 1):
            if number > _LAST_ROW:
                raise LimitError(
                    f"{self._path}, sheet {quote(self.name)}: a cell lies below row "
                    f"{_LAST_ROW:,}, which is a sheet's last. Delete it."
                )
            try:
                if row:
                    self._allowance.spend(len(row))
            except LimitError as error:
                place = self.place(number, len(row) - 1)
                raise LimitError(
                    str(error).replace(str(self._path), f"{place}: the workbook", 1)
                ) from None
            yield number, row, next(formulas)


def _texts(row: Any) -> list[str]:
    values = [cell.value for cell in row]
    while values and values[-1] is None:
        values.pop()
    return ["" if value is None else _text(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).replace("\n", " ").replace("\r", " ")
