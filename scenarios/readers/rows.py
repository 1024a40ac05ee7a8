"""Grouping the boxes of a file into frames. Each error names the line that caused it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core import Frame, InputError, LimitError
from ...core.errors import quote
from ...core.frame import Array, first_bad_box, unchecked_frame
from ...core.limits import MAX_LAYERS, check_frames, check_objects
from ...core.progress import watcher
from ...core.text import normalised_name, plural
from ..scene import Scene
from ..text_files import escaped

# Ids or layers are (integers, None), or else (codes, the text that each code stands for).
Labels = tuple[Array, list[str] | None]


@dataclass(frozen=True)
class Rows:
    boxes: Array
    locations: Array  # This is each row's line number, or its number in whatever `unit` names.
    frames: Array | None = None
    ids: Labels | None = None
    layers: Labels | None = None
    unit: str = "line"
    empty_frames: tuple[int, ...] = ()  # These are the numbers of the frames that have no rows.
    world: Array | None = None
    notes: tuple[str, ...] = ()
    y_down: bool | None = None
    # These are the case-folded names of the layers that do not collide with each other.
    tile_layers: frozenset[str] = frozenset()


def scene_from_rows(rows: Rows, path: Path) -> Scene:
    boxes = rows.boxes
    if fault := first_bad_box(boxes):
        raise InputError(f"{path}, {rows.unit} {rows.locations[fault[0]]}: the box {fault[1]}")
    frame_numbers, offsets, order = [0], np.array([0, len(boxes)]), None
    if rows.frames is not None:
        frames = rows.frames
        if (frames[1:] < frames[:-1]).any():
            order = np.argsort(frames, kind="stable")
            frames = frames[order]
        distinct = np.concatenate([frames[:1], frames[1:][frames[1:] != frames[:-1]]])
        distinct = np.union1d(distinct, np.array(rows.empty_frames, np.int64))
        check_frames(len(distinct), str(path))
        if len(distinct):
            frame_numbers, offsets = (
                distinct.tolist(),
                np.append(np.searchsorted(frames, distinct), len(boxes)),
            )
    n = int(np.diff(offsets).max())
    check_objects(n, str(path))
    try:
        world = Frame(boxes[:0], world=rows.world).world
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    ids, id_names = _ids(rows.ids)
    notes = rows.notes
    layers, layer_names = _layers(rows.layers, len(boxes), path)
    id_names, layer_names = _escape_names(id_names, layer_names, path)
    static = np.array([normalised_name(name) in rows.tile_layers for name in layer_names])
    collides = ~np.outer(static, static)

    def frame_selections() -> Iterator[slice | Array]:
        for start, stop in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
            yield slice(start, stop) if order is None else order[start:stop]

    def each_frame() -> Iterator[Frame]:
        for selection in frame_selections():
            frame_boxes = boxes[selection]
            frame_ids = np.arange(len(frame_boxes)) if ids is None else ids[selection]
            yield unchecked_frame(frame_boxes, frame_ids, layers[selection], collides, world)

    if ids is not None:
        ids, id_names, count = _renumber_unlabelled_per_frame(ids, id_names, frame_selections)
        if count:
            notes += (f"read the {plural(count, 'row')} whose id is -1 as objects without an id.",)
        for selection in frame_selections():
            _check_unique_ids(ids[selection], id_names, rows.locations[selection], rows, path)
    return Scene(
        name=Path(path.name.removesuffix(".gz")).stem,
        n=n,
        rows=len(boxes),
        dims=boxes.shape[1] // 2,
        dtype=boxes.dtype.name,
        frame_numbers=frame_numbers,
        frames=each_frame,
        layer_names=layer_names,
        id_names=id_names,
        y_down=rows.y_down,
        notes=tuple(f"{path}: {note}" for note in notes),
    )


def _escape_names(
    ids: Array | None, layers: tuple[str, ...], path: Path
) -> tuple[Array | None, tuple[str, ...]]:
    """Escape the bytes in ids and layer names that could not be decoded, and warn of them."""
    names = escaped("\n".join([*(() if ids is None else ids), *layers]))
    if not (bad := re.search(r"(?m)^.*\\x[89a-f][0-9a-f].*$", names)):
        return ids, layers
    watcher().warn(
        f"{path}: the name {bad[0][:60]} has bytes that are not of its encoding, shown as escapes. "
        "Name the encoding, as --encoding cp1252, cp1251 or gbk."
    )
    if ids is not None:
        ids = np.array(list(map(escaped, ids)), object)
    return ids, tuple(map(escaped, layers))


def _ids(labels: Labels | None) -> tuple[Array | None, Array | None]:
    """Return integer ids, and their names if they are text.

    Text ids are numbered in alphabetical order. Detection files write -1 for no id.
    """
    if labels is None:
        return None, None
    values, texts = labels
    if texts is None:
        return (None if (values == -1).all() else values), None
    return _sort_codes(values, texts)


def _sort_codes(codes: Array, texts: list[str]) -> tuple[Array, Array]:
    names, ranks = np.unique(np.array(texts, object), return_inverse=True)
    return ranks.astype(np.int64)[codes], names


def renumber_unlabelled(ids: Array, min_id: int) -> Array:
    """Make one frame's ids unique: keep the first -1, and give the others ids below `min_id`."""
    duplicates = np.flatnonzero(ids == -1)[1:]
    if len(duplicates):
        ids = ids.astype(np.int64)
        ids[duplicates] = min(min_id, -1) - 1 - np.arange(len(duplicates))
    return ids


def _renumber_unlabelled_per_frame(
    ids: Array, names: Array | None, frame_selections: Callable[[], Iterator[slice | Array]]
) -> tuple[Array, Array | None, int]:
    """Return ids and names in which no frame repeats -1, and the number of ids that were -1."""
    is_unlabelled = ids == -1 if names is None else (names == "-1")[ids]
    if not is_unlabelled.any():
        return ids, names, 0
    ids, min_id = np.where(is_unlabelled, -1, ids), int(ids.min())
    for selection in frame_selections():
        ids[selection] = renumber_unlabelled(ids[selection], min_id)
    if names is not None:
        # Among text ids, the unlabelled objects are named -1, -1 (2), -1 (3) and so on.
        added = ["-1", *(f"-1 ({k})" for k in range(2, 1 - int(ids.min())))]
        ids, names = _sort_codes(np.where(ids < 0, len(names) - 1 - ids, ids), [*names, *added])
    return ids, names, int(is_unlabelled.sum())


def _layers(labels: Labels | None, rows: int, path: Path) -> tuple[Array, tuple[str, ...]]:
    if labels is None:
        return np.zeros(rows, np.uint8), ("default",)
    codes, texts = labels
    if texts is None:
        distinct, codes = np.unique(codes, return_inverse=True)
        texts = list(map(str, distinct.tolist()))
    known: dict[str, tuple[int, str]] = {}
    merged = [known.setdefault(normalised_name(text), (len(known), text))[0] for text in texts]
    if len(known) > MAX_LAYERS:
        raise LimitError(
            f"{path}: {len(known):,} layers is past the limit of {MAX_LAYERS}. "
            "Merge some, or remove the layer column."
        )
    return np.array(merged, np.uint8)[codes], tuple(name for _, name in known.values())


def _check_unique_ids(
    ids: Array, names: Array | None, locations: Array, rows: Rows, path: Path
) -> None:
    if (ids[1:] > ids[:-1]).all():
        return
    order = np.argsort(ids, kind="stable")
    repeats = np.flatnonzero(ids[order][1:] == ids[order][:-1])
    if len(repeats):
        earliest = repeats[np.argmin(order[repeats + 1])]
        first, second = order[earliest], order[earliest + 1]
        quoted_id = quote(str(ids[second] if names is None else names[ids[second]]))
        remedy = "" if rows.frames is not None else ", or add a frame column"
        raise InputError(
            f"{path}, {rows.unit} {locations[second]}: id {quoted_id} is already in this frame, at "
            f"{rows.unit} {locations[first]}. Give each object its own id{remedy}."
        )
