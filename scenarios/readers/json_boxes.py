"""Reading JSON and JSON Lines, in the layouts of `json_layouts.py` and `coco.py`."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...core import InputError, LimitError
from ...core.limits import MAX_JSON_BRACKETS, MAX_JSON_BYTES, check_objects, check_rows
from ...core.progress import watcher
from ..reader_helpers import listed, reporting_damage
from ..scene import Options, Scene
from ..text_files import count_gzipped_lines, is_gzipped, open_text, read_text, refuse_nuls
from .coco import as_coco
from .json_layouts import JsonFlattener, Record, unknown_layout
from .rows import scene_from_rows
from .tables.columns import FRAME_FALLBACKS, ColumnMapping, MissingColumn, choose_mapping, role_of
from .tables.rows_builder import CHUNK_ROWS, RowsBuilder

_MAX_KEYS = 500  # Only the keys that could affect a box count towards this limit.
# Numbers are kept as text. The cache stores a repeated number only once, which saves memory on a
# file that compresses well.
_as_text = lru_cache(maxsize=4096)(str)


def parse_json(text: str, path: Path, line: int) -> Any:
    if len(text) > MAX_JSON_BRACKETS and text.count("[") + text.count("{") > MAX_JSON_BRACKETS:
        raise LimitError(
            f"{path} is past the limit of {MAX_JSON_BRACKETS:,} lists and objects. Save it as CSV."
        )
    try:
        return json.loads(text, parse_float=_as_text, parse_int=_as_text, parse_constant=str)
    except json.JSONDecodeError as error:
        where = f"{path}, line {line + error.lineno}, column {error.colno}"
        raise InputError(
            f"{where}: not valid JSON: {error.msg}. Correct it, or save it again."
        ) from error
    except RecursionError:
        raise InputError(f"{path}: its brackets nest too deep to be boxes. Flatten it.") from None


def _read_document(path: Path, options: Options) -> Scene:
    data = parse_json(read_text(path, MAX_JSON_BYTES, options.encoding), path, 0)
    notes = []
    with reporting_damage(path, "COCO file", "Save it again."):
        if coco := as_coco(data, path, options.columns is not None):
            data, notes = coco
    return _build_scene(lambda flattener: flattener.document(data), path, options, False, notes)


def read_json(path: Path, options: Options) -> Scene:
    try:
        return _read_document(path, options)
    except InputError as error:
        if getattr(error.__cause__, "msg", "") == "Extra data":
            return read_json_lines(path, options)
        raise


def read_json_lines(path: Path, options: Options) -> Scene:
    line_count = count_gzipped_lines(path) if is_gzipped(path) else 0
    with open_text(path, options.encoding) as file:
        if file.readline(99).strip() == "[":
            # The file is one JSON document, and not one for each line.
            return _read_document(path, options)

    def records(flattener: JsonFlattener) -> Iterator[Record]:
        with open_text(path, options.encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_JSON_BYTES + 1), "")):
                if len(line) > MAX_JSON_BYTES:
                    raise LimitError(
                        f"{path}, line {number + 1} is past the limit of {MAX_JSON_BYTES:,} bytes. "
                        "Give each frame a line."
                    )
                refuse_nuls(line, path, number + 1)
                if text := line.rstrip():
                    yield from flattener.item(parse_json(text, path, number), number + 1)

    for _, cells in itertools.islice(records(JsonFlattener(path, options, True)), 1):
        if not any(role_of(key) in ("frame", *FRAME_FALLBACKS) for key in cells):
            check_objects(line_count, str(path))
    return _build_scene(records, path, options, True, [])


def _build_scene(
    records: Callable[[JsonFlattener], Iterator[Record]],
    path: Path,
    options: Options,
    by_line: bool,
    notes: list[str],
) -> Scene:
    """Build the scene in two passes. The first finds all keys, as any object may add one."""
    keys: dict[str, str] = {}
    total = empty_frames = 0
    flattener = JsonFlattener(path, options, by_line)
    with watcher().task(f"Reading {path}", None) as advance:
        for total, (_, cells) in enumerate(records(flattener), 1):
            keys |= cells
            if list(cells) == ["frame"]:
                empty_frames += 1
            if len(keys) > _MAX_KEYS:
                raise unknown_layout(path, f"its objects have over {_MAX_KEYS} different keys")
            if total % CHUNK_ROWS == 0:
                check_rows(total, str(path))
                advance(1)
    if empty_frames and flattener.found_a_box and total == empty_frames:
        raise unknown_layout(path, "no key gives a position or a size")
    headings = list(keys)
    if total == empty_frames:
        headings += ["xmin", "ymin", "xmax", "ymax"]
    mapping = _mapping(headings, flattener, path, options)
    builder = RowsBuilder(mapping, headings, path, ",", "line" if by_line else "box no.")
    stream = records(JsonFlattener(path, options, by_line))
    with watcher().task(f"Reading {path}", total) as advance:
        while chunk := list(itertools.islice(stream, CHUNK_ROWS)):
            rows = [[cells.get(key, "") for key in headings] for _, cells in chunk]
            builder.add([location for location, _ in chunk], rows)
            advance(len(chunk))
    rows = builder.finish()
    summary = rows.notes[0].replace(", frame as frame", "")
    if {"xmin", "ymax"} <= set(headings) and options.columns is None:
        summary += " For arrays that hold sizes, give --columns x,y,w,h."
    if flattener.left_out:
        notes = [*notes, f"left out the boxes under {listed(flattener.left_out)}."]
    return scene_from_rows(replace(rows, notes=(summary, *notes)), path)


def _mapping(
    headings: list[str], flattener: JsonFlattener, path: Path, options: Options
) -> ColumnMapping:
    try:
        return choose_mapping(headings, options.box_size)
    except InputError as error:
        if flattener.left_out:
            cause = f"the boxes under {listed(flattener.left_out)} would not be read"
            raise unknown_layout(path, cause) from None
        if not isinstance(error, MissingColumn):
            raise InputError(f"{path}: {error}") from None
        if error.found < 3:
            raise unknown_layout(path, "no keys give both a position and a size") from None
        raise InputError(f"{path}: no box has the key '{error.missing}'. {error.remedy}.") from None
