"""The state of a run: its strategies, and its samples so far."""

import hashlib
from dataclasses import replace
from pathlib import Path

from ...core import Capabilities
from ...core.shell import in_folder
from ...results.store.folder import RunFolder
from ...results.store.records import Replay, Run, Sample, Settings
from ...strategies.foreign.declarations import how_to_declare
from ..workers.call import JobFailed
from ..workers.jobs import WrongAnswer
from ..workers.pool import Workers
from ..workloads import choose_workload, flags_for
from .prepare import Prepared
from .schedule import Heat, Schedule
from .wrong_answers import check_command, explain_wrong


class RunState:
    """Collects the samples of one run, whether they are taken locally or on a cluster."""

    def __init__(
        self, run: Run, folder: RunFolder, scenes: list[Prepared], contestants: "Contestants"
    ) -> None:
        self.run, self.scenes, self.contestants = run, scenes, contestants
        self.workload, self.schedule = choose_workload(run.settings.workload), Schedule(run)
        self._folder = folder
        self._counted = {(s.strategy, s.scene): s for s in run.samples if s.status == "ok"}

    def save(self) -> None:
        self._folder.write(self.run)

    def known_result(self, strategy: str, scene: int) -> Replay | None:
        """The result of a replay that need not be played, because it must fail or be skipped."""
        if strategy in self.contestants.failures:
            return self.contestants.failures[strategy].as_replay()
        record, capabilities = self.run.scenes[scene], self.contestants.capabilities[strategy]
        obstacle = self.workload.obstacle(capabilities, record.dims, record.dtype)
        reason = obstacle or self.schedule.skip_reason(strategy, scene)
        return Replay(status="skipped", reason=reason) if reason else None

    def still_needed(self, heat: Heat, host: str) -> Heat:
        """Drop the strategies that need no replay from a heat, and store any known results."""
        needed = []
        for strategy in heat.strategies:
            if self.schedule.is_needed(strategy, heat.scene, heat.round):
                if known := self.known_result(strategy, heat.scene):
                    self.store(strategy, heat.scene, heat.round, host, known)
                else:
                    needed.append(strategy)
        return replace(heat, strategies=tuple(needed))

    def lacks_counts(self, heat: Heat) -> list[bool]:
        """Whether each strategy's counts are still needed. They do not vary, so once is enough."""
        return [(strategy, heat.scene) not in self._counted for strategy in heat.strategies]

    def store(
        self,
        strategy: str,
        scene: int,
        round_number: int,
        host: str,
        result: Replay | WrongAnswer,
        worker: str | None = None,
    ) -> None:
        if isinstance(result, WrongAnswer):
            result = self._explain(strategy, self.scenes[scene], result)
        declared = self.contestants.capabilities.get(strategy)
        may_be_2d_only = declared and not declared.dims and self.run.scenes[scene].dims == 3
        if may_be_2d_only and result.status in ("wrong", "crashed"):
            remedy = how_to_declare(strategy, "dims", [2])
            result.reason = f"{result.reason}. If it is 2D only, {remedy}"
        sample = Sample(
            strategy=strategy,
            scene=scene,
            round=round_number,
            host=host,
            worker=worker,
            **dict(result),
        )
        if sample.status == "ok":
            counted = self._counted.setdefault((strategy, scene), sample)
            sample.tests, sample.counters = counted.tests, counted.counters
        self._folder.append(sample)
        self.run.samples.append(sample)
        self.schedule.note(sample)

    def _explain(self, strategy: str, prepared: Prepared, wrong: WrongAnswer) -> Replay:
        scene, source, settings = prepared.scene, prepared.source, self.run.settings
        sizes = [scene.n] if source.sizes else []
        source = source.model_copy(update={"sizes": sizes, "seed": scene.seed})
        if source.most_rows:
            source.frames = len(scene.frame_numbers)
        command = check_command(strategy, source, flags_for(self.workload))
        if Path(settings.directory).resolve() != self._folder.opened_from:
            # The run works in another folder than the user's, as a suite does.
            command = in_folder(settings.directory, command)
        reason = explain_wrong(strategy, wrong, self.workload, scene, prepared.folder)
        return Replay(status="wrong", reason=reason, check=command)


class Contestants:
    """The strategies of a run, each loaded once in a worker to read its capabilities and files."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self.capabilities: dict[str, Capabilities] = {}
        self.about: dict[str, str] = {}
        self.failures: dict[str, JobFailed] = {}
        self.files: dict[str, str] = {}  # users' files, and a digest of each
        for spec in settings.strategies:
            try:
                description = workers.describe(spec, settings.timeout)
            except JobFailed as failure:
                self.failures[spec] = failure
                continue
            self.capabilities[spec], self.about[spec] = description.capabilities, description.about
            for name in description.files:
                self.files[name] = hashlib.sha256(Path(name).read_bytes()).hexdigest()[:32]
