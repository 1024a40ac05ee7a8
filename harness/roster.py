"""The state of a run: its strategies, and its samples so far, whoever takes them."""

import hashlib
import shlex
from pathlib import Path
from typing import Any

from ..core import Capabilities
from ..results.folder import RunFolder
from ..results.records import Run, Sample, Settings
from .prepare import Prepared
from .process import JobFailed
from .schedule import Schedule
from .workers import Workers, failed
from .wrong import check_command, explain_wrong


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
        scene, source, settings = prepared.scene, prepared.source, self.run.settings
        sizes = [scene.n] if source.sizes else []
        source = source.model_copy(update={"sizes": sizes, "seed": scene.seed})
        command = check_command(strategy, source, settings.probes)
        if Path(settings.directory).resolve() != self._folder.opened_from:  # as for a suite
            command = f"cd {shlex.quote(settings.directory)} && {command}"
        reason = explain_wrong(fields, scene, prepared.folder)
        return {"status": "wrong", "reason": reason, "check": command}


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
