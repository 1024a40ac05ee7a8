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
from ..reader_helpers import reporting_damage
from ..scene import QUESTIONS, Scene

VERSION = 2  # Version 1 had no `wrap`.
_PER_ROW = ("boxes", "ids", "layers")


def write_recording(scene: Scene, path: Path) -> None:
    """Write to a temporary file and rename it, so that `path` is never partly written."""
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
        original_tables = tables.copy()
        for position, table in enumerate(original_tables):
            # A layer that appears only in later frames gets its rules from the last table.
            tables[position] = np.ones((len(scene.layer_names),) * 2, bool)
            for source in (original_tables[-1], table):
                tables[position][: len(source), : len(source)] = source
        small_arrays = {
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
            worlds = [world if frame_world is None else frame_world for frame_world in worlds]
            small_arrays |= {
                "world": _collapse_if_constant(worlds),
                "wrap": _collapse_if_constant(wraps),
            }
        for kind, iterate in scene.questions.items():
            question_rows = list(iterate())
            small_arrays |= {
                kind: np.concatenate(question_rows),
                f"{kind}_offsets": np.cumsum([0, *map(len, question_rows)]),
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
            for name, value in small_arrays.items():
                if value is not None:
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        npy.write_array(member, np.asarray(value), allow_pickle=False)
        (folder / "whole").replace(path)


def _collapse_if_constant(by_frame: list[Any]) -> Array:
    """Return a single row if all frames have the same value, and otherwise a row for each."""
    rows = np.array(by_frame)
    return rows[0] if (rows == rows[0]).all() else rows


class Stream:
    """An `.npy` array that is read a few rows at a time, once its header has been checked."""

    def __init__(self, file: IO[bytes], size: int, label: str) -> None:
        is_version_1 = npy.read_magic(file) == (1, 0)
        header = (
            npy.read_array_header_1_0(file) if is_version_1 else npy.read_array_header_2_0(file)
        )
        self.shape, self._fortran_order, self.dtype = header
        self._file, self._label = file, label
        self._unread: Array | None = None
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
        return values.reshape(self.shape, order="F" if self._fortran_order else "C")

    def read(self, rows: int) -> Array:
        if self._fortran_order:  # A row's values are not adjacent in the file.
            unread = self.read_all() if self._unread is None else self._unread
            self._unread = unread[rows:]
            return unread[:rows]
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
    """Name layers by number, up to the highest in use. Bad ones are reported later, by `Frame`."""
    max_layer = 0
    with open_archive(path) as streams:
        layers = streams["layers"]
        step = max((1 << 20) // max(math.prod(layers.shape[1:]), 1), 1)
        if layers.dtype.kind in "fiub":
            for start in range(0, layers.shape[0], step):
                part = layers.read(min(step, layers.shape[0] - start))
                max_layer = max(
                    max_layer, int(part[(part >= 0) & (part < MAX_LAYERS)].max(initial=0))
                )
    return tuple(map(str, range(max_layer + 1)))


def read_recording(path: Path) -> Scene:
    with open_archive(path) as streams:

        def read_small(name: str, kinds: str, ndim: int, default: Any = None) -> Any:
            if name not in streams:
                return default
            expect(streams[name].dtype.kind in kinds and len(streams[name].shape) == ndim, name)
            values = streams[name].read_all()
            if kinds == "U":  # NumPy does not check that these are valid code points.
                codes = values.ravel().view(f"{values.dtype.byteorder}u4")
                expect(codes.max(initial=0) <= sys.maxunicode, name)
            return values

        def read_per_frame(name: str, kinds: str, width: int) -> Array | None:
            if name not in streams:
                return None
            shape = streams[name].shape
            expect(shape in ((width,), (len(counts), width)), name)
            return np.broadcast_to(read_small(name, kinds, len(shape)), (len(counts), width))

        def expect(condition: Any, name: str) -> None:
            if not condition:
                state = "does not fit the format" if name in streams else "is missing"
                raise InputError(
                    f"{path}: the array '{name}' {state}. Make the file with `cbench record`, "
                    "or as docs/file-formats.md describes."
                )

        if (version := read_small("version", "iu", 0, VERSION)) > VERSION:
            raise InputError(
                f"{path}: this cbench reads recordings up to version {VERSION}, and that is "
                f"version {version}. Upgrade cbench."
            )
        expect("boxes" in streams and streams["boxes"].shape[1:] in ((4,), (6,)), "boxes")
        boxes = streams["boxes"]
        expect("offsets" in streams, "offsets")
        check_frames(math.prod(streams["offsets"].shape) - 1, str(path))
        offsets = read_small("offsets", "iu", 1).astype(np.int64)
        counts = np.diff(offsets)
        expect(len(counts) and offsets[0] == 0 and offsets[-1] == boxes.shape[0], "offsets")
        expect(counts.min() >= 0, "offsets")
        check_objects(int(counts.max()), str(path))
        for name in ("ids", "layers"):
            expect(name not in streams or streams[name].shape == boxes.shape[:1], name)
        # The lengths of these are checked before they are read, since a header may be false.
        max_lengths = {"layer_names": MAX_LAYERS, "id_names": MAX_TABLE_ROWS}
        max_lengths |= dict.fromkeys(["frame_numbers", "collides", "collides_from"], MAX_FRAMES)
        max_lengths |= {f"{kind}_offsets": len(offsets) for kind in QUESTIONS}
        for name, max_length in max_lengths.items():
            expect(name not in streams or streams[name].shape[:1] <= (max_length,), name)
        numbers = read_small("frame_numbers", "iu", 1, np.arange(len(counts)))
        expect(len(numbers) == len(counts), "frame_numbers")
        tables = read_small("collides", "biu", 3, [])
        starts = read_small("collides_from", "iu", 1, [])
        expect(len(tables) == len(starts), "collides_from")
        changes = dict(zip(map(int, starts), tables, strict=True))
        default_names = ["0"]
        if "layer_names" not in streams and "layers" in streams:
            default_names = range(len(tables[0])) if len(tables) else numbered_layers(path)
        layer_names = tuple(map(str, read_small("layer_names", "U", 1, default_names)))
        expect(0 < len(layer_names) <= MAX_LAYERS, "layer_names")
        expect(all(len(table) <= len(layer_names) for table in tables), "collides")
        dims, id_names = boxes.shape[1] // 2, read_small("id_names", "U", 1)
        worlds = read_per_frame("world", "fiu", 2 * dims)
        wraps = read_per_frame("wrap", "biu", dims)
        questions = {}
        for kind, points_per_row in QUESTIONS.items():
            if (question_offsets := read_small(f"{kind}_offsets", "iu", 1)) is not None:
                expect(kind in streams, kind)
                question_rows = read_small(kind, "fiu", 2)
                expect(question_rows.shape[1] == points_per_row * boxes.shape[1] // 2, kind)
                expect(
                    np.isfinite(question_rows).all()
                    and not (kind == "probes" and first_bad_box(question_rows)),
                    kind,
                )
                expect(
                    len(question_offsets) == len(offsets)
                    and (question_offsets[1:] >= question_offsets[:-1]).all(),
                    f"{kind}_offsets",
                )
                check_objects(int(np.diff(question_offsets).max()), f"{path}, '{kind}'")
                questions[kind] = np.split(
                    question_rows.astype(np.float64), question_offsets[1:-1]
                ).__iter__
        y_down = read_small("y_down", "b", 0)
        title = str(read_small("name", "U", 0, path.stem))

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
