"""What a worker process can be asked to do, and what each job gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from ...core import Capabilities, Parameter
from ...results.store.records import Replay
from ...results.store.snapshots import View
from ..verify.compare import Difference
from ..workloads.step import Step
from ..workloads.workload import Workload

Result = TypeVar("Result")


class Job(Generic[Result]):
    """A request to a worker. The handlers of the jobs in this file are in `child/`."""

    # A job that is defined elsewhere names its own handler, as "module:function".
    handler: ClassVar[str]


@dataclass(frozen=True)
class StrategyInfo:
    capabilities: Capabilities
    parameters: list[Parameter]
    files: list[str]  # The user's source files.
    about: str
    derived: tuple[str, ...]  # The calls that cbench answers for the strategy by way of query().
    unused: tuple[str, ...]  # The strategy's own calls that cbench does not use.


@dataclass(frozen=True)
class WrongAnswer:
    frame: int  # Frames are counted from 0.
    # This is a message if the strategy's result does not even have the form of an answer.
    fault: Difference | str


@dataclass(frozen=True)
class StartFork(Job[int]):
    """Fork a worker that inherits all that this one has loaded, and return its process id."""

    requests: Path  # `requests` and `replies` are named pipes.
    replies: Path
    log: Path
    directory: str


@dataclass(frozen=True)
class Reap(Job[int]):
    """Return the exit code of a fork that has ended."""

    pid: int


@dataclass(frozen=True)
class Describe(Job[StrategyInfo]):
    """Load a strategy, which validates its spec, and return what it declares."""

    spec: str


@dataclass(frozen=True)
class LoadReference(Job[None]):
    """Compile the reference for steps like this one, before any timing starts."""

    workload: Workload
    step: Step


@dataclass(frozen=True)
class Solved:
    counts: list[int]  # The number of results in each frame.
    # The fraction of box pairs whose circles touch too, if the workload has circles.
    true_share: float | None


@dataclass(frozen=True)
class Solve(Job[Solved]):
    """Store the right answers beside the frames."""

    folder: Path
    workload: Workload


@dataclass(frozen=True)
class OnScene(Job[Result]):
    spec: str
    folder: Path
    workload: Workload


@dataclass(frozen=True)
class WarmUp(OnScene[None]):
    """Load the kernels that a replay will call."""

    whole_scene: bool = False


class CompiledLate:
    """A kernel was compiled or loaded in a timed frame, so the sample is of no use."""


@dataclass(frozen=True)
class TakeSample(OnScene[Replay | WrongAnswer | CompiledLate]):
    timeout: float
    counts: bool = True  # Whether to count the strategy's work too, which takes another replay.
    round_number: int = 0
    takes_turns: bool = False
    # If this is set, the strategy warms up on the whole scene, and any later compiling is timed.
    compiles_late: bool = False


class StoreAnswers(OnScene[WrongAnswer | None]):
    """Store a strategy's answers beside the reference's, and return the first difference."""


@dataclass(frozen=True)
class Observe(OnScene[list[View]]):
    """For `cbench show`: note what the strategy built and tested in some frames."""

    shown: range
    focus: int | None  # The id of the object to focus on.
    every_object: bool  # Whether to record every object's search, and not only that of the focus.
