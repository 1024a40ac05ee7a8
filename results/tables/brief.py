"""A run in one screen: the answer first, and only the figures that it rests on."""

import textwrap
from itertools import groupby

from ..analysis.outcome import Outcome
from ..analysis.scaling import Scaling, curves
from ..analysis.summary import Row, races
from ..text import Section, conclusion
from ..text.captions import label, overtaking_size, size_heading
from ..text.numbers import NOTHING
from ..text.standing import single_row_section
from ..text.verdict import alerts, gate_of, verdict_of
from .cells import time_cell
from .run import TRUE_SHARE, ranking, true_shares
from .sweep import main_table
from .table import Cell, TextTable

WIDTH = 100
_INDENT = 2  # of the lines under a heading


def brief_of(outcome: Outcome) -> list[Section | TextTable]:
    rows, run = outcome.rows, outcome.run
    if run.recommendation or run.tuning:
        advice = run.recommendation
        code = [advice.python, *advice.libraries.values()] if advice else []
        return [
            each if each[1] and each[1] in code else _wrapped(each)
            for each in verdict_of(outcome, True)
        ]
    if outcome.sweeps:
        tables = [main_table(sweep, run) for sweep in outcome.sweeps]
        return [*map(_wrapped, verdict_of(outcome)), *tables]
    if len(rows) == 1:
        return [_wrapped(single_row_section(rows[0], run))]
    if not outcome.scaling:
        return [*map(_wrapped, verdict_of(outcome)), *(ranking(race, run) for race in races(rows))]
    answer = _wrapped(("\n".join(conclusion.answer(outcome)), []))
    blocks = [*map(_wrapped, alerts(outcome)), answer, *_time_tables(outcome)]
    if explanations := conclusion.explanations(outcome):
        blocks.append(("", _wrap_lines(explanations, WIDTH)))
    return [*blocks, *map(_wrapped, gate_of(outcome))]


def _wrap_lines(sentences: list[str], width: int) -> list[str]:
    wrapper = textwrap.TextWrapper(
        width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    parts = [part for sentence in sentences for part in sentence.splitlines()]
    return [line for part in parts for line in wrapper.wrap(part)]


def _wrapped(section: Section) -> Section:
    heading, sentences = section
    return "\n".join(_wrap_lines([heading], WIDTH)), _wrap_lines(sentences, WIDTH - _INDENT)


def _time_tables(outcome: Outcome) -> list[TextTable]:
    """Scenes that have the same sizes share a table, so that their columns line up."""
    fits = {(each.scene, each.strategy): each for each in outcome.scaling}
    scenes = [list(rows) for _, rows in groupby(outcome.rows, lambda row: row.scene)]
    tables = []
    for _, same_sizes in groupby(scenes, lambda rows: sorted({row.n for row in rows})):
        lines = [line for rows in same_sizes for line in _scene_lines(rows, fits)]
        tables.append(TextTable("", [], lines))
    note = "Time grows as n^exponent."
    if not outcome.run.settings.test_cost_ns:
        note = (
            "Past a fixed cost, time grows as n^exponent. "
            "For a script's slow tests, add --test-cost 20ns."
        )
    tables[0].title = "ms per frame at each number of objects, n."
    if any(row.overhead_dominates for row in outcome.rows):
        tables[0].title += " A time with ~ is mostly the cost of a call."
    tables[-1].notes.append(note)
    return tables


def _scene_lines(rows: list[Row], fits: dict[tuple[str, str], Scaling]) -> list[list[Cell]]:
    by_strategy = list(curves(rows).values())
    has_brute = any(each.overtakes_brute for each in fits.values())
    headings = [rows[0].scene, *map(size_heading, by_strategy[0]), "exponent"]
    if has_brute:
        headings.append("overtakes brute")
    lines = [[Cell(heading, "heading") for heading in headings]]
    for curve in by_strategy:
        key = curve[0].scene, curve[0].strategy
        fit = fits.get(key) or Scaling(curve[0].strategy, curve[0].scenario)
        line = [Cell(f"  {label(curve[0])}"), *(time_cell(row, digits=2) for row in curve)]
        line.append(Cell(NOTHING if fit.net_exponent is None else f"{fit.net_exponent:.2f}"))
        if has_brute:
            line.append(Cell(overtaking_size(fit)))
        lines.append(line)
    if shares := true_shares(rows):
        line = [Cell(f"  {TRUE_SHARE}", "faint"), *shares]
        lines.append(line + [Cell("")] * (len(headings) - len(line)))
    return lines
