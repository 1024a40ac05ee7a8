"""Tables as Markdown, fit for a pull request."""

import re

from ...core.text import one_line, printable
from ..tables.table import Cell, TextTable


def escape(text: str) -> str:
    """Escape Markdown, and `$`, `@` and `#`, which GitHub takes for maths, mentions and links."""
    return re.sub(r"[\\`*\[\]<>|~$&@#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def _cell(cell: Cell) -> str:
    return f"**{escape(cell.text)}**" if cell.tone in ("good", "bad") else escape(cell.text)


def to_markdown(table: TextTable) -> str:
    headings = table.headings or [""] * len(table.rows[0])
    rule = ["---" if index < table.labels else "--:" for index in range(len(headings))]
    lines = [list(map(escape, headings)), rule, *(list(map(_cell, row)) for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([f"### {escape(table.title)}", grid, *map(escape, table.notes)]) + "\n"


def bullet(text: str) -> str:
    """The first line as an item of a list, and any others verbatim below it."""
    first, *rest = printable(text).split("\n")
    lines = [f"- {escape(first)}"]
    if rest:
        lines += ["", *(f"      {line}" for line in rest)]
    return "\n".join(lines)
