"""Broadmark's `.aabbs` scenes."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...core import Frame, InputError
from ...core.frame import first_bad_box
from ...core.limits import check_frames, check_objects
from ..scene import Options, Scene

# The header holds two names, the counts of objects and frames, two zeros, and the world's box.
_HEADER = struct.Struct("<128s128s4i8f")
_BOUND_COLUMNS = [0, 1, 2, 4, 5, 6]  # A box is eight floats, of which the other two are padding.
_BOX_BYTES = 32


def read_broadmark(path: Path, options: Options) -> Scene:
    with path.open("rb") as file:
        header = file.read(_HEADER.size)
    if len(header) < _HEADER.size:
        raise InputError(f"{path} is cut short: it has no whole header. Copy it again.")
    name, _, n, steps, _, _, *corners = _HEADER.unpack(header)
    if n < 0 or steps < 0:
        raise InputError(f"{path}: its header gives {n} objects and {steps} frames. Is it .aabbs?")
    check_objects(n, str(path))
    check_frames(steps + 1, str(path))
    expected, size = _HEADER.size + (steps + 1) * n * _BOX_BYTES, path.stat().st_size
    if size != expected:
        raise InputError(
            f"{path} is {'cut short' if size < expected else 'too long'}: {n:,} objects in "
            f"{steps:,} + 1 frames take {expected:,} bytes, and it has {size:,}. Copy it again."
        )
    world = np.array(corners)[_BOUND_COLUMNS]

    def frames() -> Iterator[Frame]:
        with path.open("rb") as file:
            file.seek(_HEADER.size)
            for number in range(steps + 1):
                boxes = np.fromfile(file, "<f4", 8 * n).reshape(n, 8)[:, _BOUND_COLUMNS]
                try:
                    yield Frame(boxes, world=None if first_bad_box(world[None]) else world)
                except InputError as error:
                    raise InputError(f"{path}, frame {number}: {error}") from None

    return Scene(
        name=name.partition(b"\0")[0].decode(errors="replace") or path.stem,
        n=n,
        rows=n * (steps + 1),
        dims=3,
        dtype="float32",
        frame_numbers=range(steps + 1),
        frames=frames,
        layer_names=("default",),
    )
