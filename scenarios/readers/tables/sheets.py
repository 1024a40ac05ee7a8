"""Streaming the rows of a workbook's sheets as text, so that a huge sheet needs little memory."""

import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import MAX_SHEET_CELLS, ExpansionLimit

_MAX_ROWS = 1_048_576  # This is Excel's limit for one sheet.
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
            ExcelReader(path, read_only=True, data_only=data_only, keep_links=False)
            for data_only in (True, False)
        )
        for reader in (values, formulas):
            stack.enter_context(closing(reader.archive))
            reader.read()
        workbook_xml = values.archive.read(values.parser.workbook_part_name)
        is_stale = bool(_NOT_CALCULATED.search(workbook_xml))
        parts = {info.name: link.target for info, link in values.parser.find_sheets()}
        if len(set(parts.values())) < len(values.wb.sheetnames):
            raise ValueError("two sheets are the same part of the file")
        remedy = "Delete the cells that lie far to the right."
        allowance = ExpansionLimit(
            MAX_SHEET_CELLS, "cells, counting from column A", str(path), remedy
        )
        yield [
            Sheet(
                path,
                value_sheet,
                formula_sheet,
                values.archive.read(parts[value_sheet.title]),
                is_stale,
                allowance,
            )
            for value_sheet, formula_sheet in zip(
                values.wb.worksheets, formulas.wb.worksheets, strict=True
            )
        ]


class Sheet:
    def __init__(
        self,
        path: Path,
        values: Any,
        formulas: Any,
        xml: bytes,
        is_stale: bool,
        allowance: ExpansionLimit,
    ) -> None:
        """`is_stale` says that the workbook asks for its formulas to be calculated on opening."""
        from openpyxl.utils import range_boundaries

        self.name, self.is_hidden = values.title, values.sheet_state != "visible"
        self.hidden_rows = sum(1 for _ in _HIDDEN_ROW.finditer(xml))
        self._path, self._values, self._is_stale = path, values, is_stale
        self._formulas = formulas if _FORMULA.search(xml) else None
        self._allowance = allowance
        # These are the rows seen so far whose formulas give only empty text.
        self.blank_formula_rows: set[int] = set()
        # This maps a first row to the column, from 0, and the last row of each merged cell there.
        self._merged: dict[int, list[tuple[int, int]]] = {}
        for match in _MERGED.finditer(xml):
            column, first, _, last = (side or 0 for side in range_boundaries(match[1].decode()))
            self._merged.setdefault(first, []).append((column - 1, last))
        # The size that a sheet states may be wrong, and would make every row as wide as the widest.
        values.reset_dimensions()
        formulas.reset_dimensions()

    def location(self, row: int, column: int) -> str:
        from openpyxl.utils import get_column_letter

        cell = f"{get_column_letter(column + 1)}{row}"
        return f"{self._path}, sheet {quote(self.name)}, row {row}, cell {cell}"

    def rows(self, used_columns: set[int] | None, header_row: int = 0) -> Iterator[list[str]]:
        """Yield the rows from row 1, each up to its last value.

        Below `header_row`, a formula in one of `used_columns` must have a stored value, and a
        merged cell in one repeats its value in each of its rows. None stands for all columns.
        """
        # This maps a column to the value of its merged cell, and that cell's last row.
        merged_values: dict[int, tuple[str, int]] = {}
        first_zero, is_calculated = [], not self._is_stale
        for number, values, formulas in self._cells():
            cells = _texts(values) if values else []
            if number <= header_row or not values:
                yield cells
                continue
            for column in range(len(formulas)) if used_columns is None else sorted(used_columns):
                if column < len(formulas) and formulas[column].data_type == "f":
                    cell = values[column]
                    # An empty text is a value, and is stored with a type of its own.
                    if cell.value is None and cell.data_type == "n":
                        raise self._missing_value_error(number, column)
                    if cell.value == 0:
                        first_zero = first_zero or [(number, column)]
                    elif cell.value is not None:
                        is_calculated = True
                    elif not cells:
                        self.blank_formula_rows.add(number)
            for column, last in self._merged.get(number, ()):
                if column < len(cells) and (used_columns is None or column in used_columns):
                    merged_values[column] = cells[column], last
            for column, (text, last) in merged_values.items() if cells else ():
                if number <= last:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            yield cells
        if first_zero and not is_calculated:
            # Some libraries store 0 for every formula, and rely on the spreadsheet to recalculate.
            raise self._missing_value_error(*first_zero[0])

    def _missing_value_error(self, row: int, column: int) -> InputError:
        return InputError(
            f"{self.location(row, column)}: its formula has no stored value. "
            "Open the workbook in a spreadsheet program, and save it."
        )

    def _cells(self) -> Iterator[tuple[int, Any, Any]]:
        """Yield each row's number, its cells as values, and as formulas if the sheet has any."""
        formulas = itertools.repeat(()) if self._formulas is None else self._formulas.iter_rows()
        for number, row in enumerate(self._values.iter_rows(), 1):
            if number > _MAX_ROWS:
                raise LimitError(
                    f"{self._path}, sheet {quote(self.name)}: a cell lies below row "
                    f"{_MAX_ROWS:,}, which is a sheet's last. Delete it."
                )
            try:
                if row:
                    self._allowance.spend(len(row))
            except LimitError as error:
                location = self.location(number, len(row) - 1)
                raise LimitError(
                    str(error).replace(str(self._path), f"{location}: the workbook", 1)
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
