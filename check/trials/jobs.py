"""What `cbench check` asks of a worker process."""

from dataclasses import dataclass
from typing import Any

from ...core import Capabilities
from ...harness.verify.compare import Difference
from ...harness.workers.jobs import (
    Job,
)
from ...harness.workloads.step import Step
from ...harness.workloads.workload import Answer, Workload
from ..cases.case import Case, PlayResult


@dataclass(frozen=True)
class PlayCase(Job[PlayResult]):
    """Play a case against a strategy, and stop at its first fault."""

    handler = f"{__package__}.play:play_case"

    spec: str
    case: Case
    workload: Workload  # Each of its parts runs in every step that has that part's inputs.
    seconds: float  # This is the timeout for each frame.
    declared: dict[str, Any]  # These capabilities take the place of the strategy's own.
    overwrite: bool  # Whether to overwrite the boxes as soon as update() returns.


@dataclass(frozen=True)
class SweptFrames(Job[Case]):
    """Return the frames that a strategy receives when this case is played as `swept`."""

    handler = f"{__package__}.play:swept_frames"

    case: Case
    capabilities: Capabilities


@dataclass(frozen=True)
class Judge(Job[tuple[list[int], Difference | None]]):
    """Return the rows of a step's right answer, and the fault in `answer`, if any."""

    handler = f"{__package__}.play:judge"

    workload: Workload
    step: Step
    answer: Answer | None
