"""COCO's annotation files and lists of results, as plain boxes.

COCO defines `bbox` as a min corner and a size. No other key, such as an image's `width`, may
contribute to a box.
"""

from pathlib import Path
from typing import Any, NamedTuple

from ...core import InputError
from ...core.errors import quote
from ...core.text import plural
from .tables.columns import role_of

# These are the values of Detectron2's `bbox_mode`, with the columns that each implies.
_BBOX_MODES = {"0": ("xmin", "ymin", "xmax", "ymax"), "1": ("x", "y", "w", "h")}


class Coco(NamedTuple):
    boxes: list[dict[str, Any]]
    notes: list[str]


def as_coco(data: Any, path: Path, has_column_names: bool) -> Coco | None:
    """Return the boxes of a COCO document, or None for JSON of any other layout.

    With `has_column_names`, each `bbox` is left as it is, for --columns to interpret.
    """
    document = data if isinstance(data, dict) else {"annotations": data}
    annotations = document.get("annotations")
    if not isinstance(annotations, list) or not all(isinstance(each, dict) for each in annotations):
        return None
    if "images" not in document and not any(
        {"image_id", "bbox"} <= set(each) for each in annotations
    ):
        return None
    # A panoptic annotation has all the segments of one image.
    entries = [
        {"image_id": each.get("image_id")} | segment
        for each in annotations
        for segment in each.get("segments_info") or [each]
    ]
    boxes = [
        _box(entry, f"{path}, annotation no. {number}", has_column_names)
        for number, entry in enumerate(entries, 1)
        if entry.get("bbox")
    ]
    if entries and not boxes:
        if not any("image_id" in entry for entry in entries) or any(
            map(_has_other_box_keys, entries)
        ):
            return Coco(entries, [])
        raise InputError(f"{path}: no COCO annotation has a `bbox`. Name a file of detections.")
    if len({"xmin" in box for box in boxes}) > 1:
        raise InputError(f"{path}: its annotations differ in bbox_mode. Convert them to one.")
    notes = []
    if missing := len(entries) - len(boxes):
        notes.append(f"left out {plural(missing, 'annotation')} with no `bbox`.")
    images_with_boxes = {str(box.get("image_id")) for box in boxes}
    if (empty := len(document.get("images") or ()) - len(images_with_boxes)) > 0:
        notes.append(f"left out {plural(empty, 'image')} with no boxes.")
    if rotated := sum(map(_is_rotated, entries)):
        notes.append(f"did not apply the rotation of {plural(rotated, 'annotation')}.")
    return Coco(boxes, notes)


def _has_other_box_keys(entry: dict[str, Any]) -> bool:
    return any(role_of(key) in ("x", "xmin", "left", "x1", "cx") or key == "box" for key in entry)


def _box(entry: dict[str, Any], where: str, has_column_names: bool) -> dict[str, Any]:
    numbers = entry["bbox"]
    frame_roles = ("image",) if "image_id" in entry else ("frame", "image", "time")
    box = {
        key: value for key, value in entry.items() if role_of(key) in ("id", "layer", *frame_roles)
    }
    if has_column_names or not isinstance(numbers, list):
        return box | {"bbox": numbers}
    if len(numbers) != 4:
        raise InputError(
            f"{where}: its bbox has {plural(len(numbers), 'number')}, and not 4. A rotated or 3D "
            "bbox is not supported, unless --columns names its numbers."
        )
    if (mode := str(entry.get("bbox_mode", 1))) not in _BBOX_MODES:
        raise InputError(f"{where}: the bbox_mode {quote(mode)} is not supported. Use 0 or 1.")
    return box | dict(zip(_BBOX_MODES[mode], numbers, strict=True))


def _is_rotated(entry: dict[str, Any]) -> bool:
    """Whether an annotation has a nonzero angle. CVAT stores one under `attributes`."""
    attributes = entry.get("attributes")
    containers = [entry, attributes] if isinstance(attributes, dict) else [entry]
    angles = [str(each.get(key) or "") for each in containers for key in ("rotation", "angle")]
    return any(angle.strip("-0.") for angle in angles)
