"""The layouts of boxes in JSON. A box is an array of numbers or an object; a frame is a list of
boxes, or an object that has them under `boxes` or `objects`."""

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
    ASK_FOR_COLUMNS,
    CORNER_KEYS,
    UNSURE_KEYS,
    looks_like,
    role_of,
    turns_a_box,
)

Record = tuple[int, dict[str, str]]  # its line or its number, and its cells by heading
_LISTS = ("boxes", "objects")
_PER_BOX = ("ids", "layers")
_BOX_KEYS = (*CORNER_KEYS, *UNSURE_KEYS)
_PLACES = ("x", "xmin", "left", "cx", "x0", "x1")  # roles by which an object has a position


class IsAMap(InputError):
    def __init__(self, path: Path, ending: str) -> None:
        super().__init__(f"{path} is a level editor's map. Rename it to end in {ending}.")
        self.ending = ending


class Walker:
    """Flattens any of the shapes into records. Numbers stay text, to be read as a table's are."""

    def __init__(self, path: Path, options: Options, by_line: bool) -> None:
        self._path, self._options, self._by_line = path, options, by_line
        self._frames, self._place = itertools.count(), 0
        self._shared: dict[str, Any] = {}  # ids and layers that hold for every frame
        self._layers: set[str] = set()  # of the lists that have no frame
        self.left_out: dict[str, None] = {}  # keys under which there are boxes that are not read
        self.found_a_box = False
        self._split = False  # whether one list's boxes have named several frames

    def fault(self, message: str) -> InputError:
        return InputError(
            f"{self._path}, {'line' if self._by_line else 'box no.'} {self._place}: {message}"
        )

    def document(self, data: Any) -> Iterator[Record]:
        if isinstance(data, dict):
            lowered = _lowered(data)
            if lowered.get("type") == "map" and "tilewidth" in lowered:
                raise IsAMap(self._path, ".tmj")
            if "jsonversion" in lowered and "defs" in lowered:
                raise IsAMap(self._path, ".ldtk")
            self._refuse_other_lists(lowered, "frames")
            if "frames" in lowered:
                self._note_left_out(lowered, "frames")
                if isinstance(lowered["frames"], dict):
                    raise unknown_layout(self._path, "its 'frames' is not a list")
            elif not any(key in lowered for key in _LISTS):
                self._refuse_nested(lowered)
            self._shared = {key: lowered[key] for key in _PER_BOX if key in lowered}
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
            raise unknown_layout(
                self._path, f"its {quote(taken)} is {quote(boxes)}, and not a list"
            )
        check_objects(len(boxes), str(self._path))
        self._note_left_out(frame, taken or "")
        given = {role: v for k, v in frame.items() if (role := role_of(k)) in ("frame", "layer")}
        numbered = "frame" in given
        if not given:  # a list that has only a layer is a part of a frame, and not one itself
            given["frame"] = next(self._frames)
            check_frames(given["frame"] + 1, str(self._path))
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
            self.found_a_box = True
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
            role_of(key) or key in (*_BOX_KEYS, "min") for key in holder if key not in lists
        )
        if "collides" in lists:
            watcher().warn(f"{self._path}: 'collides' is not read. Give --collide.")
        if (others := [key for key in lists if key not in (taken, "collides")]) and not is_box:
            raise unknown_layout(self._path, f"the list {quote(others[0])} would not be read")

    def _refuse_nested(self, document: dict[str, Any]) -> None:
        """A level may have a position and a size of its own, and must not be taken for one box."""
        for key, value in document.items():
            if key not in _BOX_KEYS and _holds_boxes(value):
                raise unknown_layout(self._path, f"the boxes under {quote(key)} would not be read")

    def _note_left_out(self, holder: dict[str, Any], *taken: str) -> None:
        for key, value in holder.items():
            is_new = isinstance(value, list | dict) and key not in self.left_out
            if is_new and key.strip().lower() not in taken and _holds_boxes(value):
                self.left_out[key] = None

    def _box(self, box: Any, given: dict[str, Any]) -> Record:
        if not self._by_line:
            self._place += 1
        if isinstance(box, list):
            box = self._named(box)
        elif isinstance(box, dict):
            self._note_left_out(box, *_BOX_KEYS)
        else:
            raise self.fault(f"{quote(box)} is not a box. Give an array of numbers, or an object.")
        cells = self._cells(given | box, 1)
        kept = (key for key in cells if role_of(key) or looks_like(key) or turns_a_box(key))
        return self._place, {key: "" if cells[key] is None else str(cells[key]) for key in kept}

    def _cells(self, box: dict[str, Any], depth: int) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for key, value in _lowered(box).items():
            if isinstance(value, dict) and depth and key in _BOX_KEYS:
                # With the prefix, these win over the x and y of the object that has the box.
                cells |= {f"box_{k}": v for k, v in self._cells(value, depth - 1).items()}
            elif isinstance(value, dict):  # {"min": {"x": 1}} is min_x
                for inner, part in _lowered(value).items():
                    plain = key == "size" and inner not in ("x", "y", "z")
                    cells[inner if plain else f"{key}_{inner}"] = part
            elif isinstance(value, list) and key in _BOX_KEYS:
                if key in UNSURE_KEYS and self._options.columns is None:
                    raise self.fault(f"'{key}' could be corners or sizes. {ASK_FOR_COLUMNS}")
                cells |= self._named(value)
            elif isinstance(value, list) and len(value) in (2, 3):
                cells |= {f"{key}_{axis}": part for axis, part in zip("xyz", value, strict=False)}
            else:
                cells[key] = value
        return cells

    def _named(self, numbers: list[Any]) -> dict[str, Any]:
        if numbers and all(isinstance(each, list | dict) for each in numbers):
            raise unknown_layout(self._path, f"{quote(numbers)} stands where a box should")
        try:
            return dict(
                zip(column_names(len(numbers), Path(), self._options), numbers, strict=False)
            )
        except InputError as error:
            raise self.fault(str(error).removeprefix(".: ")) from None


def _lowered(data: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in data.items()}


def unknown_layout(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path}: this JSON is in no layout that cbench knows: {cause}. Put all boxes in one list, "
        'as [{"x": 0, "y": 0, "w": 2, "h": 1}], each with any "layer" or "frame" of its own.'
    )


def _holds_boxes(value: Any, depth: int = 6) -> bool:
    """Whether some object in it has a position and a size. Of a list, the first few are tried."""
    if isinstance(value, list):
        return depth > 0 and any(_holds_boxes(item, depth - 1) for item in value[:3])
    if not isinstance(value, dict):
        return False
    roles = {role_of(key) or role_of(f"{key}_x") for key in value}
    if roles & set(_PLACES) and roles & {"width", "xmax", "right", "x2", "size", "radius"}:
        return True
    if any(key.lower() in _BOX_KEYS for key in value):
        return True
    return depth > 0 and any(_holds_boxes(item, depth - 1) for item in value.values())
