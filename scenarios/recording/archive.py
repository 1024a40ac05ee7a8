"""The `.npz` recording: plain arrays, read and written one frame at a time."""

import math
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from ...core import Frame, InputError, LimitError
from ...core.frame import Array, first_bad_box
from ...core.limits import (
    MAX_FRAMES,
    MAX_LAYERS,
    MAX_TABLE_ROWS,
    MAX_UNPACKED_BYTES,
    check_frames,
    check_objects,
)
from ...core.progress import watcher
from ..reading import reporting_damage
from ..scene import QUESTIONS, Scene

VERSION = 2  # Version 1 had no `wrap`.
_PER_ROW = ("boxes", "ids", "layers")


def write_recording(scene: Scene, path: Path) -> None:
    """The file appears under its name only once it is whole."""
    offsets, tables, table_starts, world = [0], [], [], None
    worlds, wraps = [], []
    with ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent)))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        spools = {name: stack.enter_context((folder / name).open("w+b")) for name in _PER_ROW}
        advance = stack.enter_context(watcher().task(f"Writing {path}", len(scene.frame_numbers)))
        for index, frame in enumerate(scene.frames()):
            advance(1)
            for name, spool in spools.items():
                spool.write(getattr(frame, name).tobytes())
            offsets.append(offsets[-1] + len(frame))
            table = frame.collides.copy()
            if not tables or not np.array_equal(table, tables[-1]):
                tables.append(table)
                table_starts.append(index)
            world = world if frame.world is None else frame.world
            worlds.append(frame.world)
            wraps.append(frame.wrap)
        stated = tables.copy()
        for place, table in enumerate(stated):
            # A layer that was yet to appear gets the rules that it has in the end.
            tables[place] = np.ones((len(scene.layer_names),) * 2, bool)
            for known in (stated[-1], table):
                tables[place][: len(known), : len(known)] = known
        small = {
            "version": VERSION,
            "name": scene.name,
            "offsets": np.array(offsets, np.int64),
            "frame_numbers": np.array(scene.frame_numbers, np.int64),
            "layer_names": scene.layer_names,
            "collides": tables,
            "collides_from": np.array(table_starts, np.int64),
            "world": world,
            "y_down": scene.y_down,
            "id_names": None if scene.id_names is None else scene.id_names.astype(str),
        }
        if any(map(any, wraps)):
            worlds = [world if own is None else own for own in worlds]
            small |= {"world": _once(worlds), "wrap": _once(wraps)}
        for kind, each in scene.questions.items():
            asked = list(each())
            small |= {
                kind: np.concatenate(asked),
                f"{kind}_offsets": np.cumsum([0, *map(len, asked)]),
            }
        rows = offsets[-1]
        layouts = {
            "boxes": (scene.dtype, (rows, 2 * scene.dims)),
            "ids": ("int64", (rows,)),
            "layers": ("uint8", (rows,)),
        }
        with zipfile.ZipFile(folder / "whole", "w") as archive:
            for name, (dtype, shape) in layouts.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(member, header)
                    spools[name].seek(0)
                    shutil.copyfileobj(spools[name], member)
            for name, value in small.items():
                if value is not None:
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        npy.write_array(member, np.asarray(value), allow_pickle=False)
        (folder / "whole").replace(path)


def _once(by_frame: list[Any]) -> Array:
    """One row if every frame has the same, and else a row for each frame."""
    rows = np.array(by_frame)
    return rows[0] if (rows == rows[0]).all() else rows


class Stream:
    """An `.npy` array that is read a few rows at a time, once its header has been checked."""

    def __init__(self, file: IO[bytes], size: int, label: str) -> None:
        old = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0(file) if old else npy.read_array_header_2_0(file)
        self.shape, self._by_column, self.dtype = header
        self._file, self._label = file, label
        self._whole: Array | None = None
        if self.dtype.hasobject:
            raise InputError(f"{label} is pickled, which could run code. Save plain numbers.")
        if (
            any(isinstance(side, bool) or side < 0 for side in self.shape)
            or not self.dtype.itemsize
        ):
            raise InputError(f"{label} is {self.dtype} of shape {self.shape}. Save it again.")
        self._bytes = math.prod(self.shape) * self.dtype.itemsize
        if file.tell() + self._bytes > size:
            raise InputError(f"{label} is cut short. Save or copy the file again.")

    def read_all(self) -> Array:
        # Narrow numbers are widened once they are read, so each counts as at least four bytes.
        if (size := max(self._bytes, 4 * math.prod(self.shape))) > MAX_UNPACKED_BYTES:
            raise LimitError(
                f"{self._label} unpacks to {size:,} bytes, past the limit of "
                f"{MAX_UNPACKED_BYTES:,}. Save a shorter recording, in C order."
            )
        values = np.frombuffer(bytearray(self._file.read(self._bytes)), self.dtype)
        return values.reshape(self.shape, order="F" if self._by_column else "C")

    def read(self, rows: int) -> Array:
        if self._by_column:  # its rows are not adjacent in the file
            whole = self.read_all() if self._whole is None else self._whole
            self._whole = whole[rows:]
            return whole[:rows]
        shape = (rows, *self.shape[1:])
        data = bytearray(self._file.read(math.prod(shape) * self.dtype.itemsize))
        return np.frombuffer(data, self.dtype).reshape(shape)


@contextmanager
def open_archive(path: Path) -> Iterator[dict[str, Stream]]:
    try:
        with zipfile.ZipFile(path) as archive, ExitStack() as stack:
            unpacked = sum(m.file_size for m in archive.infolist() if m.compress_type)
            if unpacked > MAX_UNPACKED_BYTES:
                raise LimitError(
                    f"{path} unpacks to {unpacked:,} bytes, past the limit of "
                    f"{MAX_UNPACKED_BYTES:,}. Save it without compression, or save less."
                )
            with reporting_damage(path, ".npz file", "Record or copy it again."):
                streams = {
                    name: Stream(
                        stack.enter_context(archive.open(m)), m.file_size, f"{path}: '{name}'"
                    )
                    for m in archive.infolist()
                    if (name := m.filename.removesuffix(".npy")) != m.filename
                }
            yield streams
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{path}: not a whole .npz file ({error}). Record or copy it again."
        ) from None


def numbered_layers(path: Path) -> tuple[str, ...]:
    """Names for an archive's `layers`, up to the highest in use. Frames report bad ones."""
    top = 0
    with open_archive(path) as streams:
        layers = streams["layers"]
        step = max((1 << 20) // max(math.prod(layers.shape[1:]), 1), 1)
        if layers.dtype.kind in "fiub":
            for start in range(0, layers.shape[0], step):
                part = layers.read(min(step, layers.shape[0] - start))
                top = max(top, int(part[(part >= 0) & (part < MAX_LAYERS)].max(initial=0)))
    return tuple(map(str, range(top + 1)))


def read_recording(path: Path) -> Scene:
    with open_archive(path) as streams:

        def small(name: str, kinds: str, ndim: int, default: Any = None) -> Any:
            if name not in streams:
                return default
            expect(streams[name].dtype.kind in kinds and len(streams[name].shape) == ndim, name)
            values = streams[name].read_all()
            if kinds == "U":  # NumPy does not check that these are letters.
                codes = values.ravel().view(f"{values.dtype.byteorder}u4")
                expect(codes.max(initial=0) <= sys.maxunicode, name)
            return values

        def by_frame(name: str, kinds: str, width: int) -> Array | None:
            if name not in streams:
                return None
            shape = streams[name].shape
            expect(shape in ((width,), (len(counts), width)), name)
            return np.broadcast_to(small(name, kinds, len(shape)), (len(counts), width))

        def expect(holds: Any, name: str) -> None:
            if not holds:
                state = "does not fit the format" if name in streams else "is missing"
                raise InputError(
                    f"{path}: the array '{name}' {state}. Make the file with `cbench record`, "
                    "or as docs/your-scene.md describes."
                )

        if (version := small("version", "iu", 0, VERSION)) > VERSION:
            raise InputError(
                f"{path}: this cbench reads recordings up to version {VERSION}, and that is "
                f"version {version}. Upgrade cbench."
            )
        expect("boxes" in streams and streams["boxes"].shape[1:] in ((4,), (6,)), "boxes")
        boxes = streams["boxes"]
        expect("offsets" in streams, "offsets")
        check_frames(math.prod(streams["offsets"].shape) - 1, str(path))
        offsets = small("offsets", "iu", 1).astype(np.int64)
        counts = np.diff(offsets)
        expect(len(counts) and offsets[0] == 0 and offsets[-1] == boxes.shape[0], "offsets")
        expect(counts.min() >= 0, "offsets")
        check_objects(int(counts.max()), str(path))
        for name in ("ids", "layers"):
            expect(name not in streams or streams[name].shape == boxes.shape[:1], name)
        # The lengths of these are checked before they are read, since a file may claim any.
        longest = {"layer_names": MAX_LAYERS, "id_names": MAX_TABLE_ROWS}
        longest |= dict.fromkeys(["frame_numbers", "collides", "collides_from"], MAX_FRAMES)
        longest |= {f"{kind}_offsets": len(offsets) for kind in QUESTIONS}
        for name, most in longest.items():
            expect(name not in streams or streams[name].shape[:1] <= (most,), name)
        numbers = small("frame_numbers", "iu", 1, np.arange(len(counts)))
        expect(len(numbers) == len(counts), "frame_numbers")
        tables, starts = small("collides", "biu", 3, []), small("collides_from", "iu", 1, [])
        expect(len(tables) == len(starts), "collides_from")
        changes = dict(zip(map(int, starts), tables, strict=True))
        unnamed = ["0"]
        if "layer_names" not in streams and "layers" in streams:
            unnamed = range(len(tables[0])) if len(tables) else numbered_layers(path)
        layer_names = tuple(map(str, small("layer_names", "U", 1, unnamed)))
        expect(0 < len(layer_names) <= MAX_LAYERS, "layer_names")
        expect(all(len(table) <= len(layer_names) for table in tables), "collides")
        dims, id_names = boxes.shape[1] // 2, small("id_names", "U", 1)
        worlds, wraps = by_frame("world", "fiu", 2 * dims), by_frame("wrap", "biu", dims)
        questions = {}
        for kind, points in QUESTIONS.items():
            if (edges := small(f"{kind}_offsets", "iu", 1)) is not None:
                expect(kind in streams, kind)
                asked = small(kind, "fiu", 2)
                expect(asked.shape[1] == points * boxes.shape[1] // 2, kind)
                expect(
                    np.isfinite(asked).all() and not (kind == "probes" and first_bad_box(asked)),
                    kind,
                )
                expect(
                    len(edges) == len(offsets) and (edges[1:] >= edges[:-1]).all(),
                    f"{kind}_offsets",
                )
                check_objects(int(np.diff(edges).max()), f"{path}, '{kind}'")
                questions[kind] = np.split(asked.astype(np.float64), edges[1:-1]).__iter__
        y_down = small("y_down", "b", 0)
        title = str(small("name", "U", 0, path.stem))

    def frames() -> Iterator[Frame]:
        collides = None
        with open_archive(path) as streams:
            for index, count in enumerate(counts.tolist()):
                collides = changes.get(index, collides)
                parts = {name: streams[name].read(count) for name in _PER_ROW if name in streams}
                world = None if worlds is None else worlds[index]
                wrap = False if wraps is None else wraps[index].tolist()
                try:
                    frame = Frame(**parts, collides=collides, world=world, wrap=wrap)
                except InputError as error:
                    raise InputError(f"{path}, frame {numbers[index]}: {error}") from None
                if count:
                    expect(frame.layers.max() < len(layer_names), "layer_names")
                    low, high = frame.ids.min(), frame.ids.max()
                    expect(id_names is None or 0 <= low <= high < len(id_names), "id_names")
                yield frame

    return Scene(
        name=title,
        n=int(counts.max()),
        rows=int(offsets[-1]),
        dims=dims,
        wrap=() if wraps is None else tuple(bool(axis.any()) for axis in wraps.T),
        dtype=Frame(np.empty((0, 4), boxes.dtype)).boxes.dtype.name,
        frame_numbers=numbers.tolist(),
        frames=frames,
        layer_names=layer_names,
        id_names=id_names,
        questions=questions,
        y_down=None if y_down is None else bool(y_down),
    )
