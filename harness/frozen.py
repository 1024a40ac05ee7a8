"""Frames and their right answers on disk: made once, and streamed to every strategy alike.

These files last for one run, so their layout is private and carries no version.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core import Frame
from ..core.frame import Array

_PARTS = ("boxes", "ids", "layers", "collides", "world", "probes", "probe_layers")
_SAMPLE_ROWS, _SAMPLE_FRAMES, _TINY_FRAMES = 256, 3, 16


class Step(NamedTuple):
    """What a strategy is given in one frame. Without probes, it is asked for all pairs."""

    frame: Frame
    probes: Array | None = None
    probe_layers: Array | None = None


def copied(step: Step) -> Step:
    """A step that outlives the buffers it was read into, and whatever a strategy does to them."""
    frame = step.frame
    parts = frame.boxes, frame.ids, frame.layers, frame.collides, frame.world, *step[1:]
    copies: list = [None if part is None else part.copy() for part in parts]
    return Step(Frame._trusted(*copies[:5]), *copies[5:])


def _thinned(step: Step, most: int) -> Step:
    """A copy with at most so many objects, evenly picked."""
    frame = step.frame
    rows = slice(None, None, len(frame) // most + 1 if len(frame) > most else 1)
    parts = frame.boxes[rows], frame.ids[rows], frame.layers[rows], frame.collides, frame.world
    probes = (None if part is None else part[:most] for part in step[1:])
    return copied(Step(Frame._trusted(*parts), *probes))


def freeze(steps: Iterable[Step], folder: Path) -> str:
    """Returns the steps' digest.

    Beside them go a small `sample` for warming up, and a `tiny` scene for the call overhead.
    """
    sample: list[Step] = []
    frames = 0

    def sampling() -> Iterator[Step]:
        nonlocal frames
        for step in steps:
            frames += 1
            if len(sample) < _SAMPLE_FRAMES and (len(step.frame) or not sample):
                sample.append(_thinned(step, _SAMPLE_ROWS))
            yield step

    digest = _write(sampling(), folder)
    _write(sample, folder / "sample")
    _write([_thinned(sample[-1], 2)] * (_TINY_FRAMES if frames > 1 else 1), folder / "tiny")
    return digest


def _write(steps: Iterable[Step], folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    digest, index, kinds = hashlib.sha256(), [], {}
    latest: dict[str, tuple[Array, int, bytes]] = {}  # a part that does not change is stored once
    with (folder / "frames").open("wb") as file:
        for frame, *probing in steps:
            arrays = (frame.boxes, frame.ids, frame.layers, frame.collides, frame.world, *probing)
            entry = []
            for name, array in zip(_PARTS, arrays, strict=True):
                if array is None:
                    entry.append((0, -1))
                    continue
                kinds[name] = array.dtype.name, array.shape[1:]
                if name not in latest or not _same(array, latest[name][0]):
                    data: Any = np.ascontiguousarray(array)
                    latest[name] = array, file.tell(), hashlib.sha256(data).digest()
                    file.write(data)
                entry.append((latest[name][1], array.size))
                digest.update(name.encode() + latest[name][2])
            index.append(entry)
    np.save(folder / "index.npy", np.array(index, np.int64))
    (folder / "kinds.json").write_text(json.dumps(kinds))
    return digest.hexdigest()[:32]


def _same(new: Array, old: Array) -> bool:
    return new is old or (new.dtype.kind != "f" and np.array_equal(new, old))


class Frozen:
    """Reads into buffers of its own, so a replay's memory is the same for any number of frames."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = np.load(folder / "index.npy")
        self._kinds = json.loads((folder / "kinds.json").read_text())
        most = dict(zip(_PARTS, self._index[:, :, 1].max(axis=0), strict=True))
        self._buffers = {name: np.ones(most[name], kind[0]) for name, kind in self._kinds.items()}
        self.dtype: str = self._kinds["boxes"][0]
        self.dims: int = self._kinds["boxes"][1][0] // 2
        self.probing = "probes" in self._kinds

    def __len__(self) -> int:
        return len(self._index)

    def step(self, index: int) -> Step:
        return next(self.steps(index))

    def steps(self, first: int = 0) -> Iterator[Step]:
        """Each step overwrites the one before, as a game loop does."""
        with (self.folder / "frames").open("rb") as file:
            for entry in self._index[first:]:
                parts: list = [self._read(file, *part) for part in zip(_PARTS, entry, strict=True)]
                yield Step(Frame._trusted(*parts[:5]), *parts[5:])

    def _read(self, file: BufferedReader, name: str, place: Array) -> Array | None:
        offset, size = place.tolist()
        if size < 0:
            return None
        file.seek(offset)
        values = _fill(file, self._buffers[name][:size])
        width = [round(size**0.5)] if name == "collides" else self._kinds[name][1]
        return values.reshape(-1, *width) if width else values

    def write_answers(self, solve: Callable[[Step], Array], whose: str = "true") -> list[int]:
        counts = []
        with (self.folder / f"{whose}-pairs").open("wb") as file:
            for step in self.steps():
                keys: Any = solve(step)
                file.write(keys)
                counts.append(len(keys))
        np.save(self.folder / f"{whose}-counts.npy", np.array(counts, np.int64))
        return counts

    def answer_buffer(self, whose: str = "true") -> Array:
        return np.ones(np.load(self.folder / f"{whose}-counts.npy").max(), np.int64)

    def answers(self, buffer: Array, whose: str = "true") -> Iterator[Array]:
        with (self.folder / f"{whose}-pairs").open("rb") as file:
            for count in np.load(self.folder / f"{whose}-counts.npy"):
                yield _fill(file, buffer[:count])


def _fill(file: BufferedReader, values: Any) -> Array:
    if file.readinto(values) != values.nbytes:
        raise OSError(f"{file.name} is shorter than when it was written")
    return values
