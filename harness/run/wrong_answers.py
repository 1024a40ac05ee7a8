"""Telling the user of a wrong answer: where it was, and the command that shrinks it."""

from collections.abc import Sequence
from pathlib import Path

from ...core.shell import command_line
from ...results.store.records import Source
from ...scenarios.scene import Scene
from ...strategies.foreign.declarations import how_to_declare
from ..workers.jobs import WrongAnswer
from ..workloads.frame_store import FrameStore
from ..workloads.workload import Workload


def touching_only_message(spec: str) -> str:
    remedy = how_to_declare(spec, "touching", False)
    return f"misses only boxes that touch without overlapping. If that is meant, {remedy}"


def explain_wrong(
    spec: str, wrong: WrongAnswer, workload: Workload, scene: Scene, folder: Path
) -> str:
    """Describe a wrong answer, using the source's own frame numbers and ids."""
    where, fault = f"in frame {scene.frame_numbers[wrong.frame]}", wrong.fault
    if isinstance(fault, str):
        return f"{where} {fault}"
    describe = workload.parts[fault.part].wording.describe
    words = describe(fault, FrameStore(folder).step(wrong.frame), scene.id_names)
    text = f"{where} it {words.brief}"
    if fault.only_touching:
        text += f"; it {touching_only_message(spec)}"
    return text


def check_command(spec: str, source: Source, workload_flags: Sequence[str] = ()) -> str:
    options = source.model_dump(
        exclude={"label", "sizes", "sets", "skip", "points", "most_rows", "varied"}
    )
    options["n"] = next(iter(source.sizes), None)
    if source.skip and source.frames:
        # No flag skips frames, so the command plays the skipped ones too.
        options["frames"] += source.skip
    flags = [(key.replace("_", "-"), value) for key, value in options.items() if value is not None]
    flags += [("set", setting) for setting in source.sets]
    words = [part for key, value in flags for part in (f"--{key}", str(value))]
    if source.points:
        words.append("--points")
    return command_line(["cbench", "check", spec, *words, *workload_flags])
