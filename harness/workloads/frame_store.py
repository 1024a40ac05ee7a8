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
from .warm_up_frames import mirrored
from .workload import Answer

_SAMPLE_ROWS, _SAMPLE_FRAMES, _TINY_FRAMES = 256, 3, 48
_ABSENT = -1


def write_arrays(records: Iterable[Arrays], path: Path) -> str:
    """Writes the records, and returns their digest.

    An array that is the same as in the previous record is stored only once.
    """
    digest, count, dtypes = hashlib.sha256(), 0, {}
    locations: dict[str, list[tuple[int, ...]]] = defaultdict(list)
    latest: dict[str, tuple[Array, int, bytes]] = {}
    with path.open("wb") as file:
        for count, record in enumerate(records, 1):
            for name, array in record.items():
                if name not in latest or not _same(array, latest[name][0]):
                    data: Any = np.ascontiguousarray(array)
                    latest[name] = array, file.tell(), hashlib.sha256(data).digest()
                    file.write(data)
                dtypes[name], width = array.dtype, array.shape[1] if array.ndim > 1 else 0
                locations[name].append((count - 1, latest[name][1], len(array), width))
                digest.update(name.encode() + latest[name][2])
    # The columns of the index are the offset, the number of rows and the width.
    index = {name: np.full((count, 3), _ABSENT) for name in locations}
    for name, entries in locations.items():
        index[name][np.array(entries)[:, 0]] = np.array(entries)[:, 1:]
    path.with_suffix(".index").write_bytes(pickle.dumps((count, dtypes, index)))
    return digest.hexdigest()[:32]


def _same(new: Array, old: Array) -> bool:
    return new is old or (new.dtype.kind != "f" and np.array_equal(new, old))


class ArrayReader:
    """Reads into buffers of its own, so a replay's memory is the same for any number of frames.

    A record is overwritten by the one that is read `depth` records later.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.count, self._dtypes, index = pickle.loads(path.with_suffix(".index").read_bytes())
        self._index = index
        self.max_sizes = {
            name: int((locations[:, 1] * np.maximum(locations[:, 2], 1)).max())
            for name, locations in index.items()
        }
        self.max_bytes = sum(self.max_sizes[name] * self._dtypes[name].itemsize for name in index)

    def buffers(self, depth: int = 1) -> Arrays:
        """Allocates buffers and fills them, so that their memory is already resident."""
        return {
            name: np.ones((depth, size), self._dtypes[name])
            for name, size in self.max_sizes.items()
        }

    def records(self, first: int = 0, depth: int = 1) -> Iterator[Arrays]:
        """The buffers are allocated now, and not when the first record is read."""
        return self._read_into(self.buffers(depth), first)

    def _read_into(self, buffers: Arrays, first: int) -> Iterator[Arrays]:
        with self._path.open("rb") as file:
            for number in range(first, self.count):
                record = {}
                for name, locations in self._index.items():
                    offset, rows, width = locations[number].tolist()
                    if offset != _ABSENT:
                        ring = buffers[name]
                        values: Any = ring[number % len(ring), : rows * max(width, 1)]
                        file.seek(offset)
                        if file.readinto(values) != values.nbytes:
                            raise OSError(f"{file.name} is shorter than when it was written")
                        record[name] = values.reshape(rows, width) if width else values
                yield record


def store_steps(steps: Iterable[Step], folder: Path) -> str:
    """Writes the steps to the folder, and returns their digest.

    It also writes a small `sample` scene for warming up, and a `tiny` scene for measuring the call
    overhead. Neither contains a frame of the real scene, or the same frame twice.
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

    def write(source: Iterable[Step], destination: Path) -> str:
        destination.mkdir(parents=True, exist_ok=True)
        return write_arrays(map(arrays_of, source), destination / "frames")

    digest = write(sampling(), folder)
    write(map(mirrored, sample), folder / "sample")
    two_boxes, tiny_frames = _thinned(sample[-1], 2), _TINY_FRAMES if frames > 1 else 1
    write((mirrored(two_boxes, 2 + k) for k in range(tiny_frames)), folder / "tiny")
    return digest


def _thinned(step: Step, max_count: int) -> Step:
    """Returns a copy with at most `max_count` objects, evenly picked, and as many questions."""
    n = len(step.frame)
    few = Step(step.frame, {name: array[:max_count] for name, array in step.inputs.items()})
    return copied(with_rows(few, slice(None, None, n // max_count + 1 if n > max_count else 1)))


class FrameStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self._frames = folder, ArrayReader(folder / "frames")

    def __len__(self) -> int:
        return self._frames.count

    @property
    def max_rows(self) -> int:
        return self._frames.max_sizes["ids"]

    @property
    def wraps(self) -> bool:
        """Whether the world wraps in any frame."""
        return "wrap" in self._frames.max_sizes

    def step(self, index: int) -> Step:
        return next(self.steps(index))

    def steps(self, first: int = 0, depth: int = 1) -> Iterator[Step]:
        """Buffers are reused, so only the latest `depth` steps are valid at any time."""
        return map(step_of, self._frames.records(first, depth))

    @property
    def step_bytes(self) -> int:
        return self._frames.max_bytes

    @property
    def answer_bytes(self) -> int:
        return ArrayReader(self.folder / "reference").max_bytes

    def fingerprint(self) -> bytes:
        """Returns bytes that are equal for scenes that begin with the same frame."""
        return FrameStore(self.folder / "sample").step(0).frame.boxes.tobytes()

    def write_answers(self, answers: Iterable[Answer], name: str = "reference") -> None:
        records = ({str(k): part for k, part in enumerate(answer)} for answer in answers)
        write_arrays(records, self.folder / name)

    def answers(self, name: str = "reference") -> Iterator[Answer]:
        return (tuple(each.values()) for each in ArrayReader(self.folder / name).records())

    def scratch(self) -> Answer:
        """Returns flat arrays that are large enough for any of the reference's answers."""
        return tuple(ring[0] for ring in ArrayReader(self.folder / "reference").buffers().values())
