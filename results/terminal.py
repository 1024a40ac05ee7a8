"""Tables in a terminal, or as plain text in a pipe."""

import sys
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..core.text import one_line, printable
from .tables import Table

_STYLES = {"good": "bold green", "bad": "bold red", "faint": "dim", "warning": "yellow"}
_PIPE_WIDTH = 1000  # nothing is wrapped or cut in a pipe


def console_for(stream: TextIO) -> Console:
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def say(text: str, tone: str = "", stream: TextIO | None = None) -> None:
    styled = Text(printable(text), _STYLES.get(tone, ""))
    console_for(stream or sys.stdout).print(styled, soft_wrap=True)


def show(table: Table) -> None:
    console = console_for(sys.stdout)
    lines = box.SIMPLE_HEAD if console.is_terminal else None
    drawn = RichTable(box=lines, show_header=bool(table.headings), show_edge=False, pad_edge=False)
    for index in range(len(table.headings or table.rows[0])):
        heading = Text(one_line(table.headings[index])) if table.headings else ""
        drawn.add_column(
            heading, justify="left" if index < table.labels else "right", overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell.text), _STYLES.get(cell.tone, "")) for cell in row))
    if (
        console.measure(drawn, options=console.options.update_width(_PIPE_WIDTH)).maximum
        > console.width
    ):
        drawn.padding, drawn.collapse_padding = (0, 0 if lines else 1), True
    console.print(Text(one_line(table.title), "bold"), soft_wrap=True)
    console.print(drawn)
    for note in table.notes:
        say(note, "faint")
    console.print()
