"""Turning frames of particles into a scene, with a square or a cube around each particle."""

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
from ...text_files import count_gzipped_lines, is_gzipped, open_text
from ...wrapping import describe_wrap
from ..rows import Rows, scene_from_rows
from .lines import Lines, TruncatedFrame

# These are LAMMPS's suffixes: u for an unwrapped position, and s for a fraction of the cell.
_POSITION_SUFFIXES = ("", "u", "s", "su")
# Each size column is multiplied by its factor to give a radius.
_RADIUS_FACTORS = {"radius": 1, "radii": 1, "diameter": 0.5}
_TYPE_COLUMNS = ("layer", "type", "typelabel", "element", "species", "number")
_SHAPE_PREFIXES = ("shapex", "quatw", "aspherical_shape", "orientation")
# A cell that was computed from angles of 90° is skewed by about 1e-16 of its length.
_SKEW_TOLERANCE = 1e-12


class UnitCell(NamedTuple):
    low: Array
    high: Array
    periodic: tuple[bool, ...] | None  # This is None if the file does not say.
    is_skewed: bool = False  # `low` and `high` enclose a skewed cell.


class SnapshotHeader(NamedTuple):
    """The metadata that precedes one frame's table of particles."""

    particles: int
    columns: Sequence[str]  # The names are in lower case.
    exact_columns: bool  # If this is set, a row has no cells beyond `columns`.
    cell: UnitCell | None
    step: int | None = None
    may_reorder: bool = False  # If this is set, a particle's row may change between frames.


class _Particles(NamedTuple):
    boxes: Array
    lines: Array
    ids: Array
    types: Array  # These are the codes in `_TrajectoryBuilder._type_codes`.
    world: Array | None
    wrap: tuple[bool, ...]
    step: int | None


def cell_from_edges(
    vectors: Array, origin: Array, periodic: tuple[bool, ...] | None, lines: Lines
) -> UnitCell:
    """Build a cell whose three edges are the rows of `vectors`.

    An edge along a periodic axis must not be skewed.
    """
    sides = np.diag(vectors)
    is_skewed = (np.abs(vectors - np.diag(sides)) > _SKEW_TOLERANCE * np.abs(sides)[:, None]).any(
        axis=1
    )
    wraps = np.array(periodic or (True,) * 3)
    if (is_skewed & wraps).any():
        edge = int(np.argmax(is_skewed & wraps))
        components = " ".join(f"{number:g}" for number in vectors[edge])
        raise skew_error(f"its edge {'abc'[edge]}, {components}, is not along {'xyz'[edge]}", lines)
    # Along an axis that wraps, the world is one period long.
    is_tilt = np.outer(is_skewed, ~wraps)
    vectors = np.where(is_tilt, vectors, np.diag(sides))
    low, high = np.minimum(vectors, 0).sum(axis=0), np.maximum(vectors, 0).sum(axis=0)
    return UnitCell(origin + low, origin + high, periodic, bool(is_skewed.any()))


def skew_error(detail: str, lines: Lines) -> InputError:
    return lines.error(
        f"the cell is skewed (triclinic): {detail}. A world's sides lie along the axes, "
        "so use an orthogonal cell."
    )


def read_trajectory(
    path: Path, options: Options, read_header: Callable[[str, Lines], SnapshotHeader]
) -> Scene:
    """`read_header` takes a frame's first line, and reads the rest of that frame's header."""
    if is_gzipped(path):
        count_gzipped_lines(path)  # This refuses a file that is damaged, or past the limits.
    size = None if is_gzipped(path) else path.stat().st_size
    builder = _TrajectoryBuilder(options)
    with (
        open_text(path, options.encoding) as file,
        watcher().task(f"Reading {path}", size) as advance,
        np.errstate(all="ignore"),  # A box that overflows is refused later, with its line.
    ):
        lines = Lines(file, path, advance)
        while (first := lines.next_or_none()) is not None:
            check_frames(len(builder.frames) + 1, str(path))
            start = lines.number
            try:
                builder.add(read_header(first, lines), lines)
            except TruncatedFrame:
                if not builder.frames:
                    raise
                watcher().warn(
                    f"{path} ends within the frame that begins at line {start}. "
                    f"Only the {plural(len(builder.frames), 'frame')} before it can be read."
                )
    if not builder.frames:
        raise InputError(f"{path} holds no frame. Save or export it again.")
    return builder.scene(path)


def _is_flat(boxes: Array) -> bool:
    """Whether the boxes are 3D with every centre at z = 0, as a 2D simulation writes them."""
    return boxes.shape[1] == 6 and np.array_equal(boxes[:, 2], -boxes[:, 5])


class _TrajectoryBuilder:
    def __init__(self, options: Options) -> None:
        self.frames: list[_Particles] = []
        self._options = options
        self._type_codes: dict[str, int] = {}
        self._has_identities = True
        # This is an ordered set, so that a note appears once however many frames cause it.
        self._notes: dict[str, None] = {}

    def add(self, header: SnapshotHeader, lines: Lines) -> None:
        names, exact_columns = header.columns, header.exact_columns
        if self._options.columns is not None:
            names, exact_columns = self._options.columns.lower().replace(",", " ").split(), False
        positions = self._position_columns(names, header.cell, lines)
        world, wrap = self._world(header.cell, len(positions), lines)
        size_column = self._size_column(names, lines)
        dtypes = dict.fromkeys(positions, "f8")
        if size_column:
            dtypes[size_column] = "f8"
        if "id" in names:
            dtypes["id"] = "i8"
        elif header.may_reorder:
            self._has_identities = False
        if type_column := next((name for name in _TYPE_COLUMNS if name in names), None):
            dtypes[type_column] = "O"
        table, locations = lines.table(header.particles, names, dtypes, exact_columns)
        if lines.has_extra_cells and self._options.columns is None:
            note = f"read each row as {quote(' '.join(names))}, and ignored its other cells."
            self._notes[f"{note} To read it otherwise, give --columns."] = None
        if lines.unterminated_cell is not None:
            watcher().warn(
                f"{lines.path}, line {lines.number} has no line end, so its last cell, "
                f"{quote(lines.unterminated_cell)}, may be cut short. It is read as it stands. "
                "If the simulation was still writing, copy the file again."
            )

        centres = np.column_stack([table[name] for name in positions])
        for axis, name in enumerate(positions):
            if header.cell and "s" in name:
                if header.cell.is_skewed:
                    raise lines.error(f"{name} is a fraction of a skewed cell. Write x, y and z.")
                low, high = header.cell.low[axis], header.cell.high[axis]
                centres[:, axis] = low + centres[:, axis] * (high - low)
        if size_column:
            radii = table[size_column][:, None] * _RADIUS_FACTORS[size_column]
            if (radii < 0).any():
                row = np.argmax(radii < 0)
                raise lines.error(
                    f"the {size_column} is negative. Give 0 or more.", int(locations[row])
                )
        else:
            radii = (self._options.box_size or 0) / 2
        types = table[type_column].tolist() if type_column else ["default"] * len(table)
        codes = [self._type_codes.setdefault(name, len(self._type_codes)) for name in types]
        particles = _Particles(
            boxes=np.hstack([centres - radii, centres + radii]),
            lines=locations,
            ids=table["id"].copy() if "id" in dtypes else np.arange(len(table)),
            types=np.array(codes, np.int32),
            world=world,
            wrap=wrap,
            step=header.step,
        )
        self.frames.append(particles)

    def _position_columns(
        self, names: Sequence[str], cell: UnitCell | None, lines: Lines
    ) -> list[str]:
        """Return the name of the position column of each axis. Without z, the scene is 2D."""
        found = []
        for axis in "xyz":
            suffixes = _POSITION_SUFFIXES if cell else _POSITION_SUFFIXES[:2]
            if name := next((axis + suffix for suffix in suffixes if axis + suffix in names), None):
                found.append(name)
            elif axis != "z":
                raise lines.error(
                    f"none of the columns, {quote(' '.join(names))}, gives {axis}. "
                    "Write positions too, or name the columns, as --columns id,type,x,y,z."
                )
        if self.frames and len(found) != len(self.frames[0].wrap):
            raise lines.error(f"this frame is {len(found)}D, unlike the first. Split the file.")
        return found

    def _size_column(self, names: Sequence[str], lines: Lines) -> str | None:
        """Return the column that gives each particle's size, or None if `--box-size` gives it."""
        if any(name.startswith(_SHAPE_PREFIXES) for name in names):
            self._notes["shapes and orientations are not applied: each particle is round."] = None
        size = next((name for name in _RADIUS_FACTORS if name in names), None)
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
            notes.insert(0, f"its cell is periodic, so the world {describe_wrap(wrap)}.")
        if sum(counts) > 1 and all(_is_flat(each.boxes) for each in frames):
            notes.append("every z is 0. To read it as 2D, give --columns with _ in place of z.")
        layers = None
        if len(self._type_codes) > MAX_LAYERS:
            notes.append(
                f"its {len(self._type_codes):,} types are one layer, as they are too many."
            )
        elif self._type_codes:
            layers = np.concatenate([each.types for each in frames]), list(self._type_codes)
        numbers = [each.step for each in frames if each.step is not None]
        if any(later <= step for step, later in pairwise(numbers)):
            notes.append("its timesteps repeat or go back, so frames are numbered from 0.")
            numbers = []
        rows = Rows(
            boxes=np.concatenate([each.boxes for each in frames]),
            locations=np.concatenate([each.lines for each in frames]),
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

        def frames_with_cells() -> Iterator[Frame]:
            for frame, (world, axes) in zip(scene.frames(), cells, strict=True):
                yield with_parts(frame, world=world, wrap=axes)

        return replace(
            scene, frames=frames_with_cells, wrap=wrap, frame_numbers=numbers or scene.frame_numbers
        )
