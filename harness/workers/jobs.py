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
    """`child/` has the function that does each of those below."""

    # A job that is defined elsewhere names its own, as "module:function".
    handler: ClassVar[str]


@dataclass(frozen=True)
class Declared:
    capabilities: Capabilities
    parameters: list[Parameter]
    files: list[str]  # the user's own
    about: str
    derived: tuple[str, ...]  # the calls that cbench answers for it by way of query()
    unused: tuple[str, ...]  # the calls of its own that cbench leaves alone


@dataclass(frozen=True)
class Wrong:
    frame: int  # counted from 0
    # This is a message if what it returned does not even have the form of an answer.
    fault: Difference | str


@dataclass(frozen=True)
class StartFork(Job[int]):
    """Fork a worker that has all which this one has loaded. Gives its process id."""

    requests: Path  # this and the next are named pipes
    replies: Path
    log: Path
    directory: str


@dataclass(frozen=True)
class Reap(Job[int]):
    """Gives the exit code of a fork that has ended."""

    pid: int


@dataclass(frozen=True)
class Describe(Job[Declared]):
    """Load a strategy, which checks its spec, and say what it is."""

    spec: str


@dataclass(frozen=True)
class LoadReference(Job[None]):
    """Compile the reference for such a step, before anyone's time is counted."""

    workload: Workload
    step: Step


@dataclass(frozen=True)
class Solved:
    counts: list[int]  # how much was found in each frame
    true_share: float | None  # of the pairs of boxes, whose circles touch too, if that was asked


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
class TakeSample(OnScene[Replay | Wrong | CompiledLate]):
    timeout: float
    counts: bool = True  # Whether to count the strategy's work too, which takes another replay.
    round_number: int = 0
    takes_turns: bool = False
    # If so, it warms up on the whole scene, and what it still compiles after that is timed.
    compiles_late: bool = False


class StoreAnswers(OnScene[Wrong | None]):
    """Store a strategy's answers beside the reference's. Gives the first difference."""


@dataclass(frozen=True)
class Observe(OnScene[list[View]]):
    """For `cbench show`: note what the strategy built and tested in some frames."""

    shown: range
    focus: int | None  # an id
    every_object: bool  # Note each one's search, and not only that of the focus.
