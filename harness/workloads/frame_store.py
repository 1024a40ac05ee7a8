"""Frames and their right answers on disk: made once, and streamed to every strategy alike.

These files last for one run, so their layout is private and carries no version.
"""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core.frame import Array
from .step import Arrays, Step, arrays_of, copied, step_of, with_rows
from .workload import Answer

_SAMPLE_ROWS, _SAMPLE_FRAMES, _TINY_FRAMES = 256, 3, 16
_ABSENT = -1


def write_arrays(records: Iterable[Arrays], path: Path) -> str:
    """Returns their digest. An array that is the same as in the record before is stored once."""
    digest, count, dtypes = hashlib.sha256(), 0, {}
    places: dict[str, list[tuple[int, ...]]] = defaultdict(list)
    latest: dict[str, tuple[Array, int, bytes]] = {}
    with path.open("wb") as file:
        for count, record in enumerate(records, 1):
            for name, array in record.items():
                if name not in latest or not _same(array, latest[name][0]):
                    data: Any = np.ascontiguousarray(array)
                    latest[name] = array, file.tell(), hashlib.sha256(data).digest()
                    file.write(data)
                dtypes[name], width = array.dtype, array.shape[1] if array.ndim > 1 else 0
                places[name].append((count - 1, latest[name][1], len(array), width))
                digest.update(name.encode() + latest[name][2])
    index = {name: np.full((count, 3), _ABSENT) for name in places}  # offset, rows and width
    for name, known in places.items():
        index[name][np.array(known)[:, 0]] = np.array(known)[:, 1:]
    path.with_suffix(".index").write_bytes(pickle.dumps((count, dtypes, index)))
    return digest.hexdigest()[:32]


def _same(new: Array, old: Array) -> bool:
    return new is old or (new.dtype.kind != "f" and np.array_equal(new, old))


class ArrayReader:
    """Reads into buffers of its own, so a replay's memory is the same for any number of frames."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.count, dtypes, self._index = pickle.loads(path.with_suffix(".index").read_bytes())
        self.buffers: Arrays = {
            name: np.ones((places[:, 1] * np.maximum(places[:, 2], 1)).max(), dtypes[name])
            for name, places in self._index.items()
        }

    def records(self, first: int = 0) -> Iterator[Arrays]:
        """Each overwrites the one before, as a game loop's frames do."""
        with self._path.open("rb") as file:
            for number in range(first, self.count):
                record = {}
                for name, places in self._index.items():
                    offset, rows, width = places[number].tolist()
                    if offset != _ABSENT:
                        values: Any = self.buffers[name][: rows * max(width, 1)]
                        file.seek(offset)
                        if file.readinto(values) != values.nbytes:
                            raise OSError(f"{file.name} is shorter than when it was written")
                        record[name] = values.reshape(rows, width) if width else values
                yield record


def store_steps(steps: Iterable[Step], folder: Path) -> str:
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

    def write(some: Iterable[Step], to: Path) -> str:
        to.mkdir(parents=True, exist_ok=True)
        return write_arrays(map(arrays_of, some), to / "frames")

    digest = write(sampling(), folder)
    write(sample, folder / "sample")
    tiny_frames = _TINY_FRAMES if frames > 1 else 1
    write([_thinned(sample[-1], 2)] * tiny_frames, folder / "tiny")
    return digest


def _thinned(step: Step, most: int) -> Step:
    """A copy with at most so many objects, evenly picked, and as many questions."""
    n = len(step.frame)
    few = Step(step.frame, {name: array[:most] for name, array in step.inputs.items()})
    return copied(with_rows(few, slice(None, None, n // most + 1 if n > most else 1)))


class FrameStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self._frames = folder, ArrayReader(folder / "frames")

    def __len__(self) -> int:
        return self._frames.count

    @property
    def most_rows(self) -> int:
        return len(self._frames.buffers["ids"])

    @property
    def wraps(self) -> bool:
        """Whether the world of any frame does."""
        return "wrap" in self._frames.buffers

    def step(self, index: int) -> Step:
        return next(self.steps(index))

    def steps(self, first: int = 0) -> Iterator[Step]:
        return map(step_of, self._frames.records(first))

    def write_answers(self, answers: Iterable[Answer], whose: str = "reference") -> None:
        records = ({str(k): part for k, part in enumerate(answer)} for answer in answers)
        write_arrays(records, self.folder / whose)

    def answers(self, whose: str = "reference") -> Iterator[Answer]:
        """Its buffers are made now, and not when the first answer is read."""
        return (tuple(each.values()) for each in ArrayReader(self.folder / whose).records())

    def scratch(self) -> Answer:
        """Flat arrays that could hold any of the reference's answers."""
        return tuple(ArrayReader(self.folder / "reference").buffers.values())
