"""Finding where a table begins, what separates its cells, and what its columns mean."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ....core import InputError
from ...scene import Options
from ...text_files import has_undecoded
from .columns import (
    ASK_FOR_COLUMNS,
    ColumnMapping,
    check_units,
    choose_mapping,
    parse_column_names,
    role_of,
)

_SEPARATORS = ";\t|, "  # A space stands for any run of white space.
HEAD_LINES = 100  # The table may follow this many lines of titles and comments.
HEAD_CHARS = 1 << 17  # The header is looked for in this many characters.
_NUMBER = re.compile(r"\s*[-+\u2212]?([.,]?\d[\d.,'\u00a0\u202f]*(e[-+]?\d+)?|nan|inf)\s*", re.I)
_VECTOR = re.compile(r'"?(?:Vector[23]i?)?\(\s*([-+.\deE]+(?:,\s*[-+.\deE]+)+)\s*\)"?')
_UNIT = re.compile(r"\s*[(\[]?(-|px|pixels?|[mck]?m|met(re|er)s?|units?)[)\]]?\s*", re.I)


@dataclass(frozen=True)
class Header:
    line: int  # This is the last line before the data, or 0 if there is none.
    separator: str
    headings: list[str]
    mapping: ColumnMapping
    # This is set if --columns named the columns, in which case a row may have extra cells.
    named_by_flag: bool = False
    # This is set if cells hold vectors, such as (1, 2). `headings` then names each component.
    has_vectors: bool = False

    def expand_vectors(self, text: str) -> str:
        def to_cells(vector: re.Match[str]) -> str:
            return self.separator.join(
                f'"{part}"' if "," in part else part for part in _components(vector)
            )

        return _VECTOR.sub(to_cells, text) if self.has_vectors else text


def _components(vector: re.Match[str]) -> list[str]:
    """Split a vector into its numbers. With decimal commas, Unity prints (1,5, 2,0)."""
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


def csv_reader(lines: Iterable[str], separator: str) -> Any:
    """Return a csv reader over `lines`."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv_reader([line], separator), [])
    except csv.Error:
        return []


def find_header(head: str, path: Path, options: Options) -> Header:
    lines = head.split("\n")[:HEAD_LINES]
    if options.columns is not None:
        return _header_from_names(
            lines, parse_column_names(options.columns), path, options.box_size
        )
    best_score, best_error = 1, None
    for number, line in enumerate(lines, 1):
        candidates = []
        for separator in _SEPARATORS:
            raw_headings = _cells(line.lstrip("\ufeff#% "), separator)
            headings = _with_components(
                raw_headings, next(filter(str.strip, lines[number:]), ""), separator
            )
            score = sum(role_of(heading) is not None for heading in headings)
            try:
                mapping = choose_mapping(headings, options.box_size)
                has_vectors = headings != raw_headings
                header = Header(number, separator, headings, mapping, has_vectors=has_vectors)
                candidates.append((score, header))
            except InputError as error:
                if score > best_score:
                    best_score, best_error = score, f"{path}, line {number}: {error}"
        if candidates:
            score, header = max(candidates, key=lambda item: item[0])
            if score >= best_score and not _another_header_follows(lines[number:], header):
                if any(
                    has_undecoded(header.headings[index]) for index in header.mapping.box_columns
                ):
                    raise InputError(
                        f"{path}, line {number}: a heading has bytes that are not of its encoding, "
                        "so its unit cannot be read. Name the encoding, as --encoding cp1252."
                    )
                next_row = _cells(lines[number], header.separator) if number < len(lines) else []
                units = [
                    index < len(next_row) and _UNIT.fullmatch(next_row[index])
                    for index in header.mapping.box_columns
                ]
                if all(units):
                    _check_row_of_units(header, next_row, path)
                    return replace(header, line=number + 1)
                return replace(header, line=number)
    if sum(char < "\t" for char in head[:1000]) > 3:
        raise InputError(f"{path}: this is not a text file. Save it as plain text (UTF-8).")
    if best_error:
        raise InputError(best_error)
    raise InputError(
        f"{path}: no line names the columns, and bare numbers could be corners or sizes. "
        + ASK_FOR_COLUMNS
    )


def _check_row_of_units(header: Header, units: list[str], path: Path) -> None:
    with_units = [
        f"{name} ({unit.strip(' ()[]')})"
        for name, unit in zip(header.headings, units, strict=False)
    ]
    try:
        check_units(with_units, header.mapping.box_columns)
    except InputError as error:
        raise InputError(f"{path}, line {header.line + 1}: {error}") from None


def _another_header_follows(lines: list[str], header: Header) -> bool:
    """Whether the next line is another header, which makes `header` only a title.

    A title such as "x y width height of each box" can look like a header.
    """
    following = next((line for line in lines if line.strip(_SEPARATORS)), "")
    if _cells(following.lstrip("#% "), header.separator) == header.headings:
        return False
    scores = (sum(map(bool, map(role_of, _cells(following, s)))) for s in _SEPARATORS)
    return max(scores) >= len(header.mapping.box_columns)


def _header_from_names(
    lines: list[str], names: list[str], path: Path, box_size: float | None
) -> Header:
    """Find where the data starts, from the first line with a number in every box column."""
    try:
        mapping = choose_mapping(names, box_size)
    except InputError as error:
        raise InputError(f"--columns: {error}") from None

    def count_numbers(line: str, separator: str) -> int:
        cells = [] if line.startswith("#") else _cells(line, separator)
        return sum(
            index < len(cells) and bool(_NUMBER.fullmatch(cells[index]))
            for index in mapping.box_columns
        )

    for line in lines:
        for separator in _SEPARATORS:
            if count_numbers(line, separator) == len(mapping.box_columns):
                # Report an earlier line with some numbers as a bad row. It is not a title.
                start = next(
                    k for k, earlier in enumerate(lines) if count_numbers(earlier, separator) > 1
                )
                return Header(start, separator, names, mapping, named_by_flag=True)
    raise InputError(
        f"{path}: none of its first lines has numbers where --columns {','.join(names)} puts them. "
        "Name the columns in their order, with _ for one to skip."
    )
