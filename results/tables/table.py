"""Tables as plain text cells, before the terminal, Markdown or HTML gives them a form."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Cell:
    text: str
    tone: str = ""  # "good", "bad", "faint" or "heading"
    value: float | None = None  # the sort key


@dataclass
class TextTable:
    title: str
    headings: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    labels: int = 1  # The first this many columns are names, and the rest are figures.
    droppable: tuple[str, ...] = ()  # columns that a narrow terminal drops, the least needed first

    def without(self, heading: str) -> "TextTable":
        kept = [k for k, name in enumerate(self.headings) if name != heading]
        rows = [[row[k] for k in kept] for row in self.rows]
        return replace(self, headings=[self.headings[k] for k in kept], rows=rows)
