"""JSON and JSON Lines. A box is an array of numbers or an object; a frame is a list of boxes, or an
object that has them under `boxes` or `objects`."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.errors import quote
from ...core.limits import MAX_JSON_BYTES
from ...core.progress import watcher
from ..scene import Options, Scene
from ..text import open_text, read_text, without_nuls
from .arrays import column_names
from .rows import scene_from_rows
from .tables.columns import ASK_FOR_COLUMNS, choose_reading, looks_like, role_of
from .tables.gatherer import CHUNK, Gatherer

_Record = tuple[int, dict[str, str]]  # its line or its number, and its cells by heading
_LISTS = ("boxes", "objects")
_PER_BOX = ("ids", "layers")
_CORNERS, _UNSURE = ("box", "aabb", "bounds"), ("bbox", "rect")


class _Walker:
    """Flattens any of the shapes into records. Numbers stay text, to be read as a table's are."""

    def __init__(self, path: Path, options: Options, by_line: bool) -> None:
        self._path, self._options, self._by_line = path, options, by_line
        self._frames, self._place = itertools.count(), 0
        self._shared: dict[str, Any] = {}  # ids and layers that hold for every frame
        self._layers: set[str] = set()  # of the lists that have no frame
        self._split = False  # whether one list's boxes have named several frames

    def fault(self, message: str) -> InputError:
        return InputError(
            f"{self._path}, {'line' if self._by_line else 'box no.'} {self._place}: {message}"
        )

    def document(self, data: Any) -> Iterator[_Record]:
        if isinstance(data, dict):
            lowered = _lowered(data)
            if lowered.get("type") == "map" and "tilewidth" in lowered:
                raise InputError(f"{self._path} is a Tiled map. Rename it to end in .tmj.")
            if "jsonversion" in lowered and "defs" in lowered:
                raise InputError(f"{self._path} is an LDtk project. Rename it to end in .ldtk.")
            self._refuse_other_lists(lowered, "frames")
            self._shared = {key: lowered[key] for key in _PER_BOX if key in lowered}
            data = lowered.get("frames", [data])
        if not isinstance(data, list):
            raise InputError(
                f"{self._path} holds {quote(data)}. Give a list of boxes or of frames."
            )
        for item in data:
            yield from self.item(item)

    def item(self, item: Any, line: int = 0) -> Iterator[_Record]:
        self._place = line or self._place
        frame = _lowered(item) if isinstance(item, dict) else {}
        taken = next((key for key in _LISTS if key in frame), None)
        self._refuse_other_lists(frame, taken or "")
        boxes = frame.get(taken or "")
        if isinstance(item, list) and all(isinstance(box, list | dict) for box in item):
            boxes = item
        if boxes is None:
            yield self._box(item, {})
            return
        if not isinstance(boxes, list):
            raise self.fault(f"its boxes are {quote(boxes)}. Give a list.")
        given = {role: v for k, v in frame.items() if (role := role_of(k)) in ("frame", "layer")}
        numbered = "frame" in given
        if not given:  # a list that has only a layer is a part of a frame, and not one itself
            given["frame"] = next(self._frames)
        elif not numbered:
            if (layer := str(given["layer"])) in self._layers:
                raise self.fault(f'the layer {quote(layer)} comes again. Give each list a "frame".')
            self._layers.add(layer)
        extras = {key[:-1]: v for key, v in (self._shared | frame).items() if key in _PER_BOX}
        if any(
            not isinstance(values, list) or len(values) != len(boxes) for values in extras.values()
        ):
            raise self.fault("its ids or layers are not one for each box. Make them as long.")
        if not boxes and "frame" in given:
            yield self._place, {"frame": str(given["frame"])}
        named = set()
        for row, box in enumerate(boxes):
            if numbered and isinstance(box, dict):
                # The box's own "frame" may be a frame of its animation.
                box = {key: value for key, value in box.items() if role_of(key) != "frame"}
            record = self._box(box, given | {key: values[row] for key, values in extras.items()})
            named.add(record[1].get("frame"))
            yield record
        self._split |= len(named) > 1
        if self._split and given.get("frame") and not numbered:
            raise self.fault(
                "both the lists and the boxes' own `frame` could be the frames. "
                'Write each as {"frame": 0, "boxes": [...]}, or put all boxes in one list.'
            )

    def _refuse_other_lists(self, holder: dict[str, Any], taken: str) -> None:
        """They would be left out in silence. A box's own lists, such as its points, may be."""
        if taken == "frames" and taken not in holder:
            return
        lists = [
            k
            for k, v in holder.items()
            if isinstance(v, list) and v and isinstance(v[0], list | dict)
        ]
        is_box = not taken and any(
            role_of(key) or key in (*_CORNERS, *_UNSURE, "min")
            for key in holder
            if key not in lists
        )
        if "collides" in lists:
            watcher().warn(f"{self._path}: 'collides' is not read. Give --collide.")
        if (others := [key for key in lists if key not in (taken, "collides")]) and not is_box:
            raise InputError(
                f"{self._path}: the list {quote(others[0])} would not be read. Put all boxes in "
                'one list, alone or under "boxes", and give each a "layer" if they differ.'
            )

    def _box(self, box: Any, given: dict[str, Any]) -> _Record:
        if not self._by_line:
            self._place += 1
        if isinstance(box, list):
            box = self._named(box)
        if not isinstance(box, dict):
            raise self.fault(f"{quote(box)} is not a box. Give an array of numbers, or an object.")
        cells = self._cells(given | box, 1)
        return self._place, {
            k: "" if v is None else str(v) for k, v in cells.items() if role_of(k) or looks_like(k)
        }

    def _cells(self, box: dict[str, Any], depth: int) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for key, value in _lowered(box).items():
            if isinstance(value, dict) and depth and key in (*_CORNERS, *_UNSURE):
                # With the prefix, these win over the x and y of the object that has the box.
                cells |= {f"box_{k}": v for k, v in self._cells(value, depth - 1).items()}
            elif isinstance(value, dict):  # {"min": {"x": 1}} is min_x
                for inner, part in _lowered(value).items():
                    plain = key == "size" and inner not in ("x", "y", "z")
                    cells[inner if plain else f"{key}_{inner}"] = part
            elif isinstance(value, list) and key in (*_CORNERS, *_UNSURE):
                if key in _UNSURE and self._options.columns is None:
                    raise self.fault(f"'{key}' could be corners or sizes. {ASK_FOR_COLUMNS}")
                cells |= self._named(value)
            elif isinstance(value, list) and len(value) in (2, 3):
                cells |= {f"{key}_{axis}": part for axis, part in zip("xyz", value, strict=False)}
            else:
                cells[key] = value
        return cells

    def _named(self, numbers: list[Any]) -> dict[str, Any]:
        try:
            return dict(
                zip(column_names(len(numbers), Path(), self._options), numbers, strict=False)
            )
        except InputError as error:
            raise self.fault(str(error).removeprefix(".: ")) from None


def _lowered(data: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in data.items()}


def parse_json(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except json.JSONDecodeError as error:
        where = f"{path}, line {line + error.lineno}, column {error.colno}"
        raise InputError(
            f"{where}: not valid JSON: {error.msg}. Correct it, or save it again."
        ) from error
    except RecursionError:
        raise InputError(f"{path}: its brackets nest too deep to be boxes. Flatten it.") from None


def _read_document(path: Path, options: Options) -> Scene:
    data = parse_json(read_text(path, MAX_JSON_BYTES, options.encoding), path, 0)
    if isinstance(data, dict) and {"images", "annotations"} <= set(data):
        data = data["annotations"]
    if (
        isinstance(data, list)
        and data
        and isinstance(data[0], dict)
        and {"image_id", "bbox"} <= set(data[0])
    ):
        options = replace(options, columns=options.columns or "x,y,w,h")  # as COCO defines it
    return _gather(lambda: _Walker(path, options, False).document(data), path, options, "box no.")


def read_json(path: Path, options: Options) -> Scene:
    try:
        return _read_document(path, options)
    except InputError as error:
        if getattr(error.__cause__, "msg", "") == "Extra data":
            return read_json_lines(path, options)
        raise


def read_json_lines(path: Path, options: Options) -> Scene:
    with open_text(path, options.encoding) as file:
        if without_nuls(file.readline(99)).strip() == "[":
            # The file is one JSON document, and not one for each line.
            return _read_document(path, options)

    def records() -> Iterator[_Record]:
        walker = _Walker(path, options, True)
        with open_text(path, options.encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_JSON_BYTES), "")):
                if text := without_nuls(line).rstrip():
                    yield from walker.item(parse_json(text, path, number), number + 1)

    return _gather(records, path, options, "line")


def _gather(
    records: Callable[[], Iterator[_Record]], path: Path, options: Options, unit: str
) -> Scene:
    """Two passes: the first finds every key, since any object may be the first to have one."""
    keys: dict[str, str] = {}
    total = empty = 0
    with watcher().task(f"Reading {path}", None) as advance:
        for total, (_, cells) in enumerate(records(), 1):
            keys |= cells
            if list(cells) == ["frame"]:
                empty += 1
            if total % CHUNK == 0:
                advance(1)
    headings = list(keys)
    if total == empty:
        headings += ["xmin", "ymin", "xmax", "ymax"]
    try:
        reading = choose_reading(headings, options.box_size)
    except InputError as error:
        raise InputError(
            f"{path}: {str(error).replace(', or name all with --columns', '')}"
        ) from None
    gathered, stream = Gatherer(reading, headings, path, ",", unit), records()
    with watcher().task(f"Reading {path}", total) as advance:
        while chunk := list(itertools.islice(stream, CHUNK)):
            rows = [[cells.get(key, "") for key in headings] for _, cells in chunk]
            gathered.add([place for place, _ in chunk], rows)
            advance(len(chunk))
    rows = gathered.finish()
    said = rows.notes[0].replace(", frame as frame", "")
    if {"xmin", "ymax"} <= set(headings) and options.columns is None:
        said += " For arrays that hold sizes, give --columns x,y,w,h."
    return scene_from_rows(replace(rows, notes=(said,)), path)
