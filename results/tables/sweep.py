"""The tables of a run that varies its scenario."""

from collections.abc import Callable

from ..analysis.summary import Row
from ..analysis.sweep import ParameterSweep, winner_of
from ..store.records import Run, value_text
from ..text.captions import label, scene_caption
from ..text.numbers import NOTHING, figure, short
from ..text.sweep import winner_names
from .cells import time_cell
from .table import Cell, TextTable


def main_table(sweep: ParameterSweep, run: Run) -> TextTable:
    """The times along one axis, or the winners over two."""
    if len(sweep.axes) == 1:
        table = _by_value(sweep, f"{sweep.title}: ms per frame", time_cell)
    else:
        table = _winners_table(sweep)
    # The scenes may differ in their frames or their world.
    if len(captions := {scene_caption(row, run) for row in sweep.rows}) == 1:
        table.notes.append(captions.pop())
    return table


def sweep_tables(sweep: ParameterSweep, run: Run) -> list[TextTable]:
    if len(sweep.axes) == 1:
        return [main_table(sweep, run), _tests_table(sweep, sweep.title, run)]
    tables, (key, values) = [main_table(sweep, run)], sweep.axes[1]
    for index, value in enumerate(values):
        line = sweep.along_first_axis(index)
        title = line.title if key == "n" else f"{line.title}, {key}={value_text(value)}"
        tables += [_by_value(line, f"{title}: ms per frame", time_cell)]
        tables += [_tests_table(line, title, run)]
    return tables


def _by_value(sweep: ParameterSweep, title: str, cell: Callable[[Row], Cell]) -> TextTable:
    axis = sweep.axes[0]
    values = [value_text(axis.values[place]) for (place,) in sweep.races]
    lines = [[Cell(label(rows[0])), *map(cell, rows)] for rows in sweep.curves().values()]
    return TextTable(title, [axis.key, *values], lines)


def _tests_table(sweep: ParameterSweep, title: str, run: Run) -> TextTable:
    table = _by_value(
        sweep,
        f"{title}: {run.workload.found}, and box tests, per frame",
        lambda row: Cell(short(row.tests_per_frame), "", row.tests_per_frame),
    )
    found = [
        next((row.pairs_per_frame for row in race if row.status == "ok"), None)
        for race in sweep.races.values()
    ]
    cells = [Cell(short(each), "good", each) for each in found]
    table.rows.insert(0, [Cell(f"{run.workload.found} found"), *cells])
    return table


def _winner_cell(race: list[Row] | None) -> Cell:
    if race and len(race) == 1:
        return time_cell(race[0])
    winner = winner_of(race or [])
    if not winner.leaders:
        return Cell(NOTHING, "faint")
    if not winner.is_clear:
        return Cell(f"{'tie: ' if winner.is_tie else '? '}{winner_names(winner)}", "faint")
    lead = (
        f" {figure(winner.lead.value, 3 if winner.lead.value < 2 else 2)}×" if winner.lead else ""
    )
    return Cell(winner_names(winner) + lead)


def _winners_table(sweep: ParameterSweep) -> TextTable:
    """The first key runs down the side, since it usually has more values."""
    down, across = sweep.axes
    headings = [down.key, *(f"{across.key}={value_text(value)}" for value in across.values)]
    lines = [
        [
            Cell(value_text(value)),
            *(_winner_cell(sweep.races.get((y, x))) for x in range(len(across.values))),
        ]
        for y, value in enumerate(down.values)
    ]
    if len(sweep.rows) == len(sweep.races):
        return TextTable(f"{sweep.title}: ms per frame", headings, lines)
    table = TextTable(f"{sweep.title}: the fastest, and its lead over the next", headings, lines)
    if any(cell.text.startswith("? ") for line in lines for cell in line):
        table.notes.append("? This run cannot tell which of these is the fastest.")
    return table
