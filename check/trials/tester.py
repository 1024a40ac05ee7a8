"""Playing cases against one strategy in a process of its own, and telling slow from hung."""

from dataclasses import replace
from typing import Any

from ...core import Capabilities
from ...core.frame import Array
from ...harness.run.machine import default_max_memory
from ...harness.workers.call import JobFailed
from ...harness.workers.jobs import Declared
from ...harness.workers.pool import Workers
from ...harness.workers.turns import LOADING_SECONDS
from ...harness.workloads.kinds.circles import CirclesWorkload
from ...harness.workloads.kinds.pairs import PairsWorkload
from ...harness.workloads.mix import MixedWorkload
from ...harness.workloads.workload import Workload
from ..cases.asking import own_questions
from ..cases.case import Case, Failure, Played, can_ask
from .conforming import are_equal, conformed
from .jobs import PlayCase

PATIENCE_SECONDS = 3.0  # for one frame of a made-up case
# A case that runs out of time gets this many times as long before it is called a hang.
SECOND_CHANCE = 5
MAX_MEMORY = 2_000_000_000


class Tester:
    """Every case reaches the strategy through `play`, which first fits it to what was declared."""

    def __init__(
        self,
        spec: str,
        declared: Declared,
        workers: Workers,
        patience: float,
        world: Array | None = None,
    ) -> None:
        self.spec, self.declared, self.workers, self._world = spec, declared, workers, world
        self.patience, self.memory = patience, min(MAX_MEMORY, default_max_memory())
        self.limits: dict[str, Any] = {}  # These are taken as declared, besides its own.
        capabilities = declared.capabilities
        self.questions = own_questions(capabilities)
        parts: list[Workload] = [PairsWorkload()] if capabilities.pairs else []
        parts += self.questions
        if capabilities.circles:
            parts.append(CirclesWorkload())
        self.workload: Workload = MixedWorkload(parts)
        # This is the longest time, in seconds, of any frame that it got right.
        self.slowest: float | None = None

    @property
    def capabilities(self) -> Capabilities:
        return replace(self.declared.capabilities, **self.limits)

    def conformed(self, case: Case) -> Case:
        return conformed(case, self.capabilities, self._world)

    def allows(self, case: Case) -> bool:
        """Whether it would be played just as it is."""
        return are_equal(case, self.conformed(case))

    def play(self, case: Case, seconds: float | None = None, overwrite: bool = False) -> Played:
        case, seconds = self.conformed(case), seconds or self.patience
        job = PlayCase(self.spec, case, self.workload, seconds, self.limits, overwrite)
        patience = max(job.seconds, self.patience) + LOADING_SECONDS
        try:
            played = self.workers.in_process_of(
                self, job, patience=patience, max_memory=self.memory
            )
        except JobFailed as died:
            kind = "hang" if died.status == "timeout" else "crash"
            # A process that died cannot say what it was asked, so only one kind can be blamed.
            asked = [part for part in self.questions if can_ask(part, case[-1])]
            failure = Failure(
                kind,
                workload=asked[0] if len(asked) == 1 else None,
                reason=died.reason,
                details=died.details,
                exhausted=died.exhausted,
            )
            return Played(failure)
        if (failure := played.failure) and failure.kind == "crash" and not failure.details:
            played = Played(replace(failure, details=self.workers.printed_by(self)))
        if failure and failure.exhausted:
            self.restart()  # it was interrupted in the middle of something
        return played

    def play_patiently(self, case: Case) -> Played:
        """One that is only slow gets as much time from then on."""
        played = self.play(case)
        if played.failure and played.failure.kind == "hang":
            played = self.play(case, SECOND_CHANCE * self.patience)
        if not played.failure:
            self.slowest = max(self.slowest or 0, played.slowest)
            self.patience = max(self.patience, 2 * played.slowest)
        return played

    def restart(self) -> None:
        self.workers.release(self)
