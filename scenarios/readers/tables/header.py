"""Finding where a table begins, what separates its cells, and what its columns mean."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ....core import InputError
from ...scene import Options
from ...text import has_undecoded
from .columns import ASK_FOR_COLUMNS, Reading, check_units, choose_reading, named_columns, role_of

_SEPARATORS = ";\t|, "  # a space stands for any run of white space
HEAD_LINES = 100  # the table may follow this many lines of titles and comments
HEAD_LETTERS = 1 << 17  # in which the header is looked for
_NUMBER = re.compile(r"\s*[-+\u2212]?([.,]?\d[\d.,'\u00a0\u202f]*(e[-+]?\d+)?|nan|inf)\s*", re.I)
_VECTOR = re.compile(r'"?(?:Vector[23]i?)?\(\s*([-+.\deE]+(?:,\s*[-+.\deE]+)+)\s*\)"?')
_UNIT = re.compile(r"\s*[(\[]?(-|px|pixels?|[mck]?m|met(re|er)s?|units?)[)\]]?\s*", re.I)


@dataclass(frozen=True)
class Header:
    line: int  # the last line before the data; 0 if there is none
    separator: str
    headings: list[str]
    reading: Reading
    # Whether --columns named the columns, in which case a row may have further cells.
    named: bool = False
    vectors: bool = False  # some cells hold one, and `headings` has a heading for each component

    def expanded(self, text: str) -> str:
        def cells(vector: re.Match[str]) -> str:
            return self.separator.join(
                f'"{part}"' if "," in part else part for part in _components(vector)
            )

        return _VECTOR.sub(cells, text) if self.vectors else text


def _components(vector: re.Match[str]) -> list[str]:
    """With decimal commas, Unity prints (1,5, 2,0)."""
    return [part.strip() for part in vector[1].split(", " if ", " in vector[1] else ",")]


def _with_components(headings: list[str], row: str, separator: str) -> list[str]:
    """`position` becomes position_x and position_y if the row under it has a vector there."""
    cells = _cells(_VECTOR.sub(lambda vector: "\1" * len(_components(vector)), row), separator)
    counts = [cell.count("\1") for cell in cells] + [0] * len(headings)
    return [
        name
        for heading, count in zip(headings, counts, strict=False)
        for name in [f"{heading.strip()}_{axis}" for axis in [*"xyz", *range(count)][:count]]
        or [heading]
    ]


def split(lines: Iterable[str], separator: str) -> Any:
    """A csv reader."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(split([line], separator), [])
    except csv.Error:
        return []


def find_header(head: str, path: Path, options: Options) -> Header:
    lines = head.split("\n")[:HEAD_LINES]
    if options.columns is not None:
        return _first_data(lines, named_columns(options.columns), path, options.box_size)
    best, complaint = 1, None
    for number, line in enumerate(lines, 1):
        found = []
        for separator in _SEPARATORS:
            plain = _cells(line.lstrip("\ufeff#% "), separator)
            headings = _with_components(
                plain, next(filter(str.strip, lines[number:]), ""), separator
            )
            known = sum(role_of(heading) is not None for heading in headings)
            try:
                reading = choose_reading(headings, options.box_size)
                found.append(
                    (known, Header(number, separator, headings, reading, vectors=headings != plain))
                )
            except InputError as error:
                if known > best:
                    best, complaint = known, f"{path}, line {number}: {error}"
        if found:
            known, header = max(found, key=lambda item: item[0])
            if known >= best and not _another_follows(lines[number:], header):
                if any(has_undecoded(header.headings[at]) for at in header.reading.numbers):
                    raise InputError(
                        f"{path}, line {number}: a heading has bytes that are not of its encoding, "
                        "so its unit cannot be read. Name the encoding, as --encoding cp1252."
                    )
                under = _cells(lines[number], header.separator) if number < len(lines) else []
                units = [
                    at < len(under) and _UNIT.fullmatch(under[at]) for at in header.reading.numbers
                ]
                if all(units):
                    _check_row_of_units(header, under, path)
                    return replace(header, line=number + 1)
                return replace(header, line=number)
    if sum(letter < "\t" for letter in head[:1000]) > 3:
        raise InputError(f"{path}: this is not a text file. Save it as plain text (UTF-8).")
    if complaint:
        raise InputError(complaint)
    raise InputError(
        f"{path}: no line names the columns, and bare numbers could be corners or sizes. "
        + ASK_FOR_COLUMNS
    )


def _check_row_of_units(header: Header, units: list[str], path: Path) -> None:
    joined = [
        f"{name} ({unit.strip(' ()[]')})"
        for name, unit in zip(header.headings, units, strict=False)
    ]
    try:
        check_units(joined, header.reading.numbers)
    except InputError as error:
        raise InputError(f"{path}, line {header.line + 1}: {error}") from None


def _another_follows(lines: list[str], header: Header) -> bool:
    """A title such as "x y width height of each box" only looks like a header."""
    following = next((line for line in lines if line.strip(_SEPARATORS)), "")
    if _cells(following.lstrip("#% "), header.separator) == header.headings:
        return False
    known = (sum(map(bool, map(role_of, _cells(following, s)))) for s in _SEPARATORS)
    return max(known) >= len(header.reading.numbers)


def _first_data(lines: list[str], names: list[str], path: Path, box_size: float | None) -> Header:
    """The first line with a number in each column that should have one."""
    try:
        reading = choose_reading(names, box_size)
    except InputError as error:
        raise InputError(f"--columns: {error}") from None

    def numbers(line: str, separator: str) -> int:
        cells = [] if line.startswith("#") else _cells(line, separator)
        return sum(at < len(cells) and bool(_NUMBER.fullmatch(cells[at])) for at in reading.numbers)

    for line in lines:
        for separator in _SEPARATORS:
            if numbers(line, separator) == len(reading.numbers):
                # Report an earlier line with some numbers as a bad row. It is not a title.
                start = next(k for k, early in enumerate(lines) if numbers(early, separator) > 1)
                return Header(start, separator, names, reading, named=True)
    raise InputError(
        f"{path}: none of its first lines has numbers where --columns {','.join(names)} puts them. "
        "Name the columns in their order, with _ for one to skip."
    )
