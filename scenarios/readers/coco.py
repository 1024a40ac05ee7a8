"""COCO's annotation files and lists of results, as plain boxes.

COCO defines `bbox` as a min corner and a size. No other key, such as an image's `width`, may
take a part in a box.
"""

from pathlib import Path
from typing import Any, NamedTuple

from ...core import InputError
from ...core.errors import quote
from ...core.text import plural
from .tables.columns import role_of

_MODES = {"0": ("xmin", "ymin", "xmax", "ymax"), "1": ("x", "y", "w", "h")}  # of Detectron2


class Coco(NamedTuple):
    boxes: list[dict[str, Any]]
    notes: list[str]


def as_coco(data: Any, path: Path, own_columns: bool) -> Coco | None:
    """None for JSON of any other layout. With `own_columns`, each `bbox` is left for --columns."""
    holder = data if isinstance(data, dict) else {"annotations": data}
    listed = holder.get("annotations")
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        return None
    if "images" not in holder and not any({"image_id", "bbox"} <= set(each) for each in listed):
        return None
    # A panoptic annotation has all the segments of one image.
    entries = [
        {"image_id": each.get("image_id")} | segment
        for each in listed
        for segment in each.get("segments_info") or [each]
    ]
    boxes = [
        _box(entry, f"{path}, annotation no. {place}", own_columns)
        for place, entry in enumerate(entries, 1)
        if entry.get("bbox")
    ]
    if entries and not boxes:
        if not any("image_id" in entry for entry in entries) or any(map(_has_own_box, entries)):
            return Coco(entries, [])
        raise InputError(f"{path}: no COCO annotation has a `bbox`. Name a file of detections.")
    if len({"xmin" in box for box in boxes}) > 1:
        raise InputError(f"{path}: its annotations differ in bbox_mode. Convert them to one.")
    notes = []
    if missing := len(entries) - len(boxes):
        notes.append(f"left out {plural(missing, 'annotation')} with no `bbox`.")
    filled = {str(box.get("image_id")) for box in boxes}
    if (empty := len(holder.get("images") or ()) - len(filled)) > 0:
        notes.append(f"left out {plural(empty, 'image')} with no boxes.")
    if turned := sum(map(_is_turned, entries)):
        notes.append(f"did not apply the rotation of {plural(turned, 'annotation')}.")
    return Coco(boxes, notes)


def _has_own_box(entry: dict[str, Any]) -> bool:
    return any(role_of(key) in ("x", "xmin", "left", "x1", "cx") or key == "box" for key in entry)


def _box(entry: dict[str, Any], where: str, own_columns: bool) -> dict[str, Any]:
    numbers = entry["bbox"]
    frame = ("image",) if "image_id" in entry else ("frame", "image", "time")
    box = {key: value for key, value in entry.items() if role_of(key) in ("id", "layer", *frame)}
    if own_columns or not isinstance(numbers, list):
        return box | {"bbox": numbers}
    if len(numbers) != 4:
        raise InputError(
            f"{where}: its bbox has {plural(len(numbers), 'number')}, and not 4. A rotated or 3D "
            "bbox is not supported, unless --columns names its numbers."
        )
    if (mode := str(entry.get("bbox_mode", 1))) not in _MODES:
        raise InputError(f"{where}: the bbox_mode {quote(mode)} is not supported. Use 0 or 1.")
    return box | dict(zip(_MODES[mode], numbers, strict=True))


def _is_turned(entry: dict[str, Any]) -> bool:
    """CVAT keeps an angle among the `attributes`."""
    attributes = entry.get("attributes")
    holders = [entry, attributes] if isinstance(attributes, dict) else [entry]
    angles = [str(each.get(key) or "") for each in holders for key in ("rotation", "angle")]
    return any(angle.strip("-0.") for angle in angles)
