"""The pairs of a scene as CSV: the reference's, or a strategy's, which are checked against them."""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from ..core import Capabilities, Frame, InputError
from ..core.frame import Array
from ..core.text import spreadsheet_safe
from ..results.records import Source
from ..scenarios.scene import Scene
from ..scenarios.source import open_scene
from .frozen import Frozen
from .machine import default_max_memory
from .prepare import options_of, prepare
from .process import JobFailed
from .verify import to_pairs
from .workers import LOADING_SECONDS, Workers
from .wrong import explain_wrong

_ROWS_PER_WRITE = 100_000


def write_pairs(source: Source, spec: str | None, timeout: float, out: TextIO) -> str | None:
    """Returns how the strategy is wrong, if it is. What it found is still written."""
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        scene = open_scene(source.scenario, options_of(source, *source.sizes))
        try:
            if spec:
                scene = _fitted(scene, spec, workers.describe(spec, timeout)["capabilities"])
            folder, wrong = prepare([(source, scene)], None, Path(scratch), workers)[0].folder, None
            if spec:
                workers.compile(spec, folder, spec)
                wrong = workers.isolated(
                    spec,
                    "jobs.find_pairs",
                    {"spec": spec, "folder": str(folder)},
                    patience=timeout + LOADING_SECONDS,
                    max_memory=default_max_memory(),
                )
        except JobFailed as failure:
            raise failure.blamed_on(str(spec)) from None
        frozen = Frozen(folder)
        out.write("frame,a,b\n")
        whose = "found" if spec else "true"
        answers = frozen.answers(frozen.answer_buffer(whose), whose)
        for number, step, keys in zip(scene.frame_numbers, frozen.steps(), answers, strict=True):
            _write_frame(number, step.frame.ids[to_pairs(keys)], scene.id_names, out)
        return wrong and f"{spec} is wrong: {explain_wrong(wrong, scene, folder)}"


def _fitted(scene: Scene, spec: str, declared: dict) -> Scene:
    """The scene in a precision that the strategy takes, if that rounds nothing."""
    capabilities = Capabilities(**declared)
    if not (obstacle := capabilities.obstacle(scene.dims, scene.dtype)):
        return scene
    dtype = capabilities.dtypes[0]
    with np.errstate(over="ignore"):
        lossless = all((f.boxes.astype(dtype) == f.boxes).all() for f in scene.frames())
    if capabilities.obstacle(scene.dims, dtype) or not lossless:
        raise InputError(f"{spec} cannot take this scene: {obstacle}.")

    def converted(f: Frame) -> Frame:
        return Frame._trusted(f.boxes.astype(dtype), f.ids, f.layers, f.collides, f.world)

    return replace(scene, dtype=dtype, frames=lambda: map(converted, scene.frames()))


def _write_frame(number: int, ids: Array, names: Array | None, out: TextIO) -> None:
    ids.sort(axis=1)
    ids = ids[np.lexsort((ids[:, 1], ids[:, 0]))]
    for start in range(0, len(ids), _ROWS_PER_WRITE):
        part = ids[start : start + _ROWS_PER_WRITE]
        if names is None:
            out.write(f"{number},%d,%d\n" * len(part) % tuple(part.ravel().tolist()))
        else:
            rows = ((number, *map(spreadsheet_safe, pair)) for pair in names[part].tolist())
            csv.writer(out, lineterminator="\n").writerows(rows)
