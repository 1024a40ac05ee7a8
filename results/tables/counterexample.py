"""The scene that `cbench check` found, as a table."""

from ...core.branchless import only_if
from ..store.counterexample import Counterexample, plain
from .table import Cell, Table

_MOST_LISTED = 40  # boxes


def counterexample_table(example: Counterexample) -> Table:
    records = example.records()
    notes = only_if(len(records) > _MOST_LISTED, [f"... and {len(records) - _MOST_LISTED:,} more"])
    notes += [f"probe {k}: {list(map(plain, p))}" for k, p in enumerate(example.probes or ())]
    notes += [f"world: {list(map(plain, example.world))}"] if example.world else []
    cells = [[Cell(str(value)) for value in record] for record in records[:_MOST_LISTED]]
    return Table("The smallest scene found", example.headings(), cells, notes, labels=0)
