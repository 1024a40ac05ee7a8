"""What `cbench check` found and what it tried, as tables."""

from ..store.counterexample import Counterexample, Coverage, plain
from ..text.numbers import NOTHING
from .table import Cell, TextTable

_MAX_LISTED_BOXES = 40
_MAX_LISTED_QUESTIONS = 4


def counterexample_table(example: Counterexample) -> TextTable:
    all_records, guilty = example.records(), example.guilty_ids
    records = all_records
    if len(records) > _MAX_LISTED_BOXES:
        records = [record for record in records if record[1] in guilty][-10:] or records[-10:]
    notes = []
    if records is not all_records:
        notes.append(f"... and {len(all_records) - len(records):,} more")
    for name, rows in example.questions.items():
        more = (
            f" and {len(rows) - _MAX_LISTED_QUESTIONS:,} more"
            if len(rows) > _MAX_LISTED_QUESTIONS
            else ""
        )
        notes.append(f"{name.replace('_', ' ')}: {rows[:_MAX_LISTED_QUESTIONS]}{more}")
    if example.world:
        note = f"world: {list(map(plain, example.world))}"
        if example.wrap:
            note += f", which wraps along {' and '.join(example.wrapped_axes)}"
        notes.append(note)
    cells = [[Cell(str(value)) for value in record] for record in records]
    return TextTable("The smallest scene found", example.headings(), cells, notes, labels=0)


def coverage_table(questions: dict[str, Coverage]) -> TextTable:
    rows = []
    for name, coverage in questions.items():
        figures = coverage.asked, coverage.most_at_once, coverage.most_objects, coverage.most_found
        texts = [f"{figure:,}" if coverage.asked else NOTHING for figure in figures]
        rows.append([Cell(text) for text in (name, _answered_by(coverage), *texts)])
    headings = ["question", "answered by", "times", "at once", "objects", "found"]
    return TextTable("", headings, rows, ["The last three are the most in one frame."], labels=2)


def _answered_by(coverage: Coverage) -> str:
    if coverage.obstacle:
        return f"never asked: {coverage.obstacle}"
    who = (
        f"cbench, derived from its {coverage.derived_from}"
        if coverage.derived_from
        else "its own call"
    )
    if not coverage.asked:
        return f"never asked: {who}" if coverage.derived_from else "never asked"
    return f"{who}, with k up to {coverage.largest_k:,}" if coverage.largest_k else who
