"""From boxes in the order of a file to frames, with each fault traced back to its line."""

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
from ...core.text import folded, plural
from ..scene import Scene
from ..text import escaped

Labels = tuple[Array, list[str] | None]  # integers; or codes, and the text that each stands for


@dataclass(frozen=True)
class Rows:
    boxes: Array
    places: Array  # the line of each row, or whatever else `unit` says
    frames: Array | None = None
    ids: Labels | None = None
    layers: Labels | None = None
    unit: str = "line"
    empty_frames: tuple[int, ...] = ()  # the numbers of frames that have no row
    world: Array | None = None
    notes: tuple[str, ...] = ()
    y_down: bool | None = None
    tile_layers: frozenset[str] = frozenset()  # folded names. These do not collide with each other


def scene_from_rows(rows: Rows, path: Path) -> Scene:
    boxes = rows.boxes
    if fault := first_bad_box(boxes):
        raise InputError(f"{path}, {rows.unit} {rows.places[fault[0]]}: the box {fault[1]}")
    numbers, offsets, order = [0], np.array([0, len(boxes)]), None
    if rows.frames is not None:
        frames = rows.frames
        if (frames[1:] < frames[:-1]).any():
            order = np.argsort(frames, kind="stable")
            frames = frames[order]
        firsts = np.concatenate([frames[:1], frames[1:][frames[1:] != frames[:-1]]])
        firsts = np.union1d(firsts, np.array(rows.empty_frames, np.int64))
        check_frames(len(firsts), str(path))
        if len(firsts):
            numbers, offsets = (
                firsts.tolist(),
                np.append(np.searchsorted(frames, firsts), len(boxes)),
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
    id_names, layer_names = _with_escapes(id_names, layer_names, path)
    static = np.array([folded(name) in rows.tile_layers for name in layer_names])
    collides = ~np.outer(static, static)

    def parts() -> Iterator[slice | Array]:
        for start, stop in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
            yield slice(start, stop) if order is None else order[start:stop]

    def each_frame() -> Iterator[Frame]:
        for part in parts():
            own = boxes[part]
            own_ids = np.arange(len(own)) if ids is None else ids[part]
            yield unchecked_frame(own, own_ids, layers[part], collides, world)

    if ids is not None:
        ids, id_names, count = _set_apart_unlabelled(ids, id_names, parts)
        if count:
            notes += (f"read the {plural(count, 'row')} whose id is -1 as objects without an id.",)
        for part in parts():
            _refuse_repeats(ids[part], id_names, rows.places[part], rows, path)
    return Scene(
        name=Path(path.name.removesuffix(".gz")).stem,
        n=n,
        rows=len(boxes),
        dims=boxes.shape[1] // 2,
        dtype=boxes.dtype.name,
        frame_numbers=numbers,
        frames=each_frame,
        layer_names=layer_names,
        id_names=id_names,
        y_down=rows.y_down,
        notes=tuple(f"{path}: {note}" for note in notes),
    )


def _with_escapes(
    ids: Array | None, layers: tuple[str, ...], path: Path
) -> tuple[Array | None, tuple[str, ...]]:
    """Bytes that were not of the file's encoding are spelled out, and warned of."""
    names = escaped("\n".join([*(() if ids is None else ids), *layers]))
    if not (odd := re.search(r"(?m)^.*\\x[89a-f][0-9a-f].*$", names)):
        return ids, layers
    watcher().warn(
        f"{path}: the name {odd[0][:60]} has bytes that are not of its encoding, shown as escapes. "
        "Name the encoding, as --encoding cp1252, cp1251 or gbk."
    )
    return ids if ids is None else np.array(list(map(escaped, ids)), object), tuple(
        map(escaped, layers)
    )


def _ids(labels: Labels | None) -> tuple[Array | None, Array | None]:
    """Text ids are numbered in alphabetical order. Detection files write -1 for no id."""
    if labels is None:
        return None, None
    values, texts = labels
    if texts is None:
        return (None if (values == -1).all() else values), None
    return _ranked(values, texts)


def _ranked(codes: Array, texts: list[str]) -> tuple[Array, Array]:
    names, ranks = np.unique(np.array(texts, object), return_inverse=True)
    return ranks.astype(np.int64)[codes], names


def unlabelled_apart(ids: Array, least: int) -> Array:
    """One frame's ids, where the first -1 stays, and the others count down from below `least`."""
    later = np.flatnonzero(ids == -1)[1:]
    if len(later):
        ids = ids.astype(np.int64)
        ids[later] = min(least, -1) - 1 - np.arange(len(later))
    return ids


def _set_apart_unlabelled(
    ids: Array, names: Array | None, parts: Callable[[], Iterator[slice | Array]]
) -> tuple[Array, Array | None, int]:
    """Ids and names in which no -1 is repeated within a frame, and how many -1 there were."""
    is_unlabelled = ids == -1 if names is None else (names == "-1")[ids]
    if not is_unlabelled.any():
        return ids, names, 0
    ids, least = np.where(is_unlabelled, -1, ids), int(ids.min())
    for part in parts():
        ids[part] = unlabelled_apart(ids[part], least)
    if names is not None:
        # Among text ids, they are called -1, -1 (2), -1 (3) and so on.
        added = ["-1", *(f"-1 ({k})" for k in range(2, 1 - int(ids.min())))]
        ids, names = _ranked(np.where(ids < 0, len(names) - 1 - ids, ids), [*names, *added])
    return ids, names, int(is_unlabelled.sum())


def _layers(labels: Labels | None, rows: int, path: Path) -> tuple[Array, tuple[str, ...]]:
    if labels is None:
        return np.zeros(rows, np.uint8), ("default",)
    codes, texts = labels
    if texts is None:
        distinct, codes = np.unique(codes, return_inverse=True)
        texts = list(map(str, distinct.tolist()))
    known: dict[str, tuple[int, str]] = {}
    merged = [known.setdefault(folded(text), (len(known), text))[0] for text in texts]
    if len(known) > MAX_LAYERS:
        raise LimitError(
            f"{path}: {len(known):,} layers is past the limit of {MAX_LAYERS}. "
            "Merge some, or remove the layer column."
        )
    return np.array(merged, np.uint8)[codes], tuple(name for _, name in known.values())


def _refuse_repeats(ids: Array, names: Array | None, places: Array, rows: Rows, path: Path) -> None:
    if (ids[1:] > ids[:-1]).all():
        return
    order = np.argsort(ids, kind="stable")
    repeats = np.flatnonzero(ids[order][1:] == ids[order][:-1])
    if len(repeats):
        earliest = repeats[np.argmin(order[repeats + 1])]
        first, again = order[earliest], order[earliest + 1]
        shown = quote(str(ids[again] if names is None else names[ids[again]]))
        remedy = "" if rows.frames is not None else ", or add a frame column"
        raise InputError(
            f"{path}, {rows.unit} {places[again]}: id {shown} is already in this frame, at "
            f"{rows.unit} {places[first]}. Give each object its own id{remedy}."
        )
