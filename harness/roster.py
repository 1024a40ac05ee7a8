"""The state of a run: its strategies, and its samples so far, whoever takes them."""

import hashlib
import shlex
from pathlib import Path
from typing import Any

from ..core import Capabilities
from ..results.folder import RunFolder
from ..results.records import Run, Sample, Settings
from ..scenarios.scene import Scene
from .frozen import Frozen
from .prepare import Prepared
from .process import JobFailed
from .schedule import Schedule
from .verify import Mismatch
from .workers import Workers, failed


class Race:
    """The samples of one run, whoever takes them."""

    def __init__(self, run: Run, folder: RunFolder, scenes: list[Prepared], field: "Field") -> None:
        self.run, self.scenes, self.field = run, scenes, field
        self.schedule = Schedule(run)
        self._folder = folder

    def save(self) -> None:
        self._folder.write(self.run)

    def verdict_in_advance(self, strategy: str, scene: int) -> dict[str, Any] | None:
        """The fields of a sample that need not be taken to be known."""
        if strategy in self.field.failures:
            return failed(self.field.failures[strategy])
        record, probing = self.run.scenes[scene], self.run.settings.probes is not None
        obstacle = self.field.capabilities[strategy].obstacle(record.dims, record.dtype, probing)
        reason = obstacle or self.schedule.hopeless(strategy, scene)
        return {"status": "skipped", "reason": reason} if reason else None

    def store(
        self, strategy: str, scene: int, round_number: int, host: str, fields: dict[str, Any]
    ) -> None:
        if fields["status"] == "wrong":
            fields = self._explain(strategy, self.scenes[scene], fields)
        unsure = strategy in self.field.capabilities and not self.field.capabilities[strategy].dims
        if unsure and fields["status"] in ("wrong", "crashed") and self.run.scenes[scene].dims == 3:
            fields["reason"] += '. If it is 2D only, declare capabilities = {"dims": [2]}'
        sample = Sample(strategy=strategy, scene=scene, round=round_number, host=host, **fields)
        self._folder.append(sample)
        self.run.samples.append(sample)
        self.schedule.note(sample)

    def _explain(self, strategy: str, prepared: Prepared, fields: dict[str, Any]) -> dict[str, Any]:
        reason = explain_wrong(fields, prepared.scene, prepared.folder)
        command = shlex.join(["cbench", "check", strategy, *_scene_flags(prepared, self.run)])
        return {"status": "wrong", "reason": reason, "check": command}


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


def _scene_flags(prepared: Prepared, run: Run) -> list[str]:
    source, scene = prepared.source, prepared.scene
    given = source.model_dump(exclude={"label", "sizes", "sets", "skip"}) | {
        "n": scene.n if source.sizes else None,
        "seed": scene.seed,
        "probes": run.settings.probes,
    }
    flags = [(key.replace("_", "-"), value) for key, value in given.items() if value is not None]
    flags += [("set", setting) for setting in source.sets]
    return [part for key, value in flags for part in (f"--{key}", str(value))]


class Field:
    """The strategies of a run, each loaded once in a worker to see what it is."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self.capabilities: dict[str, Capabilities] = {}
        self.failures: dict[str, JobFailed] = {}
        self.files: dict[str, str] = {}  # users' files, and a digest of each
        for spec in settings.strategies:
            try:
                found = workers.describe(spec, settings.timeout)
            except JobFailed as failure:
                self.failures[spec] = failure
                continue
            self.capabilities[spec] = Capabilities(**found["capabilities"])
            for name in found["files"]:
                self.files[name] = hashlib.sha256(Path(name).read_bytes()).hexdigest()[:32]
