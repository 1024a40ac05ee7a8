"""What `cbench check` found and what it tried, as tables."""

from ..store.counterexample import Counterexample, Coverage, plain
from ..text.numbers import NOTHING
from .table import Cell, TextTable

_MOST_LISTED = 40  # boxes
_MOST_QUESTIONS = 4


def counterexample_table(example: Counterexample) -> TextTable:
    everything, guilty = example.records(), example.guilty_ids
    records = everything
    if len(records) > _MOST_LISTED:
        records = [record for record in records if record[1] in guilty][-10:] or records[-10:]
    notes = []
    if records is not everything:
        notes.append(f"... and {len(everything) - len(records):,} more")
    for name, rows in example.questions.items():
        more = f" and {len(rows) - _MOST_QUESTIONS:,} more" if len(rows) > _MOST_QUESTIONS else ""
        notes.append(f"{name.replace('_', ' ')}: {rows[:_MOST_QUESTIONS]}{more}")
    if example.world:
        note = f"world: {list(map(plain, example.world))}"
        if example.wrap:
            note += f", which wraps along {' and '.join(example.wrapped_axes)}"
        notes.append(note)
    cells = [[Cell(str(value)) for value in record] for record in records]
    return TextTable("The smallest scene found", example.headings(), cells, notes, labels=0)


def coverage_table(questions: dict[str, Coverage]) -> TextTable:
    rows = []
    for name, tried in questions.items():
        figures = tried.asked, tried.most_at_once, tried.most_objects, tried.most_found
        texts = [f"{figure:,}" if tried.asked else NOTHING for figure in figures]
        rows.append([Cell(text) for text in (name, _answered_by(tried), *texts)])
    headings = ["question", "answered by", "times", "at once", "objects", "found"]
    return TextTable("", headings, rows, ["The last three are the most in one frame."], labels=2)


def _answered_by(tried: Coverage) -> str:
    if tried.obstacle:
        return f"never asked: {tried.obstacle}"
    who = f"cbench, derived from its {tried.derived_from}" if tried.derived_from else "its own call"
    if not tried.asked:
        return f"never asked: {who}" if tried.derived_from else "never asked"
    return f"{who}, with k up to {tried.largest_k:,}" if tried.largest_k else who
