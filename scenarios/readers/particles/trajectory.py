"""From frames of particles, each in its cell, to a scene of squares or cubes around them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....core import Frame, InputError
from ....core.errors import quote
from ....core.frame import Array, as_wrap, with_parts
from ....core.limits import MAX_LAYERS, check_frames
from ....core.progress import watcher
from ....core.text import plural
from ...scene import Options, Scene
from ...text import count_packed_lines, is_packed, open_text
from ...wrapping import in_words
from ..rows import Rows, scene_from_rows
from .lines import CutShort, Lines

# The endings are LAMMPS's: u for a position that was not wrapped, and s for a share of the cell.
_POSITION_ENDINGS = ("", "u", "s", "su")
_SIZES = {"radius": 1, "radii": 1, "diameter": 0.5}  # Each has the factor that gives a radius.
_TYPES = ("layer", "type", "typelabel", "element", "species", "number")
_SHAPES = ("shapex", "quatw", "aspherical_shape", "orientation")
# A cell that was computed from angles of 90° leans by about 1e-16 of its length.
_LEAST_SKEW = 1e-12


class UnitCell(NamedTuple):
    low: Array
    high: Array
    periodic: tuple[bool, ...] | None  # This is None if the file does not say.
    is_skewed: bool = False  # If so, `low` and `high` enclose it.


class SnapshotHeader(NamedTuple):
    """What stands before one frame's table."""

    particles: int
    columns: Sequence[str]  # These are in lower case.
    is_whole: bool  # If so, a row has no cells after those columns.
    cell: UnitCell | None
    step: int | None = None
    may_reorder: bool = False  # If so, a particle's row may change from frame to frame.


class _Particles(NamedTuple):
    boxes: Array
    lines: Array
    ids: Array
    types: Array  # These are codes.
    world: Array | None
    wrap: tuple[bool, ...]
    step: int | None


def cell_of(
    vectors: Array, origin: Array, periodic: tuple[bool, ...] | None, lines: Lines
) -> UnitCell:
    """From its three edges, which are the rows of `vectors`. One that wraps must not lean."""
    sides = np.diag(vectors)
    leans = (np.abs(vectors - np.diag(sides)) > _LEAST_SKEW * np.abs(sides)[:, None]).any(axis=1)
    wraps = np.array(periodic or (True,) * 3)
    if (leans & wraps).any():
        edge = int(np.argmax(leans & wraps))
        along = " ".join(f"{number:g}" for number in vectors[edge])
        raise skewed(f"its edge {'abc'[edge]}, {along}, is not along {'xyz'[edge]}", lines)
    # Along an axis that wraps, the world is one period long.
    is_tilt = np.outer(leans, ~wraps)
    vectors = np.where(is_tilt, vectors, np.diag(sides))
    low, high = np.minimum(vectors, 0).sum(axis=0), np.maximum(vectors, 0).sum(axis=0)
    return UnitCell(origin + low, origin + high, periodic, bool(leans.any()))


def skewed(how: str, lines: Lines) -> InputError:
    return lines.error(
        f"the cell is skewed (triclinic): {how}. A world's sides lie along the axes, "
        "so use an orthogonal cell."
    )


def read_trajectory(
    path: Path, options: Options, read_header: Callable[[str, Lines], SnapshotHeader]
) -> Scene:
    """`read_header` is given a frame's first line, and reads up to its table."""
    if is_packed(path):
        count_packed_lines(path)  # This refuses a file that is damaged, or past the limits.
    size = None if is_packed(path) else path.stat().st_size
    gathered = _TrajectoryBuilder(options)
    with (
        open_text(path, options.encoding) as file,
        watcher().task(f"Reading {path}", size) as advance,
        np.errstate(all="ignore"),  # A box that overflows is refused later, with its line.
    ):
        lines = Lines(file, path, advance)
        while (first := lines.next_or_none()) is not None:
            check_frames(len(gathered.frames) + 1, str(path))
            start = lines.number
            try:
                gathered.add(read_header(first, lines), lines)
            except CutShort:
                if not gathered.frames:
                    raise
                watcher().warn(
                    f"{path} ends within the frame that begins at line {start}. "
                    f"Only the {plural(len(gathered.frames), 'frame')} before it can be read."
                )
    if not gathered.frames:
        raise InputError(f"{path} holds no frame. Save or export it again.")
    return gathered.scene(path)


def _is_flat(boxes: Array) -> bool:
    """Whether they are 3D, with every centre at z = 0. A 2D simulation writes them so."""
    return boxes.shape[1] == 6 and np.array_equal(boxes[:, 2], -boxes[:, 5])


class _TrajectoryBuilder:
    def __init__(self, options: Options) -> None:
        self.frames: list[_Particles] = []
        self._options = options
        self._types: dict[str, int] = {}
        self._has_identities = True
        self._notes: dict[str, None] = {}  # Each is said once, however many frames give it.

    def add(self, header: SnapshotHeader, lines: Lines) -> None:
        names, is_whole = header.columns, header.is_whole
        if self._options.columns is not None:
            names, is_whole = self._options.columns.lower().replace(",", " ").split(), False
        positions = self._positions(names, header.cell, lines)
        world, wrap = self._world(header.cell, len(positions), lines)
        size = self._size(names, lines)
        kinds = dict.fromkeys(positions, "f8")
        if size:
            kinds[size] = "f8"
        if "id" in names:
            kinds["id"] = "i8"
        elif header.may_reorder:
            self._has_identities = False
        if label := next((name for name in _TYPES if name in names), None):
            kinds[label] = "O"
        table, places = lines.table(header.particles, names, kinds, is_whole)
        if lines.ignored_cells and self._options.columns is None:
            note = f"read each row as {quote(' '.join(names))}, and ignored its other cells."
            self._notes[f"{note} To read it otherwise, give --columns."] = None
        if lines.unfinished_cell is not None:
            watcher().warn(
                f"{lines.path}, line {lines.number} has no line end, so its last cell, "
                f"{quote(lines.unfinished_cell)}, may be cut short. It is read as it stands. "
                "If the simulation was still writing, copy the file again."
            )

        centres = np.column_stack([table[name] for name in positions])
        for axis, name in enumerate(positions):
            if header.cell and "s" in name:
                if header.cell.is_skewed:
                    raise lines.error(f"{name} is a share of a skewed cell. Write x, y and z.")
                low, high = header.cell.low[axis], header.cell.high[axis]
                centres[:, axis] = low + centres[:, axis] * (high - low)
        if size:
            radii = table[size][:, None] * _SIZES[size]
            if (radii < 0).any():
                row = np.argmax(radii < 0)
                raise lines.error(f"the {size} is negative. Give 0 or more.", int(places[row]))
        else:
            radii = (self._options.box_size or 0) / 2
        types = table[label].tolist() if label else ["default"] * len(table)
        codes = [self._types.setdefault(name, len(self._types)) for name in types]
        particles = _Particles(
            boxes=np.hstack([centres - radii, centres + radii]),
            lines=places,
            ids=table["id"].copy() if "id" in kinds else np.arange(len(table)),
            types=np.array(codes, np.int32),
            world=world,
            wrap=wrap,
            step=header.step,
        )
        self.frames.append(particles)

    def _positions(self, names: Sequence[str], cell: UnitCell | None, lines: Lines) -> list[str]:
        """A column for each axis. Without one for z, the scene is 2D."""
        found = []
        for axis in "xyz":
            endings = _POSITION_ENDINGS if cell else _POSITION_ENDINGS[:2]
            if name := next((axis + end for end in endings if axis + end in names), None):
                found.append(name)
            elif axis != "z":
                raise lines.error(
                    f"none of the columns, {quote(' '.join(names))}, gives {axis}. "
                    "Write positions too, or name the columns, as --columns id,type,x,y,z."
                )
        if self.frames and len(found) != len(self.frames[0].wrap):
            raise lines.error(f"this frame is {len(found)}D, unlike the first. Split the file.")
        return found

    def _size(self, names: Sequence[str], lines: Lines) -> str | None:
        """The column that gives each particle's size, unless `--box-size` does."""
        if any(name.startswith(_SHAPES) for name in names):
            self._notes["shapes and orientations are not applied: each particle is round."] = None
        size = next((name for name in _SIZES if name in names), None)
        if self._options.box_size is None:
            if size is None:
                raise lines.error(
                    "the particles have no radius. Give their diameter, which is a simulation's "
                    "cutoff, as --box-size 2.5."
                )
            return size
        if size:
            self._notes[f"--box-size takes the place of the column {quote(size)}."] = None
        return None

    def _world(
        self, cell: UnitCell | None, dims: int, lines: Lines
    ) -> tuple[Array | None, tuple[bool, ...]]:
        if cell is None:
            self._notes["it gives no cell, so it wraps only with --world and --wrap."] = None
            return None, (False,) * dims
        if cell.periodic is None:
            self._notes["it names no periodic axes, so it wraps only with --wrap."] = None
        periodic = cell.periodic[:dims] if cell.periodic else False
        box = np.concatenate([cell.low[:dims], cell.high[:dims]])
        try:
            world = Frame(np.empty((0, 2 * dims)), world=box).world
            wrap = as_wrap(periodic, world, dims)
        except InputError as error:
            raise lines.error(f"in this frame's cell, {error}") from None
        return world, wrap

    def scene(self, path: Path) -> Scene:
        frames, notes = self.frames, list(self._notes)
        counts = [len(each.boxes) for each in frames]
        wrap = tuple(np.any([each.wrap for each in frames], axis=0).tolist())
        if any(wrap):
            notes.insert(0, f"its cell is periodic, so the world {in_words(wrap)}.")
        if sum(counts) > 1 and all(_is_flat(each.boxes) for each in frames):
            notes.append("every z is 0. To read it as 2D, give --columns with _ in place of z.")
        layers = None
        if len(self._types) > MAX_LAYERS:
            notes.append(f"its {len(self._types):,} types are one layer, as they are too many.")
        elif self._types:
            layers = np.concatenate([each.types for each in frames]), list(self._types)
        numbers = [each.step for each in frames if each.step is not None]
        if any(later <= step for step, later in pairwise(numbers)):
            notes.append("its timesteps repeat or go back, so frames are numbered from 0.")
            numbers = []
        rows = Rows(
            boxes=np.concatenate([each.boxes for each in frames]),
            places=np.concatenate([each.lines for each in frames]),
            frames=np.repeat(np.arange(len(frames)), counts),
            ids=(np.concatenate([each.ids for each in frames]), None),
            layers=layers,
            empty_frames=tuple(index for index, count in enumerate(counts) if not count),
            notes=tuple(notes),
            y_down=False,
        )
        scene = scene_from_rows(rows, path)
        if not self._has_identities and len(frames) > 1:
            scene = replace(scene, has_identities=False)
            watcher().warn(
                f"{path} has no ids, and LAMMPS reorders its atoms, so no atom can be followed "
                "from frame to frame. Each is called by its row. Add id to the dump's columns."
            )
        cells = [(each.world, each.wrap) for each in frames]

        def in_their_cells() -> Iterator[Frame]:
            for frame, (world, axes) in zip(scene.frames(), cells, strict=True):
                yield with_parts(frame, world=world, wrap=axes)

        return replace(
            scene, frames=in_their_cells, wrap=wrap, frame_numbers=numbers or scene.frame_numbers
        )
