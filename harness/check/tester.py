"""Playing cases against one strategy in a process of its own, and telling slow from hung."""

from ..run.machine import default_max_memory
from ..workers.call import JobFailed
from ..workers.case import Case, Failure, Played
from ..workers.jobs import Declared, PlayCase
from ..workers.pool import Workers
from ..workers.turns import LOADING_SECONDS
from ..workloads.kinds.circles import Circles
from ..workloads.kinds.pairs import Pairs
from ..workloads.mix import Mix
from ..workloads.workload import Workload
from .cases.asking import own_questions

PATIENCE_SECONDS = 3.0  # for one frame of a made-up case
# A case that runs out of time gets this many times as long before it is called a hang.
SECOND_CHANCE = 5
MAX_MEMORY = 2_000_000_000


class Tester:
    def __init__(self, spec: str, declared: Declared, workers: Workers, patience: float) -> None:
        self.spec, self.declared, self.workers = spec, declared, workers
        self.capabilities = capabilities = declared.capabilities
        self.patience, self.memory = patience, min(MAX_MEMORY, default_max_memory())
        self.touching = capabilities.touching  # whether boxes that only touch must be reported
        self.questions = own_questions(capabilities)
        parts: list[Workload] = [Pairs()] if capabilities.pairs else []
        parts += self.questions
        if capabilities.circles:
            parts.append(Circles())
        self.workload: Workload = Mix(parts)
        # This is the longest time, in seconds, of any frame that it got right.
        self.slowest: float | None = None

    def play(self, case: Case, seconds: float | None = None, overwrite: bool = False) -> Played:
        job = PlayCase(
            self.spec, case, self.workload, seconds or self.patience, self.touching, overwrite
        )
        patience = max(job.seconds, self.patience) + LOADING_SECONDS
        try:
            played = self.workers.in_process_of(
                self, job, patience=patience, max_memory=self.memory
            )
        except JobFailed as died:
            kind = "hang" if died.status == "timeout" else "crash"
            failure = Failure(
                kind, reason=died.reason, details=died.details, exhausted=died.exhausted
            )
            return Played(failure)
        if played.failure and played.failure.exhausted:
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
