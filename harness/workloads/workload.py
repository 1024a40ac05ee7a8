"""The interface of a workload: all that differs between one kind of question and another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ...core import Parameter
from ...core.frame import Array, Frame
from ...core.strategy import Capabilities, Strategy
from ...scenarios.scene import Scene
from ...strategies.spec import with_settings
from .step import Arrays, Step

Answer = tuple[Array, ...]


class Wanted(NamedTuple):
    """What an answer is compared with."""

    answer: Answer  # the reference's
    step: Callable[[], Step]  # reads it afresh, since the strategy may have changed its own
    touching: bool = True  # False: boxes that only touch may be reported or not
    scratch: Answer | None = None  # flat arrays as long as the reference's, to be overwritten


@dataclass(frozen=True)
class Difference:
    """The first fault in an answer."""

    kind: str  # missed, extra, repeated, or invalid: no answer to the question at all
    rows: tuple[int, ...]  # of the boxes at fault
    question: int | None = None  # the row of the input at fault
    count: int = 1  # of faults like it
    only_touching: bool = False  # nothing is wrong but that boxes which only touch are missed


class Description(NamedTuple):
    """A difference in words that follow "it"."""

    brief: str  # for a row of a run
    full: str  # for `cbench check`


class Workload(ABC):
    name: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    input_names: ClassVar[tuple[str, ...]] = ()  # a step that has the first can be asked
    found: ClassVar[str]  # what `count` counts, in the plural
    subject: ClassVar[str] = "It"  # what is blamed for a fault
    capability: ClassVar[str | None] = None  # what a strategy declares false, to be spared it

    def __init__(self, **settings: Any) -> None:
        self.settings = {each.name: each.default for each in self.parameters} | settings

    @property
    def spec(self) -> str:
        return with_settings(self.name, self.settings)

    @property
    def caption(self) -> str:
        """What a table or a plot must say of it, if anything."""
        return self.spec

    def flags(self) -> list[str]:
        """How to ask for it on the command line."""
        return ["--workload", self.spec]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        """Why a strategy cannot run it on such a scene, or None if it can."""
        return capabilities.obstacle(dims, dtype)

    def questions(self) -> int:
        """How many rows its inputs have in a frame."""
        return 0

    @abstractmethod
    def inputs(self, scene: Scene) -> Iterator[Step]:
        """Each frame with its questions, which depend on the scene's seed alone. Not timed."""

    def made_up_inputs(self, boxes: Array, layers: Array | None) -> Arrays:
        """For `cbench check`: a question at each of these boxes."""
        return {}

    @abstractmethod
    def ask(self, strategy: Strategy, inputs: Arrays) -> Answer:
        """The timed call, which follows `update()`."""

    @abstractmethod
    def reference(self, frame: Frame, inputs: Arrays) -> Answer:
        """The right answer, by code that no strategy shares. It loads Numba."""

    @abstractmethod
    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        """None if it is right. Given scratch arrays, a right answer must allocate little."""

    @abstractmethod
    def describe(self, difference: Difference, step: Step, names: Array | None) -> Description:
        """`names` holds the text of each id, where ids are text."""

    def shapes(self, inputs: Arrays) -> Array | None:
        """A box for each question, to draw it by. None if it has no inputs."""
        return inputs[self.input_names[0]] if self.input_names else None

    @abstractmethod
    def rows_found(self, answer: Answer) -> Array:
        """The boxes that a picture marks."""

    def count(self, answer: Answer) -> int:
        """How much a strategy's answer, or the reference's, has found."""
        return len(answer[0])

    def brute_force_tests(self, n: int) -> float:
        return n * self.questions()

    def can_ask(self, step: Step) -> bool:
        return set(self.input_names[:1]) <= set(step.inputs)

    def shrink(self, inputs: Arrays) -> Iterator[Arrays]:
        """Smaller questions, for `cbench check`: each one alone."""
        own = {name: inputs[name] for name in self.input_names if name in inputs}
        count = max(map(len, own.values()), default=0)
        for row in range(count) if count > 1 else ():
            yield {name: array[row : row + 1] for name, array in own.items()}
