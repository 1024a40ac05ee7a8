"""The layouts of boxes in JSON.

A box is an array of numbers, or an object. A frame is a list of boxes, or an object that has such a
list under `boxes` or `objects`.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.errors import quote
from ...core.limits import check_frames, check_objects
from ...core.progress import watcher
from ..scene import Options
from .arrays import column_names
from .tables.columns import (
    AMBIGUOUS_KEYS,
    ASK_FOR_COLUMNS,
    CORNER_KEYS,
    is_transform_heading,
    likely_role,
    role_of,
)

# A record is a box's line number or ordinal, and its cells by heading.
Record = tuple[int, dict[str, str]]
_LIST_KEYS = ("boxes", "objects")
_PER_BOX_KEYS = ("ids", "layers")
_BOX_KEYS = (*CORNER_KEYS, *AMBIGUOUS_KEYS)
# An object has a position if one of its keys has one of these roles.
_POSITION_ROLES = ("x", "xmin", "left", "cx", "x0", "x1")


class MapFileDetected(InputError):
    def __init__(self, path: Path, extension: str) -> None:
        super().__init__(f"{path} is a level editor's map. Rename it to end in {extension}.")
        self.extension = extension


class JsonFlattener:
    """Flattens any layout into records. Numbers stay text, and are parsed like a table's cells."""

    def __init__(self, path: Path, options: Options, by_line: bool) -> None:
        self._path, self._options, self._by_line = path, options, by_line
        self._frame_counter, self._location = itertools.count(), 0
        self._shared_labels: dict[str, Any] = {}  # These ids and layers apply to every frame.
        self._layers: set[str] = set()  # These are the layers of the lists that name no frame.
        self.left_out: dict[str, None] = {}  # These keys hold boxes that are not read.
        self.found_a_box = False
        # This is set once the boxes of a single list have named several frames.
        self._list_spans_frames = False

    def error(self, message: str) -> InputError:
        return InputError(
            f"{self._path}, {'line' if self._by_line else 'box no.'} {self._location}: {message}"
        )

    def document(self, data: Any) -> Iterator[Record]:
        if isinstance(data, dict):
            lowered = _lowercase_keys(data)
            if lowered.get("type") == "map" and "tilewidth" in lowered:
                raise MapFileDetected(self._path, ".tmj")
            if "jsonversion" in lowered and "defs" in lowered:
                raise MapFileDetected(self._path, ".ldtk")
            self._refuse_other_lists(lowered, "frames")
            if "frames" in lowered:
                self._note_left_out(lowered, "frames")
                if isinstance(lowered["frames"], dict):
                    raise unknown_layout(self._path, "its 'frames' is not a list")
            elif not any(key in lowered for key in _LIST_KEYS):
                self._refuse_nested(lowered)
            self._shared_labels = {key: lowered[key] for key in _PER_BOX_KEYS if key in lowered}
            data = lowered.get("frames", [data])
        if not isinstance(data, list):
            raise unknown_layout(self._path, f"it holds {quote(data)}")
        if data and all(item == [] for item in data):
            check_frames(len(data), str(self._path))
        if all(isinstance(item, list) and item and isinstance(item[0], str) for item in data):
            check_objects(len(data), str(self._path))
        for item in data:
            yield from self.item(item)

    def item(self, item: Any, line: int = 0) -> Iterator[Record]:
        self._location = line or self._location
        frame = _lowercase_keys(item) if isinstance(item, dict) else {}
        read_key = next((key for key in _LIST_KEYS if key in frame), None)
        self._refuse_other_lists(frame, read_key or "")
        boxes = frame.get(read_key or "")
        if isinstance(item, list) and all(isinstance(box, list | dict) for box in item):
            boxes = item
        if boxes is None:
            yield self._box(item, {})
            return
        if not isinstance(boxes, list):
            raise unknown_layout(
                self._path, f"its {quote(read_key)} is {quote(boxes)}, and not a list"
            )
        check_objects(len(boxes), str(self._path))
        self._note_left_out(frame, read_key or "")
        inherited = {
            role: v for k, v in frame.items() if (role := role_of(k)) in ("frame", "layer")
        }
        has_frame_number = "frame" in inherited
        # A list that names only a layer is part of a frame, so it gets no number.
        if not inherited:
            inherited["frame"] = next(self._frame_counter)
            check_frames(inherited["frame"] + 1, str(self._path))
        elif not has_frame_number:
            if (layer := str(inherited["layer"])) in self._layers:
                raise self.error(f'the layer {quote(layer)} comes again. Give each list a "frame".')
            self._layers.add(layer)
        per_box = {
            key[:-1]: v for key, v in (self._shared_labels | frame).items() if key in _PER_BOX_KEYS
        }
        if any(
            not isinstance(values, list) or len(values) != len(boxes) for values in per_box.values()
        ):
            raise self.error("its ids or layers do not match its boxes. Give one for each box.")
        if not boxes and "frame" in inherited:
            yield self._location, {"frame": str(inherited["frame"])}
        frames_seen = set()
        for row, box in enumerate(boxes):
            if has_frame_number and isinstance(box, dict):
                # The box's own "frame" may be a frame of its animation.
                box = {key: value for key, value in box.items() if role_of(key) != "frame"}
            record = self._box(
                box, inherited | {key: values[row] for key, values in per_box.items()}
            )
            self.found_a_box = True
            frames_seen.add(record[1].get("frame"))
            yield record
        self._list_spans_frames |= len(frames_seen) > 1
        if self._list_spans_frames and inherited.get("frame") and not has_frame_number:
            raise self.error(
                "both the lists and the boxes' own `frame` could be the frames. "
                'Write each as {"frame": 0, "boxes": [...]}, or put all boxes in one list.'
            )

    def _refuse_other_lists(self, container: dict[str, Any], read_key: str) -> None:
        """Reject lists other than `read_key`, which would otherwise be dropped silently.

        A list that belongs to a box, such as its points, may be dropped.
        """
        if read_key == "frames" and read_key not in container:
            return
        lists = [
            k
            for k, v in container.items()
            if isinstance(v, list) and v and isinstance(v[0], list | dict)
        ]
        is_box = not read_key and any(
            role_of(key) or key in (*_BOX_KEYS, "min") for key in container if key not in lists
        )
        if "collides" in lists:
            watcher().warn(f"{self._path}: 'collides' is not read. Give --collide.")
        if (others := [key for key in lists if key not in (read_key, "collides")]) and not is_box:
            raise unknown_layout(self._path, f"the list {quote(others[0])} would not be read")

    def _refuse_nested(self, document: dict[str, Any]) -> None:
        """Reject nested boxes, so that a level with a position and size is not read as one box."""
        for key, value in document.items():
            if key not in _BOX_KEYS and _holds_boxes(value):
                raise unknown_layout(self._path, f"the boxes under {quote(key)} would not be read")

    def _note_left_out(self, container: dict[str, Any], *read_keys: str) -> None:
        for key, value in container.items():
            is_new = isinstance(value, list | dict) and key not in self.left_out
            if is_new and key.strip().lower() not in read_keys and _holds_boxes(value):
                self.left_out[key] = None

    def _box(self, box: Any, inherited: dict[str, Any]) -> Record:
        if not self._by_line:
            self._location += 1
        if isinstance(box, list):
            box = self._name_numbers(box)
        elif isinstance(box, dict):
            self._note_left_out(box, *_BOX_KEYS)
        else:
            raise self.error(f"{quote(box)} is not a box. Give an array of numbers, or an object.")
        cells = self._cells(inherited | box, 1)
        kept = (
            key for key in cells if role_of(key) or likely_role(key) or is_transform_heading(key)
        )
        return self._location, {key: "" if cells[key] is None else str(cells[key]) for key in kept}

    def _cells(self, box: dict[str, Any], depth: int) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for key, value in _lowercase_keys(box).items():
            if isinstance(value, dict) and depth and key in _BOX_KEYS:
                # The prefix makes these keys outrank the x and y of the enclosing object.
                cells |= {f"box_{k}": v for k, v in self._cells(value, depth - 1).items()}
            elif isinstance(value, dict):  # For example, {"min": {"x": 1}} becomes min_x.
                for inner, part in _lowercase_keys(value).items():
                    is_extent = key == "size" and inner not in ("x", "y", "z")
                    cells[inner if is_extent else f"{key}_{inner}"] = part
            elif isinstance(value, list) and key in _BOX_KEYS:
                if key in AMBIGUOUS_KEYS and self._options.columns is None:
                    raise self.error(f"'{key}' could be corners or sizes. {ASK_FOR_COLUMNS}")
                cells |= self._name_numbers(value)
            elif isinstance(value, list) and len(value) in (2, 3):
                cells |= {f"{key}_{axis}": part for axis, part in zip("xyz", value, strict=False)}
            else:
                cells[key] = value
        return cells

    def _name_numbers(self, numbers: list[Any]) -> dict[str, Any]:
        if numbers and all(isinstance(each, list | dict) for each in numbers):
            raise unknown_layout(self._path, f"{quote(numbers)} stands where a box should")
        try:
            return dict(
                zip(column_names(len(numbers), Path(), self._options), numbers, strict=False)
            )
        except InputError as error:
            raise self.error(str(error).removeprefix(".: ")) from None


def _lowercase_keys(data: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in data.items()}


def unknown_layout(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path}: this JSON is in no layout that cbench knows: {cause}. Put all boxes in one list, "
        'as [{"x": 0, "y": 0, "w": 2, "h": 1}], each with any "layer" or "frame" of its own.'
    )


def _holds_boxes(value: Any, depth: int = 6) -> bool:
    """Whether `value` contains an object with a position and a size.

    Only the first few items of a list are checked.
    """
    if isinstance(value, list):
        return depth > 0 and any(_holds_boxes(item, depth - 1) for item in value[:3])
    if not isinstance(value, dict):
        return False
    roles = {role_of(key) or role_of(f"{key}_x") for key in value}
    if roles & set(_POSITION_ROLES) and roles & {"width", "xmax", "right", "x2", "size", "radius"}:
        return True
    if any(key.lower() in _BOX_KEYS for key in value):
        return True
    return depth > 0 and any(_holds_boxes(item, depth - 1) for item in value.values())
