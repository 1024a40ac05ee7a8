"""Telling the user of a wrong answer: which pair it was, and the command that shrinks it."""

import shlex
from pathlib import Path
from typing import Any

from ..results.records import Source
from ..scenarios.scene import Scene
from .frozen import Frozen
from .verify import Mismatch


def explain_wrong(fields: dict[str, Any], scene: Scene, folder: Path) -> str:
    """Name the pair by the source's own frame number and ids."""
    where = f"in frame {scene.frame_numbers[fields['frame']]}"
    if "mismatch" not in fields:
        return f"{where} {fields['reason']}"
    mismatch, step = Mismatch(**fields["mismatch"]), Frozen(folder).step(fields["frame"])
    names: list[object] = list(mismatch.pair)
    if mismatch.kind != "invalid":
        for side in range(0 if step.probes is None else 1, 2):
            own = step.frame.ids[mismatch.pair[side]]
            names[side] = own if scene.id_names is None else scene.id_names[own]
    if step.probes is not None:
        names[0] = f"probe {names[0]}"
    return f"{where} it {mismatch.describe(*names)}"


def check_command(spec: str, source: Source, probes: int | None = None) -> str:
    given = source.model_dump(exclude={"label", "sizes", "sets", "skip"})
    given |= {"n": next(iter(source.sizes), None), "probes": probes}
    if source.skip and source.frames:  # no flag skips frames, so it plays those too
        given["frames"] += source.skip
    flags = [(key.replace("_", "-"), value) for key, value in given.items() if value is not None]
    flags += [("set", setting) for setting in source.sets]
    words = [part for key, value in flags for part in (f"--{key}", str(value))]
    return shlex.join(["cbench", "check", spec, *words])
