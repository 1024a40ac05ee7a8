"""Two runs side by side, as a table."""

from ...core.text import plural
from ..analysis.diff import Diff
from ..text.numbers import NOTHING, figure
from .table import Cell, TextTable


def diff_table(diff: Diff) -> TextTable:
    def signed(share: float | None) -> Cell:
        return Cell(NOTHING if share is None else f"{share:+.1%}" if share else "0%")

    lines = [
        [
            Cell(row.label),
            Cell(row.scene),
            Cell(f"{c.n:,}"),
            Cell(figure(c.old_ms) if c.old_status in ("ok", None) else c.old_status),
            Cell(figure(c.new_ms) if c.new_status in ("ok", None) else c.new_status),
            *map(signed, (c.time_change, c.tests_change, c.pairs_change)),
            Cell(c.verdict, "bad" if c.regression else "faint"),
        ]
        for c, row in zip(diff.changes, diff.rows, strict=True)
    ]
    failures = sum(change.regression for change in diff.changes)
    headings = ["strategy", "scenario", "n", "old ms", "new ms", "time", "tests", "pairs", ""]
    rule = "time is significantly and" if diff.metric == "time" else "tests are"
    note = f"A row fails if its {rule} over {100 * diff.threshold:g}% up, or it is no longer ok."
    title, notes = "No regression", [note]
    if diff.metric == "time" and any(
        c.verdict == "within noise" and (c.time_change or 0) > diff.threshold for c in diff.changes
    ):
        title = "No regression is certain"
        notes.append(
            "A rise that is within noise may be real: these runs cannot tell. Raise --repeats, "
            "or race both versions in one run with --baseline."
        )
    title = plural(failures, "regression") if failures else title
    return TextTable(title, headings, lines, notes, labels=2, droppable=("pairs", "old ms"))
