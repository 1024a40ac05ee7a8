"""The cells that tables of times share."""

from ..analysis.summary import Row
from ..text.numbers import figure
from .table import Cell


def status_cell(row: Row) -> Cell:
    return Cell(row.status, "bad" if row.failed else "faint")


def time_cell(row: Row, digits: int = 3) -> Cell:
    if row.status != "ok":
        return status_cell(row)
    mark = "~" if row.overhead_dominates else ""
    if row.doubted or row.noisy:
        mark = "?" if row.doubted else "*"
    tone = "good" if row.conclusion in ("fastest", "tie") else ""
    return Cell(mark + figure(row.ms_per_frame, digits), tone, row.ms_per_frame)
