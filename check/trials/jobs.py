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
from ..cases.case import Case, Played


@dataclass(frozen=True)
class PlayCase(Job[Played]):
    """Play a case against a strategy, and stop at its first fault."""

    handler = f"{__package__}.play:play_case"

    spec: str
    case: Case
    workload: Workload  # each of its parts is asked wherever a step has its inputs
    seconds: float  # for each frame
    declared: dict[str, Any]  # These capabilities take the place of the strategy's own.
    overwrite: bool  # Whether to overwrite the boxes as soon as update() returns.


@dataclass(frozen=True)
class SweptFrames(Job[Case]):
    """Gives the frames that a strategy is sent when this case is swept."""

    handler = f"{__package__}.play:swept_frames"

    case: Case
    capabilities: Capabilities


@dataclass(frozen=True)
class Judge(Job[tuple[list[int], Difference | None]]):
    """Gives the rows of a step's right answer, and the fault in a given answer."""

    handler = f"{__package__}.play:judge"

    workload: Workload
    step: Step
    answer: Answer | None
