"""The pairs of a scene as CSV: the reference's, or a strategy's, which are checked against them."""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from ...core import Capabilities, Frame, InputError
from ...core.frame import Array, with_parts
from ...core.text import spreadsheet_safe
from ...results.store.records import Source
from ...scenarios.scene import Scene
from ..run.machine import default_max_memory
from ..run.prepare import open_source, prepare
from ..run.wrong_answers import explain_wrong
from ..verify.compare import to_pairs
from ..workers.call import JobFailed
from ..workers.jobs import StoreAnswers, WarmUp
from ..workers.pool import Workers
from ..workers.turns import LOADING_SECONDS
from ..workloads.frame_store import FrameStore
from ..workloads.kinds.circles import CirclesWorkload
from ..workloads.kinds.pairs import PairsWorkload
from ..workloads.workload import Workload

_ROWS_PER_WRITE = 100_000


def write_pairs(
    source: Source, spec: str | None, workload: Workload, timeout: float, out: TextIO
) -> str | None:
    """Write the pairs, even wrong ones. Return a description of the fault, if there is one."""
    if not isinstance(workload, PairsWorkload | CirclesWorkload):
        raise InputError(f"--workload {workload.spec} cannot be listed. Give pairs or circles.")
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        scene, wrong = open_source(source), None
        try:
            if spec:
                capabilities = workers.describe(spec, timeout).capabilities
                scene = _in_supported_dtype(scene, spec, workload, capabilities)
            folder = prepare([(source, scene)], workload, Path(scratch), workers)[0].folder
            if spec:
                workers.compile(WarmUp(spec, folder, workload))
                limits = {"timeout": timeout + LOADING_SECONDS, "max_memory": default_max_memory()}
                wrong = workers.run_isolated(StoreAnswers(spec, folder, workload), **limits)
        except JobFailed as failure:
            raise failure.as_fault(str(spec)) from None
        store = FrameStore(folder)
        out.write("frame,a,b\n")
        answers = store.answers("strategy" if spec else "reference")
        for number, step, answer in zip(scene.frame_numbers, store.steps(), answers, strict=True):
            ids = step.frame.ids[answer[0] if spec else to_pairs(answer[0])]
            _write_frame(number, ids, scene.id_names, out)
        return (
            wrong and f"{spec} is wrong: {explain_wrong(str(spec), wrong, workload, scene, folder)}"
        )


def _in_supported_dtype(
    scene: Scene, spec: str, workload: Workload, capabilities: Capabilities
) -> Scene:
    """Convert the scene to a precision that the strategy takes, provided nothing is rounded."""
    if not capabilities.pairs and not (
        capabilities.circles and isinstance(workload, CirclesWorkload)
    ):
        raise InputError(f"{spec} has neither pairs() nor query(). Give it one of them.")
    if not (obstacle := workload.obstacle(capabilities, scene.dims, scene.dtype)):
        return scene
    dtype = capabilities.dtypes[0]
    with np.errstate(over="ignore"):
        lossless = all((f.boxes.astype(dtype) == f.boxes).all() for f in scene.frames())
    if workload.obstacle(capabilities, scene.dims, dtype) or not lossless:
        raise InputError(f"{spec} cannot take this scene: {obstacle}.")

    def converted(f: Frame) -> Frame:
        return with_parts(f, boxes=f.boxes.astype(dtype))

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
