"""Plays cases against one strategy in its own process, and tells a slow one from a hung one."""

from dataclasses import replace
from typing import Any

from ...core import Capabilities
from ...core.frame import Array
from ...harness.run.machine import default_max_memory
from ...harness.workers.call import JobFailed
from ...harness.workers.jobs import StrategyInfo
from ...harness.workers.pool import Workers
from ...harness.workers.turns import LOADING_SECONDS
from ...harness.workloads.kinds.circles import CirclesWorkload
from ...harness.workloads.kinds.pairs import PairsWorkload
from ...harness.workloads.mix import MixedWorkload
from ...harness.workloads.workload import Workload
from ..cases.case import Case, Failure, PlayResult, can_ask
from ..cases.question_generator import implemented_questions
from .conforming import are_equal, conformed
from .jobs import PlayCase

DEFAULT_TIMEOUT = 3.0  # This is the timeout, in seconds, for one frame of a generated case.
# A case that times out is retried with this many times the timeout before it counts as a hang.
RETRY_TIMEOUT_FACTOR = 5
MAX_MEMORY = 2_000_000_000


class Tester:
    """Every case reaches the strategy through `play`, which first fits it to what was declared."""

    def __init__(
        self,
        spec: str,
        declared: StrategyInfo,
        workers: Workers,
        timeout: float,
        world: Array | None = None,
    ) -> None:
        self.spec, self.declared, self.workers, self._world = spec, declared, workers, world
        self.timeout, self.memory = timeout, min(MAX_MEMORY, default_max_memory())
        # These limits are added to those that the strategy declares.
        self.limits: dict[str, Any] = {}
        capabilities = declared.capabilities
        self.questions = implemented_questions(capabilities)
        parts: list[Workload] = [PairsWorkload()] if capabilities.pairs else []
        parts += self.questions
        if capabilities.circles:
            parts.append(CirclesWorkload())
        self.workload: Workload = MixedWorkload(parts)
        # This is the longest time, in seconds, of any frame that the strategy got right.
        self.slowest: float | None = None

    @property
    def capabilities(self) -> Capabilities:
        return replace(self.declared.capabilities, **self.limits)

    def conformed(self, case: Case) -> Case:
        return conformed(case, self.capabilities, self._world)

    def allows(self, case: Case) -> bool:
        """Whether the case already conforms, and so would be played unchanged."""
        return are_equal(case, self.conformed(case))

    def play(self, case: Case, seconds: float | None = None, overwrite: bool = False) -> PlayResult:
        case, seconds = self.conformed(case), seconds or self.timeout
        job = PlayCase(self.spec, case, self.workload, seconds, self.limits, overwrite)
        silence_timeout = max(job.seconds, self.timeout) + LOADING_SECONDS
        try:
            played = self.workers.in_process_of(
                self, job, timeout=silence_timeout, max_memory=self.memory
            )
        except JobFailed as error:
            kind = "hang" if error.status == "timeout" else "crash"
            # A dead process cannot say which call it was in, so a workload is blamed only if it is
            # the sole candidate.
            suspects = [part for part in self.questions if can_ask(part, case[-1])]
            failure = Failure(
                kind,
                workload=suspects[0] if len(suspects) == 1 else None,
                reason=error.reason,
                details=error.details,
                exhausted=error.exhausted,
            )
            return PlayResult(failure)
        if (failure := played.failure) and failure.kind == "crash" and not failure.details:
            played = PlayResult(replace(failure, details=self.workers.printed_by(self)))
        if failure and failure.exhausted:
            self.restart()  # The strategy was interrupted, so its state may be corrupt.
        return played

    def play_with_retry(self, case: Case) -> PlayResult:
        """Retries a hang with a longer timeout. A strategy that is only slow keeps a longer one."""
        played = self.play(case)
        if played.failure and played.failure.kind == "hang":
            played = self.play(case, RETRY_TIMEOUT_FACTOR * self.timeout)
        if not played.failure:
            self.slowest = max(self.slowest or 0, played.slowest)
            self.timeout = max(self.timeout, 2 * played.slowest)
        return played

    def restart(self) -> None:
        self.workers.release(self)
