"""The `.npz.part` file of a recording in progress: frames appended one after another.

After the first line, each frame is two checksums, a header, JSON for the metadata that changed, and
its arrays. A truncated frame is ignored, so the file opens no matter when its game was killed.
Version 1 has no checksums. Version 2 has no `wrap`, and is otherwise the same as version 3.
"""

import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core import Frame, InputError
from ...core.limits import check_frames, check_objects
from ...core.progress import watcher
from ..scene import QUESTIONS, Options, Scene

_MAGIC = b"cbench frames "
_FIRST_LINES = {version: b"%s%d\n" % (_MAGIC, version) for version in (1, 2, 3)}
FIRST_LINE = _FIRST_LINES[3]
_CHECKSUMS = struct.Struct("<II")  # These are the CRC-32 of a frame's header, and of its body.
# A header has the JSON's length, the object count, coordinates per box, and bytes per coordinate.
_HEADER = struct.Struct("<IIBB")


def encode(frame: Frame, metadata: dict[str, Any]) -> bytes:
    """`metadata` may have this frame's questions, and keys that apply until they are set again.

    Those keys are layer_names, collides, world, wrap and y_down.
    """
    text, boxes = json.dumps(metadata).encode() if metadata else b"", frame.boxes
    header = _HEADER.pack(len(text), len(boxes), boxes.shape[1], boxes.itemsize)
    arrays = boxes.astype(f"<f{boxes.itemsize}", copy=False), frame.ids.astype("<i8", copy=False)
    body = b"".join([text, *(array.tobytes() for array in (*arrays, frame.layers))])
    return _CHECKSUMS.pack(zlib.crc32(header), zlib.crc32(body)) + header + body


class _Damaged(Exception):
    pass


def _records(path: Path) -> Iterator[tuple[int, int, int, int, dict[str, Any]]]:
    """Yield each complete frame's array offset, object count, columns, item size and metadata."""
    with path.open("rb") as file:
        if (first_line := file.readline(40)) not in _FIRST_LINES.values():
            remedy = "Upgrade cbench" if first_line.startswith(_MAGIC) else "Record it again"
            raise InputError(f"{path}: not a recording that this cbench can read. {remedy}.")
        # Version 1 has no checksums.
        checksum_size = 0 if first_line == _FIRST_LINES[1] else _CHECKSUMS.size
        file_size = path.stat().st_size
        prefix_size = checksum_size + _HEADER.size
        while len(prefix := file.read(prefix_size)) == prefix_size:
            json_size, n, columns, itemsize = _HEADER.unpack(header := prefix[checksum_size:])
            checksums = _CHECKSUMS.unpack_from(prefix) if checksum_size else None
            if (
                (checksums and checksums[0] != zlib.crc32(header))
                or columns not in (4, 6)
                or itemsize not in (4, 8)
            ):
                raise _Damaged
            if (offset := file.tell() + json_size) + n * (columns * itemsize + 9) > file_size:
                return
            check_objects(n, str(path))
            body = file.read(json_size + n * (columns * itemsize + 9))
            if checksums and checksums[1] != zlib.crc32(body):
                raise _Damaged
            metadata = _checked_metadata(dict(json.loads(body[:json_size] or "{}")))
            yield offset, n, columns, itemsize, metadata


def _checked_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Validate metadata, which version 1 does not checksum, and convert its questions to arrays."""
    names = metadata.get("layer_names", ["default"])
    if not isinstance(names, list) or not all(isinstance(x, str) for x in names):
        raise _Damaged
    if not isinstance(metadata.get("wrap", []), list):
        raise _Damaged
    for kind in QUESTIONS.keys() & metadata.keys():
        rows = metadata[kind] = np.array(metadata[kind], float)
        if not np.isfinite(rows).all() or rows.ndim != 2:
            raise _Damaged
    return metadata


def read_journal(path: Path, options: Options | None = None) -> Scene:
    entries, questions = [], []
    state: dict[str, Any] = {"layer_names": ["default"]}
    try:
        for *layout, metadata in _records(path):
            questions.append({kind: metadata.pop(kind) for kind in QUESTIONS if kind in metadata})
            state = state | metadata if metadata else state
            entries.append((*layout, state))
            check_frames(len(entries), str(path))
    except InputError:
        raise
    except (_Damaged, ValueError, TypeError, OverflowError, RecursionError):
        if not entries:
            raise InputError(f"{path} is damaged in its first frame. Record it again.") from None
        watcher().warn(
            f"{path} is damaged in frame {len(entries):,}. Only the frames before it are read."
        )
    if not entries:
        raise InputError(f"{path} holds no whole frame. Record it again.")
    non_empty = [entry for entry in entries if entry[1]] or entries
    width, dtype = non_empty[0][2], np.dtype(f"f{max(entry[3] for entry in non_empty)}")

    def frames() -> Iterator[Frame]:
        with path.open("rb") as file:
            for number, (offset, n, columns, itemsize, frame_state) in enumerate(entries):
                file.seek(offset)
                boxes = np.fromfile(file, f"<f{itemsize}", n * columns).astype(dtype)
                ids, layers = np.fromfile(file, "<i8", n), np.fromfile(file, np.uint8, n)
                try:
                    boxes = boxes.reshape(n, width)
                    world, wrap = frame_state.get("world"), frame_state.get("wrap", False)
                    frame = Frame(boxes, ids, layers, frame_state.get("collides"), world, wrap)
                except ValueError as error:
                    raise InputError(f"{path}, frame {number}: {error}") from None
                if n and layers.max() >= len(state["layer_names"]):
                    raise InputError(
                        f"{path}, frame {number}: a layer has no name. Record it again."
                    )
                yield frame

    return Scene(
        name=path.name.partition(".")[0],
        n=max(entry[1] for entry in entries),
        rows=sum(entry[1] for entry in entries),
        dims=width // 2,
        wrap=tuple(state.get("wrap", ())),
        dtype=dtype.name,
        frame_numbers=range(len(entries)),
        frames=frames,
        layer_names=tuple(state["layer_names"]),
        questions={
            kind: [
                frame_questions.get(kind, np.empty((0, points_per_row * width // 2)))
                for frame_questions in questions
            ].__iter__
            for kind, points_per_row in QUESTIONS.items()
            if any(kind in frame_questions for frame_questions in questions)
        },
        y_down=state.get("y_down"),
    )
