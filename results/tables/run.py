"""Which tables a run gets, and what they contain."""

import math
from collections.abc import Callable

from ...core.text import plural
from ...core.units import format_bytes
from ..analysis.outcome import Outcome
from ..analysis.scaling import curves
from ..analysis.stats import RULES
from ..analysis.summary import Row, in_order, races, ratio
from ..store.advice import Tuning
from ..store.records import Run
from ..text.captions import (
    label,
    overtaking_size,
    scene_caption,
    size_heading,
)
from ..text.numbers import NOTHING, count, describe_ratio, figure, percent, short
from .cells import status_cell, time_cell
from .sweep import sweep_tables
from .table import Cell, TextTable

COUNTER_NAMES = {
    "in_parents": "objects stuck in parents",
    "max_objects": "a node splits past",
    "in_root": "objects in the root",
    "cell_size": "cell size",
    "mean_occupancy": "objects per occupied cell",
    "max_occupancy": "objects in the fullest cell",
    "layer_pairs": "layer pairs visited",
}
TRUE_SHARE = "box pairs true"
_OVERHEAD_NOTE = (
    "~ Over half of this is the strategy's fixed cost: what it takes even for two boxes."
)


def tables_of(outcome: Outcome) -> list[TextTable]:
    rows, run = outcome.rows, outcome.run
    if run.tuning:
        return [ranking(rows, run), tuning_table(run.tuning)]
    if outcome.sweeps:
        return [table for sweep in outcome.sweeps for table in sweep_tables(sweep, run)]
    if len(rows) == 1:
        return [_details_table(rows[0], run)]
    scenarios = list(dict.fromkeys(row.scene for row in rows))
    by_scenario = [[row for row in rows if row.scene == name] for name in scenarios]
    tables = []
    for scenario_rows in by_scenario:
        swept = len(races(scenario_rows)) > 1
        if swept:
            tables += [_times_table(scenario_rows, run), _counts_table(scenario_rows, run)]
        tables.append(ranking(races(scenario_rows)[-1], run, swept))
    if outcome.scaling:
        tables.append(_scaling_table(outcome))
    return tables


def tuning_table(tuning: Tuning) -> TextTable:
    """Every setting that was tried, the fastest first."""
    names = list(tuning.axes)
    lines = [
        [
            *(Cell(str(point.settings.get(name, "default"))) for name in names),
            Cell(figure(point.ms), "", point.ms) if point.ms else Cell(point.status, "faint"),
        ]
        for point in sorted(tuning.points, key=lambda point: point.ms or math.inf)
    ]
    note = "These trials are short, so small differences are noise. A longer race picked the best."
    return TextTable("The settings that were tried", [*names, "ms per frame"], lines, [note])


def _notes(rows: list[Row], run: Run) -> list[str]:
    caption = scene_caption(max(rows, key=lambda row: row.scaled_from or 0), run)
    if any(row.overhead_dominates for row in rows):
        return [caption, _OVERHEAD_NOTE]
    return [caption]


def _interval(row: Row) -> str:
    return NOTHING if row.ms_low is None else f"{figure(row.ms_low)} to {figure(row.ms_high)}"


def _memory(row: Row) -> Cell:
    return Cell(
        NOTHING if row.peak_bytes is None else format_bytes(row.peak_bytes), "", row.peak_bytes
    )


def _details_table(row: Row, run: Run) -> TextTable:
    lines = [
        ("status", Cell("ok, every frame verified", "good") if row.samples else status_cell(row))
    ]
    if row.samples:
        mean = "ms per frame, mean" if row.timing == "steady" else "ms per fresh build, mean"
        lines += [(mean, time_cell(row))]
        figures = {
            f"  95% interval, {plural(row.replays, 'replay')}": _interval(row),
            "  p95": figure(row.ms_p95),
            "  worst": figure(row.ms_worst),
            "  update / search": f"{figure(row.update_ms)} / {figure(row.search_ms)}",
            "  fixed cost, for two boxes": figure(row.overhead_ms, 2),
            "  conversions, not counted": figure(row.untimed_ms),
            "first build, ms": figure(row.first_build_ms),
            f"share of a {run.settings.budget_ms:.3g} ms frame": percent(row.budget_share),
            "peak memory": _memory(row).text,
            "threads": str(row.threads),
            f"{run.workload.found} per frame": count(row.pairs_per_frame),
            "tests per frame": count(row.tests_per_frame),
            "tests saved against brute force": percent(row.tests_saved),
        }
        if row.untimed_ms is None:
            del figures["  conversions, not counted"]
        for name, value in row.counters.items():
            figures[COUNTER_NAMES.get(name, name.replace("_", " "))] = count(value)
        lines += [(name, Cell(text)) for name, text in figures.items()]
    title = f"{label(row)} on {row.scene}, n = {row.n:,}"
    return TextTable(title, [], [[Cell(name), cell] for name, cell in lines], _notes([row], run))


def _by_size(rows: list[Row], cell: Callable[[Row], Cell]) -> tuple[list[str], list[list[Cell]]]:
    lines = curves(rows).values()
    sizes = map(size_heading, next(iter(lines)))
    return ["n", *sizes], [[Cell(label(line[0])), *map(cell, line)] for line in lines]


def _times_table(rows: list[Row], run: Run) -> TextTable:
    notes = _notes(rows, run)
    return TextTable(f"{rows[0].scene}: ms per frame", *_by_size(rows, time_cell), notes)


def true_shares(rows: list[Row]) -> list[Cell]:
    """The share of box pairs whose circles touch, by size. Empty unless circles were asked for."""
    shares = [race[0].true_share for race in races(rows)]
    if all(share is None for share in shares):
        return []
    return [Cell(percent(share), "faint", share) for share in shares]


def _counts_table(rows: list[Row], run: Run) -> TextTable:
    headings, lines = _by_size(
        rows, lambda r: Cell(short(r.tests_per_frame), "", r.tests_per_frame)
    )
    found = [
        max(race, key=lambda row: row.pairs_per_frame or row.replays > 0) for race in races(rows)
    ]
    pairs = [Cell(short(row.pairs_per_frame), "good", row.pairs_per_frame) for row in found]
    lines.insert(0, [Cell(f"{run.workload.found} found"), *pairs])
    if shares := true_shares(rows):
        lines.insert(1, [Cell(TRUE_SHARE), *shares])
    return TextTable(
        f"{rows[0].scene}: {run.workload.found}, and box tests, per frame", headings, lines
    )


def against_best(row: Row, order: list[Row]) -> Cell:
    best, has_rivals = order[0], sum(each.ranked for each in order) > 1
    if row is best and has_rivals:
        margin = RULES[row.method].tie_margin
        words = {"undecided": "ahead, not surely", "tie": f"tie, within {margin:.0%}"}
        return Cell(words.get(row.conclusion or "", "fastest"), "good", 1)
    if row is best or row.rank is None or not (against := ratio(row, best)):
        return Cell(NOTHING)
    return Cell(describe_ratio(against), "good" if row.conclusion == "tie" else "", against.value)


def ranking(race: list[Row], run: Run, swept: bool = False) -> TextTable:
    order = in_order(race) + [row for row in race if not row.ranked]
    headings = ["strategy", "ms", "95% interval", "p95", "worst", "memory", "against the fastest"]
    lines = [
        [
            Cell(label(row)),
            time_cell(row),
            Cell(_interval(row), "faint", row.ms_low),
            Cell(figure(row.ms_p95), "", row.ms_p95),
            Cell(figure(row.ms_worst), "", row.ms_worst),
            _memory(row),
            against_best(row, order),
        ]
        for row in order
    ]
    notes, droppable = [], ("memory", "worst", run.workload.found, "p95", "tests")
    if not swept:
        headings[6:6] = [run.workload.found, "tests"]
        for line, row in zip(lines, order, strict=True):
            line[6:6] = [Cell(short(v), "", v) for v in (row.pairs_per_frame, row.tests_per_frame)]
        notes = _notes(race, run)
    return TextTable(
        f"{race[0].scene}, n = {race[0].n:,}", headings, lines, notes, droppable=droppable
    )


def _scaling_table(outcome: Outcome) -> TextTable:
    def power(value: float | None) -> Cell:
        return Cell(NOTHING if value is None else f"{value:.2f}", "", value)

    lines = [
        [
            Cell(s.scene),
            Cell(outcome.label_of(s.strategy)),
            power(s.exponent),
            power(s.net_exponent),
            power(s.tests_exponent),
            Cell(f"{short(s.fitted_from)} to {short(s.fitted_to)}" if s.exponent else NOTHING),
            Cell(overtaking_size(s)),
        ]
        for s in outcome.scaling
    ]
    headings = ["scenario", "strategy", "time", "net", "tests", "fitted over", "overtakes brute"]
    notes = ["An exponent of 1 is O(n), and 2 is O(n²). Net time is without the fixed cost."]
    return TextTable(
        "Fitted exponents", headings, lines, notes, labels=2, droppable=("fitted over",)
    )
