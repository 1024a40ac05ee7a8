"""One instant of a scene: its boxes, and which of them may collide."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, quote
from .limits import MAX_LAYERS, MAX_WRAPPED_WORLD, MIN_WRAPPED_WORLD, check_objects
from .native import are_boxes, default_parts, first_bad_row
from .rects import as_corners, corners_of

Array = NDArray[Any]
_FLOATS = np.dtype(np.float32), np.dtype(np.float64)
_ALL_COLLIDE = [np.ones((top + 1, top + 1), bool) for top in range(MAX_LAYERS)]
_NO_WRAP = {4: (False, False), 6: (False, False, False)}  # The key is the columns of `boxes`.


class Frame:
    """Validated boxes. A frame shares the caller's arrays where it can, and copies nothing else.

    boxes     (n, 4) or (n, 6): the min corner, then the max corner. Touching counts as overlap.
              A list of pygame rects or sprites, or of Pymunk shapes, is converted to corners
    ids       (n,) unique integers that name an object across frames; default 0..n-1
    layers    (n,) integers below 64; default all 0
    collides  (L, L) symmetric booleans: which layers meet; default all true
    world     one box, as a hint: quadtrees use it as their root. Boxes may lie outside it
    wrap      whether the world's opposite sides join: one boolean, or one for each axis. Along
              an axis that wraps, each box repeats at intervals of the world's length
    """

    __slots__ = ("boxes", "collides", "has_ids", "ids", "layers", "world", "wrap")

    boxes: Array  # float32 or float64, C order
    ids: Array  # int64
    has_ids: bool  # This is false if the ids are only the numbers of the rows.
    layers: Array  # uint8
    collides: Array  # bool
    world: Array | None  # float64
    wrap: tuple[bool, ...]  # one for each axis

    def __init__(
        self,
        boxes: ArrayLike,
        ids: ArrayLike | None = None,
        layers: ArrayLike | None = None,
        collides: ArrayLike | None = None,
        world: ArrayLike | None = None,
        wrap: bool | Sequence[bool] = False,
    ) -> None:
        self.boxes = as_boxes(boxes, "boxes")
        n = len(self.boxes)
        self.ids, self.layers, self.collides = default_parts(n)
        self.has_ids = ids is not None
        if ids is not None:
            self.ids = _as_ids(ids, n)
        if layers is not None:
            self.layers = as_layers(layers, n)
        if layers is not None or collides is not None:
            max_layer = self.layers.item(self.layers.argmax()) if n else 0
            self.collides = _as_collides(collides, max_layer)
        self.world = None
        if world is not None:
            box = _as_array(corners_of(world), "world").reshape(1, -1)
            if box.dtype != object and box.size != 2 * self.dims:
                example = [0] * self.dims + [800, 600, 400][: self.dims]
                raise InputError(
                    f"world has shape {box[0].shape}, and the scene is {self.dims}D. "
                    f"Give its min corner and then its max corner, as {example}."
                )
            self.world = as_boxes(box, "world", self.dims)[0].astype(np.float64)
        self.wrap = _NO_WRAP[self.boxes.shape[1]]
        if wrap is not False:
            self.wrap = as_wrap(wrap, self.world, self.dims)

    @property
    def dims(self) -> int:
        """The number of dimensions, which is 2 or 3."""
        return self.boxes.shape[1] // 2

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """A frame may have been pickled by a release that had no `wrap`, or no `has_ids`."""
        for name, value in parts_of(unchecked_frame(**state[1])).items():
            setattr(self, name, value)

    def __len__(self) -> int:
        return len(self.boxes)

    def __repr__(self) -> str:
        return f"<Frame of {len(self)} {self.boxes.dtype} boxes in {self.dims}D>"


def unchecked_frame(
    boxes: Array,
    ids: Array,
    layers: Array,
    collides: Array,
    world: Array | None,
    wrap: tuple[bool, ...] | None = None,
    has_ids: bool = True,
) -> Frame:
    """Build a frame without validation, from valid arrays such as those of another frame."""
    frame = Frame.__new__(Frame)
    frame.boxes, frame.ids, frame.layers = boxes, ids, layers
    frame.collides, frame.world, frame.has_ids = collides, world, has_ids
    frame.wrap = wrap or _NO_WRAP[boxes.shape[1]]
    return frame


def parts_of(frame: Frame) -> dict[str, Any]:
    """Return a frame's fields as keyword arguments for `unchecked_frame`."""
    return {name: getattr(frame, name) for name in Frame.__slots__}


def with_parts(frame: Frame, **parts: Any) -> Frame:
    """Return a shallow copy of the frame with some fields replaced. They are not validated."""
    return unchecked_frame(**parts_of(frame) | parts)


def as_wrap(wrap: Any, world: Array | None, dims: int) -> tuple[bool, ...]:
    """Convert `wrap` to one boolean per axis, and check the world along the axes that wrap."""
    flags = _as_array(wrap, "wrap")
    if flags.shape not in ((), (dims,)) or not all(each in (0, 1) for each in flags.flat):
        raise InputError(
            f"wrap is {quote(wrap)}. Give True or False, or one of those for each of {dims} axes."
        )
    axes = tuple(np.broadcast_to(flags, dims).astype(bool).tolist())
    if not any(axes):
        return axes
    if world is None:
        raise InputError("wrap needs a world, whose sides are the ones that join. Give its box.")
    for axis in np.flatnonzero(axes):
        low, high = world.item(axis), world.item(dims + axis)
        if high - low < MIN_WRAPPED_WORLD or max(-low, high) > MAX_WRAPPED_WORLD:
            raise InputError(
                f"the world runs from {low:g} to {high:g} along {'xyz'[axis]}, where it wraps. "
                f"Give it a length of at least {MIN_WRAPPED_WORLD:g}, and keep it within "
                f"{MAX_WRAPPED_WORLD:g} of the origin."
            )
    return axes


def periods_of(frame: Frame) -> Array:
    """Return the world's length along each axis that wraps, and 0 along the others."""
    periods = np.zeros(frame.dims)
    if frame.world is not None:
        low, high = np.split(frame.world, 2)
        np.subtract(high, low, out=periods, where=frame.wrap)
    return periods


def as_boxes(values: ArrayLike, name: str, dims: int | None = None) -> Array:
    """Convert to a float array of finite boxes with min <= max. No coordinate is rounded."""
    if are_boxes(values, dims):
        return values  # pyright: ignore[reportReturnType]
    if type(values) is not np.ndarray and (
        isinstance(values, list | tuple) or hasattr(values, "sprites")
    ):
        values = as_corners(list(values))  # pyright: ignore[reportArgumentType]
    boxes = _as_array(values, name)
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, 2 * (dims or 2))
    widths = (4, 6) if dims is None else (2 * dims,)
    if boxes.ndim != 2 or boxes.shape[1] not in widths:
        if boxes.dtype == object and boxes.ndim == 1:
            raise InputError(
                f"{name}: cannot find the box of a {type(boxes[0]).__name__}. "
                "Give it a `rect`, a `bb`, or a `box` of corners."
            )
        expected = " or ".join(f"(n, {width})" for width in widths)
        raise InputError(
            f"{name} has shape {boxes.shape}. Give {expected}: the min corner, then the max corner."
        )
    check_objects(len(boxes), name)
    if boxes.dtype not in _FLOATS:
        boxes = _as_floats(boxes, name)
    boxes = for_kernels(boxes)
    if fault := first_bad_box(boxes):
        raise InputError(f"{name}: row {fault[0]} {fault[1]}")
    return boxes


def for_kernels(array: Array) -> Array:
    """Copy the array unless it is C-ordered, aligned and writable, or Numba would recompile."""
    return array if array.flags.carray else array.copy(order="C")


def first_bad_box(boxes: Array) -> tuple[int, str] | None:
    """Return the first row that is not a valid box and what is wrong with it, or else None."""
    row = first_bad_row(boxes)
    if row < 0:
        return None
    if not np.isfinite(boxes[row]).all():
        return row, "holds NaN or infinity. Give finite coordinates, or leave the box out."
    low, high = np.split(boxes[row], 2)
    axis = int(np.argmax(low > high))
    letter = "xyz"[axis]
    return row, (
        f"has {letter}min {low[axis]} above {letter}max {high[axis]}. "
        "Give the min corner, then the max corner (not a size)."
    )


def as_layers(values: ArrayLike, n: int) -> Array:
    layers = _as_integers(values, n, "layers")
    if n and not 0 <= layers.item(layers.argmin()) <= layers.item(layers.argmax()) < MAX_LAYERS:
        raise InputError(
            f"layers run from {layers.min()} to {layers.max()}. "
            f"Number them from 0 to {MAX_LAYERS - 1}."
        )
    return for_kernels(layers.astype(np.uint8, copy=False))


def round_outward(boxes: Array, dtype: str) -> Array:
    """Return the smallest boxes of type `dtype` that contain `boxes`."""
    with np.errstate(over="ignore"):
        rounded = boxes.astype(dtype)
        dims = boxes.shape[1] // 2
        low, high = rounded[:, :dims], rounded[:, dims:]
        np.nextafter(low, -np.inf, out=low, where=low > boxes[:, :dims])
        np.nextafter(high, np.inf, out=high, where=high < boxes[:, dims:])
    if not np.isfinite(rounded).all():
        raise InputError(f"a coordinate is too large for {dtype}. Use float64.")
    return rounded


def _as_array(values: ArrayLike, name: str) -> Array:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Make them all alike.") from None


def _as_floats(boxes: Array, name: str) -> Array:
    if boxes.dtype.kind not in "iuf":
        raise InputError(f"{name} holds {boxes.dtype} values. Give integers or floats.")
    fits_float32 = boxes.dtype.kind == "f" and boxes.itemsize <= 4
    floats = boxes.astype(np.float32 if fits_float32 else np.float64)
    with np.errstate(invalid="ignore"):
        if not np.array_equal(floats.astype(boxes.dtype), boxes, equal_nan=True):
            raise InputError(
                f"{name} holds a coordinate that float64 would round. "
                "Move the scene nearer to the origin, or round it yourself."
            )
    return floats


def _as_integers(values: ArrayLike, n: int, name: str) -> Array:
    array = _as_array(values, name)
    if array.shape != (n,):
        raise InputError(f"{name} has shape {array.shape}. Give one for each of the {n} boxes.")
    if n and array.dtype.kind not in "iu":
        raise InputError(f"{name} holds {array.dtype} values. Give integers.")
    return array


def _as_ids(values: ArrayLike, n: int) -> Array:
    ids = for_kernels(_as_integers(values, n, "ids").astype(np.int64, copy=False))
    if np.count_nonzero(ids[1:] <= ids[:-1]):
        ordered = np.sort(ids)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(repeated):
            raise InputError(f"ids: {repeated[0]} appears twice. Give each object its own id.")
    return ids


def _as_collides(values: ArrayLike | None, max_layer: int) -> Array:
    if values is None:
        return _ALL_COLLIDE[max_layer].copy()
    table = _as_array(values, "collides")
    if table.ndim != 2 or not max_layer < table.shape[0] == table.shape[1] <= MAX_LAYERS:
        raise InputError(
            f"collides has shape {table.shape}. Give a square table with a row for each layer "
            f"up to {max_layer}, and at most {MAX_LAYERS} rows."
        )
    if table.dtype != bool and not np.isin(table, (0, 1)).all():
        raise InputError("collides holds values other than true and false. Give booleans.")
    if table.tobytes() != table.T.tobytes() and (table != table.T).any():
        a, b = np.argwhere(table != table.T)[0]
        raise InputError(f"collides[{a}, {b}] differs from collides[{b}, {a}]. Make it symmetric.")
    return np.ascontiguousarray(table, bool)


def layers_matter(frame: Frame) -> bool:
    """Return whether some pair of layers does not collide."""
    return 0 in frame.collides.tobytes()  # On so small a table, this is quicker than .all().
