"""The scene that `cbench check` found, as a table."""

from ..store.counterexample import Counterexample, plain
from .table import Cell, Table

_MOST_LISTED = 40  # boxes


def counterexample_table(example: Counterexample) -> Table:
    everything, guilty = example.records(), example.guilty_ids
    records = everything
    if len(records) > _MOST_LISTED:
        records = [record for record in records if record[1] in guilty][-10:] or records[-10:]
    notes = []
    if records is not everything:
        notes.append(f"... and {len(everything) - len(records):,} more")
    notes += [f"{name.replace('_', ' ')}: {rows}" for name, rows in example.questions.items()]
    if example.world:
        notes.append(f"world: {list(map(plain, example.world))}")
    cells = [[Cell(str(value)) for value in record] for record in records]
    return Table("The smallest scene found", example.headings(), cells, notes, labels=0)
