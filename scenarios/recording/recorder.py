"""Recording a game's boxes from inside its loop. This imports nothing heavier than NumPy."""

import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ...core import Frame, InputError
from ...core.errors import quote
from ...core.frame import as_boxes
from ...core.questions import as_points
from ...core.rects import corners_of, is_rect, rect_of
from . import journal
from .archive import write_recording
from .layers import RecordedLayers


class Recorder:
    """Appends frames to `level.npz.part`, which becomes `level.npz` on close.

        with Recorder("level.npz") as rec:
            while playing:
                rec.add(boxes, ids=ids, layers=layers)

    `collide` lists the pairs of layers that collide; by default all do. `world` is the level's box.
    `wrap` says that its opposite sides join: one boolean, or one for each axis.
    `rect` names the attribute to record, such as "hitbox", for the objects that have it.
    An earlier file of the same name is kept, as level-1.npz.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        collide: Iterable[Sequence[str | int]] | None = None,
        world: ArrayLike | None = None,
        wrap: bool | Sequence[bool] = False,
        *,
        rect: str = "rect",
    ) -> None:
        self.path = Path(path).absolute()
        if self.path.suffix.lower() != ".npz":
            raise InputError(f"{path}: a recording's name ends in .npz. Add that.")
        self.frames = 0
        self._rect, self._has_seen_rect = rect, rect == "rect"
        self._layers = RecordedLayers(collide)
        self._world, self._wrap = world, _checked_wrap(wrap, world)
        self._dims = len(self._wrap)
        self._y_down: bool | None = None
        self._ids: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._next_id = itertools.count()
        self._last_state: dict[str, Any] = {}
        self._part = self.path.with_name(f"{self.path.name}.part")
        self._back_up(self._part, ".part")
        self._file = self._part.open("xb")
        self._file.write(journal.FIRST_LINE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(
        self,
        boxes: Any,
        ids: ArrayLike | None = None,
        layers: Any = None,
        *,
        probes: Any = None,
        rays: ArrayLike | None = None,
        points: ArrayLike | None = None,
    ) -> None:
        """Record one frame.

        boxes   an (n, 4) or (n, 6) array of corners; pygame rects, sprites or groups; a Pymunk
                space; or a dict from layer names to any of those
        ids     integers. By default, sprites and shapes get stable ids, and other boxes their row
        layers  a name or a number below 64, for all boxes or for each. A space's come from its
                collision filters

        The other arguments are the queries that the game made in this frame, for cbench to replay:

        probes  boxes, in any form that `boxes` may have
        rays    a start and an end for each, as (r, 2, d) or (r, 2 * d)
        points  (p, d), for nearest() and within()
        """
        if self._file.closed:
            raise InputError(f"{self.path.name} is closed. Add frames inside the `with` block.")
        if not isinstance(boxes, np.ndarray):
            boxes, derived_ids, derived_layers = self._unpack(boxes, layers is None, ids is None)
            ids = derived_ids if ids is None else ids
            layers = derived_layers if layers is None else layers
        numbers = self._layers.numbers(layers, len(boxes))
        if self._wrap and not len(boxes):
            boxes = np.empty((0, 2 * self._dims), np.float32)
        world, table = self._world if len(boxes) or self._wrap else None, self._layers.collides()
        frame = Frame(boxes, ids, numbers, table, world, self._wrap or False)
        if len(frame) and self._dims not in (0, frame.dims):
            raise InputError(f"this frame is {frame.dims}D, and those before are {self._dims}D.")
        self._dims = frame.dims if len(frame) else self._dims
        state: dict[str, Any] = {"layer_names": self._layers.names(), "collides": table}
        state["world"] = (
            self._last_state.get("world") if frame.world is None else frame.world.tolist()
        )
        state["y_down"] = self._y_down
        if self._wrap:
            state["wrap"] = self._wrap
        metadata = {key: v for key, v in state.items() if _differs(v, self._last_state.get(key))}
        metadata |= self._questions(probes, rays, points)
        self._last_state = state
        if "collides" in metadata:
            metadata["collides"] = frame.collides.tolist()
        self._file.write(journal.encode(frame, metadata))
        self._file.flush()
        self.frames += 1

    def _questions(
        self, probes: Any, rays: ArrayLike | None, points: ArrayLike | None
    ) -> dict[str, list]:
        dims, questions = self._dims or 2, {}
        if probes is not None:
            questions["probes"] = as_boxes(self._unpack(probes, False, False)[0], "probes", dims)
        if rays is not None:
            flat = np.asarray(rays, object)
            if flat.size and flat.shape[1:] not in ((2, dims), (2 * dims,)):
                raise InputError(f"rays has shape {flat.shape}. Give a list: [(start, end), ...].")
            questions["rays"] = as_points(flat.reshape(-1, 2 * dims), "rays", 2 * dims)
        if points is not None:
            questions["points"] = as_points(points, "points", dims)
        return {kind: rows.tolist() for kind, rows in questions.items() if len(rows)}

    def close(self) -> None:
        """Finish the recording, and write the `.npz` file. Leaving a `with` block does this."""
        if self._file.closed:
            return
        self._file.close()
        if self.frames:
            scene = journal.read_journal(self._part)
            self._back_up(self.path, "")
            write_recording(scene, self.path)
        self._part.unlink()
        if self.frames and not self._has_seen_rect:
            warnings.warn(
                f"no object had a `{self._rect}`, so their rects were recorded. Correct rect=.",
                stacklevel=2,
            )
        if (unused := self._layers.unused_names()) and self.frames:
            warnings.warn(
                f"collide= names {', '.join(unused)}, but the layers that were recorded "
                f"are {', '.join(self._layers.names())}. Correct it, or give cbench --collide.",
                stacklevel=2,
            )

    def _back_up(self, path: Path, suffix: str) -> None:
        if path.exists():
            names = (f"{self.path.stem}-{k}.npz{suffix}" for k in itertools.count(1))
            path.rename(next(new for new in map(path.with_name, names) if not new.exists()))

    def _unpack(
        self, objects: Any, derive_layers: bool, derive_ids: bool
    ) -> tuple[Any, list[int] | None, Any]:
        """Return boxes, ids and layers. The last two are None if the objects do not supply any."""
        if hasattr(objects, "__array__"):
            return np.asarray(objects), None, None
        if gravity_y := getattr(objects, "gravity", (0, 0))[1]:  # Only a Pymunk space has gravity.
            self._y_down = gravity_y > 0
        named = objects.items() if isinstance(objects, Mapping) else [(None, objects)]
        found = [(name, item) for name, group in named for item in _members(group)]
        layer_by_id: dict[int, Any] = {}
        rows, bodies = [], defaultdict(list)
        for name, item in found:
            # Among sprites, a bare box is identified by its row.
            rect, object_id = self._rect_of(item), -len(rows) - 1
            if hasattr(item, "bb") and derive_layers:
                name = self._layers.layer_for_filter(item.filter) if name is None else name
                bodies[item.body].append(len(rows))
            elif hasattr(rect, "collidelistall"):
                self._y_down = True
            if rect is not item:
                object_id = self._identity(item)
                first_layer = layer_by_id.setdefault(object_id, name)
                if first_layer != name:
                    raise InputError(
                        f"one object is under both {first_layer!r} and {name!r}. Pick one."
                    )
            rows.append([corners_of(rect), object_id, "default" if name is None else name])
        for body, body_rows in bodies.items():
            if body is not None and len(body_rows) > 1:
                self._separate_shapes(body, [rows[row] for row in body_rows], derive_ids)
        boxes, ids, layers = ([row[k] for row in rows if row] for k in range(3))
        return boxes, ids if layer_by_id else None, layers if set(layers) != {"default"} else None

    def _rect_of(self, item: Any) -> Any:
        if self._rect == "rect" or (rect := getattr(item, self._rect, None)) is None:
            return rect_of(item)
        if not is_rect(rect):
            raise InputError(
                f"the {self._rect} of a {type(item).__name__} is {quote(rect)}. Make it a rect."
            )
        self._has_seen_rect = True
        return rect

    def _separate_shapes(self, body: Any, shapes: list[list[Any]], may_merge: bool) -> None:
        """Keep the shapes of one body from pairing with each other, as Pymunk does.

        Each of `shapes` is a box, an id and a layer.
        """
        if layers := self._layers.layers_for_body(
            self._identity(body), [str(shape[2]) for shape in shapes]
        ):
            for shape, layer in zip(shapes, layers, strict=True):
                shape[2] = layer
            return
        fallback = "as one box each" if may_merge else "with pairs among their own shapes"
        warnings.warn(
            "too many bodies have several shapes for each to get a layer. The "
            f"rest are recorded {fallback}.",
            stacklevel=4,
        )
        if may_merge:
            corners = np.array([shape[0] for shape in shapes])
            shapes[0][0] = *corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)
            for shape in shapes[1:]:
                shape.clear()

    def _identity(self, item: Any) -> int:
        try:
            if item not in self._ids:
                self._ids[item] = next(self._next_id)
            return self._ids[item]
        except TypeError:  # The item has no hash (a dataclass, say) or allows no weak reference.
            return id(item)


def _checked_wrap(wrap: Any, world: ArrayLike | None) -> tuple[bool, ...]:
    """Return one boolean for each axis, or an empty tuple if no axis wraps."""
    if wrap is False:
        return ()
    in_3d = np.shape(wrap) == (3,) if world is None else np.size(corners_of(world)) == 6
    axes = Frame(np.empty((0, 6 if in_3d else 4)), world=world, wrap=wrap).wrap
    return axes if any(axes) else ()


def _differs(new: Any, old: Any) -> bool:
    return new is not old and (isinstance(new, np.ndarray) or new != old)


def _members(objects: Any) -> list[Any]:
    """Return the shapes of a space, the distinct sprites of groups, or the items of a list."""
    if hasattr(objects, "shapes"):
        return list(objects.shapes)
    if rect_of(objects) is not objects or is_rect(objects):
        return [objects]
    items = list(objects)
    if items and isinstance(items[0], Real):  # A flat list of numbers is one box.
        return [items]
    if any(hasattr(item, "sprites") for item in items):
        parts = []
        for item in items:
            if hasattr(item, "sprites"):
                parts.extend(item)
            else:
                parts.append(item)
        return list({id(part): part for part in parts}.values())
    return items
