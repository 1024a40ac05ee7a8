"""Tables in a terminal, or as plain text in a pipe."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ...core.shell import is_closed_pipe
from ...core.text import one_line, printable
from ..tables.table import TextTable
from ..text import Section

_STYLES = {
    "good": "bold green",
    "bad": "bold red",
    "faint": "dim",
    "warning": "yellow",
    "heading": "bold",
}
_PIPE_WIDTH = 1000  # This is so wide that nothing is wrapped or cut in a pipe.


def mute(stream: IO[str]) -> None:
    """Discard further output to a stream whose reader has closed it, as `head` does."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _muting_if_closed(stream: IO[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        mute(stream)


class _Console(Console):
    def print(self, *objects: Any, **options: Any) -> None:
        with _muting_if_closed(self.file):
            super().print(*objects, **options)

    def on_broken_pipe(self) -> None:
        """Do not exit, since the command still has files to write and an exit code to return."""
        mute(self.file)


def console_for(stream: TextIO) -> Console:
    width = None if stream.isatty() else _PIPE_WIDTH
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def write_plain(text: str) -> None:
    with _muting_if_closed(sys.stdout):
        print(text, flush=True)


def say(text: str, tone: str = "", stream: TextIO | None = None) -> None:
    styled = Text(printable(text), _STYLES.get(tone, ""))
    console_for(stream or sys.stdout).print(styled, soft_wrap=True)


def _rich_table(table: TextTable, console: Console) -> RichTable:
    borders = box.SIMPLE_HEAD if console.is_terminal else None
    rich_table = RichTable(
        box=borders, show_header=bool(table.headings), show_edge=False, pad_edge=False
    )
    rich_table.collapse_padding = console.is_terminal
    for index in range(len(table.headings or table.rows[0])):
        heading = Text(one_line(table.headings[index])) if table.headings else ""
        side = "left" if index < table.labels else "right"
        rich_table.add_column(heading, justify=side, overflow="fold")
    for row in table.rows:
        rich_table.add_row(
            *(Text(printable(cell.text), _STYLES.get(cell.tone, "")) for cell in row)
        )
    return rich_table


def show(table: TextTable, spaced: bool = True) -> None:
    console = console_for(sys.stdout)
    unlimited = console.options.update_width(_PIPE_WIDTH)
    for heading in table.droppable:
        if console.measure(_rich_table(table, console), options=unlimited).maximum > console.width:
            table = table.without(heading)
    if table.title:
        console.print(Text(one_line(table.title), "bold"), soft_wrap=True)
    console.print(_rich_table(table, console))
    for note in table.notes:
        say(note, "faint")
    if spaced:
        console.print()


def show_all(blocks: Sequence[Section | TextTable]) -> None:
    """Print blocks with an empty line between them, except after one that is only a heading."""
    separated = True
    for block in blocks:
        if not separated:
            say("")
        if isinstance(block, TextTable):
            show(block, spaced=False)
            separated = False
            continue
        heading, lines = block
        if heading:
            say(heading, "good")
        for line in lines:
            say(f"  {line}" if heading else line)
        separated = not lines
