"""Reads and writes counterexample files, which hold a whole case so that it can be replayed."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..core import Frame, InputError
from ..core.errors import quote
from ..core.frame import Array, first_bad_box
from ..core.limits import MAX_LAYERS
from ..harness.workloads import WORKLOADS
from ..harness.workloads.mix import MixedWorkload
from ..harness.workloads.step import Arrays, Step
from ..harness.workloads.workload import Workload
from ..results.store.folder import write_atomically
from ..scenarios.text_files import read_text
from .cases.case import Case, can_ask

NAME = "counterexample.json"
VERSION = 2  # Version 1 had no `wrap` and no circles.
_MAX_BYTES = 200_000_000
_REMEDY = "Give a counterexample.json that `cbench check` wrote."
_Layer = Annotated[int, Field(ge=0, lt=MAX_LAYERS)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _SavedStep(_Strict):
    boxes: list[list[float]]
    ids: list[int]
    layers: list[_Layer] | None = None
    collide: list[tuple[_Layer, _Layer]] | None = None  # None means that all layers collide.
    world: list[float] | None = None
    wrap: list[bool] | None = None
    questions: dict[str, list[float] | list[list[float]]] = Field(default_factory=dict)


class _Saved(_Strict):
    version: int
    fault: str = ""
    workloads: list[str] = Field(min_length=1)
    dims: Literal[2, 3]
    dtype: Literal["float32", "float64"]
    frames: list[_SavedStep] = Field(min_length=1)


def write_case(path: Path, case: Case, workload: Workload, fault: str) -> None:
    workload_names = [
        part.name for part in workload.parts if any(can_ask(part, step) for step in case)
    ]
    frame = case[-1].frame
    header = {"version": VERSION, "fault": fault, "workloads": workload_names or ["pairs"]}
    header |= {"dims": frame.dims, "dtype": frame.boxes.dtype.name}
    frames = ",\n".join(json.dumps(_step_to_json(step)) for step in case)
    write_atomically(path, f'{json.dumps(header)[:-1]}, "frames": [\n{frames}\n]}}\n')


def _step_to_json(step: Step) -> dict[str, Any]:
    frame = step.frame
    fields: dict[str, Any] = {"boxes": frame.boxes.tolist(), "ids": frame.ids.tolist()}
    if frame.layers.any():
        fields["layers"] = frame.layers.tolist()
    if not frame.collides.all():
        fields["collide"] = np.argwhere(np.triu(frame.collides)).tolist()
    if frame.world is not None:
        fields["world"] = frame.world.tolist()
    if any(frame.wrap):
        fields["wrap"] = frame.wrap
    if step.inputs:
        fields["questions"] = {name: array.tolist() for name, array in step.inputs.items()}
    return fields


def read_case(path: Path) -> tuple[Case, Workload]:
    if path.is_dir():
        path = path / NAME
    saved = _read_validated(path)
    if unknown := set(saved.workloads) - set(WORKLOADS):
        raise InputError(f"{path}: workloads: there is no {quote(min(unknown))}. {_REMEDY}")
    workload, case = MixedWorkload([WORKLOADS[name]() for name in saved.workloads]), []
    for number, step in enumerate(saved.frames):
        try:
            case.append(Step(_parse_frame(step, saved), _parse_inputs(step, saved, workload)))
        except (ValueError, OverflowError) as error:
            cause = str(error).partition(". ")[0].rstrip(".")
            raise InputError(f"{path}: frames.{number}: {cause}. {_REMEDY}") from None
    return case, workload


def _read_validated(path: Path) -> _Saved:
    try:
        document = json.loads(read_text(path, _MAX_BYTES))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {_REMEDY}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON. {_REMEDY}") from None
    except RecursionError:
        raise InputError(f"{path}: its lists are nested too deeply. {_REMEDY}") from None
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{path} is of version {version}, from a later cbench. Upgrade cbench.")
    try:
        return _Saved.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        raise InputError(f"{path}: {where}: {first['msg'].lower()}. {_REMEDY}") from None


def _parse_table(rows: list[Any], width: int, dtype: str, name: str) -> Array:
    if any(not isinstance(row, list) or len(row) != width for row in rows):
        raise ValueError(f"each of its {name} must have {width} numbers")
    with np.errstate(over="ignore"):
        table = np.array(rows, dtype).reshape(len(rows), width)
    if not np.isfinite(table).all():
        raise ValueError(f"its {name} are too large for {dtype}")
    return table


def _parse_frame(step: _SavedStep, saved: _Saved) -> Frame:
    collides = None
    if step.collide is not None:
        collides = np.zeros((MAX_LAYERS, MAX_LAYERS), bool)
        for a, b in step.collide:
            collides[a, b] = collides[b, a] = True
    boxes = _parse_table(step.boxes, 2 * saved.dims, saved.dtype, "boxes")
    ids = np.array(step.ids, np.int64)
    return Frame(boxes, ids, step.layers, collides, step.world, step.wrap or False)


def _parse_inputs(step: _SavedStep, saved: _Saved, workload: Workload) -> Arrays:
    inputs: Arrays = {}
    for part in workload.parts:
        present = {
            name: step.questions[name] for name in part.input_names if name in step.questions
        }
        is_complete = set(part.input_names[:-1]) <= set(present)  # Only the layers may be left out.
        if present and not (is_complete and len(set(map(len, present.values()))) == 1):
            raise ValueError(
                f"{', '.join(part.input_names[:-1])} must have one row for each question"
            )
        inputs |= {name: _parse_input(name, rows, saved) for name, rows in present.items()}
    if unknown := set(step.questions) - set(inputs):
        raise ValueError(f"none of its workloads takes {quote(min(unknown))}")
    return inputs


def _parse_input(name: str, rows: list[Any], saved: _Saved) -> Array:
    if name == "probes":
        probes = _parse_table(rows, 2 * saved.dims, saved.dtype, name)
        if first_bad_box(probes):
            raise ValueError("a probe has a min above its max")
        return probes
    if name.endswith(("_starts", "_ends", "_points")):
        return _parse_table(rows, saved.dims, saved.dtype, name)
    values = _parse_table([[row] for row in rows], 1, "float64", name)[:, 0]
    if name == "within_radii" and (values >= 0).all():
        return values.astype(saved.dtype)
    if name == "nearest_k" and len(set(values)) == 1 and values[0] >= 1 and values[0] % 1 == 0:
        return values.astype(np.int64)
    if name.endswith("_layers") and np.isin(values, range(MAX_LAYERS)).all():
        return values.astype(np.uint8)
    raise ValueError(f"its {name} are out of range")
