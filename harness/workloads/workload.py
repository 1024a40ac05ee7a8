"""What timing needs of a workload: its questions, the call, the reference and the comparison."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self

from ...core import Parameter
from ...core.frame import Array, Frame
from ...core.strategy import Capabilities, Strategy
from ...scenarios.scene import Scene
from ...strategies.spec import with_settings
from ..verify.compare import Difference
from .player import Player
from .step import Arrays, Step, copied, replaced
from .wording import Wording

Answer = tuple[Array, ...]


class Wanted(NamedTuple):
    """What an answer is compared with."""

    answer: Answer  # the reference's
    step: Callable[[], Step]  # reads it afresh, since the strategy may have changed its own
    touching: bool = True  # False: boxes that only touch may be reported or not
    scratch: Answer | None = None  # flat arrays as long as the reference's, to be overwritten
    rounding: bool = False  # True: so may whatever is grazed, even in small whole numbers

    @classmethod
    def of(
        cls,
        capabilities: Capabilities,
        answer: Answer,
        step: Callable[[], Step],
        scratch: Answer | None = None,
    ) -> Self:
        return cls(answer, step, capabilities.touching, scratch, capabilities.rounding)


class Workload(ABC):
    """A subclass needs a `name`, `ask`, `reference` and `compare`. The rest have defaults."""

    name: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    input_names: ClassVar[tuple[str, ...]] = ()  # These arrays of a step hold its questions.
    answer_arrays: ClassVar[int] = 1  # in a strategy's answer, and in the reference's
    reference_extras: ClassVar[int] = 0  # So many arrays follow those in the reference's alone.
    sweeps: ClassVar[bool] = False  # the index must hold each object's path, and not its box
    wording: ClassVar[Wording] = Wording()

    def __init__(self, **settings: Any) -> None:
        self.settings = {each.name: each.default for each in self.parameters} | settings

    @property
    def spec(self) -> str:
        given = {k: v for k, v in self.settings.items() if v is not None and v is not False}
        if given.get("recorded"):
            del given[self.parameters[0].name]
        return with_settings(self.name, given)

    @property
    def parts(self) -> list["Workload"]:
        return [self]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        """Why a strategy cannot run it on such a scene, or None if it can."""
        if not capabilities.pairs:
            return "it has neither pairs() nor query()"
        return capabilities.obstacle(dims, dtype)

    def questioner(self, scene: Scene) -> Callable[[Frame], Arrays]:
        """What gives the inputs of one frame after another, by the scene's seed alone.

        An array that is named `boxes` takes the place of the frame's own.
        """
        return lambda frame: {}

    def inputs(self, scene: Scene) -> Iterator[Step]:
        """Each frame with its questions. Not timed."""
        ask = self.questioner(scene)
        return (replaced(Step(frame, {}), **ask(frame)) for frame in scene.frames())

    def player(self, strategy: Strategy, may_wrap: bool = True) -> Player:
        """If no frame wraps, say so: then not even the test for that is timed."""
        return Player(strategy, any(part.sweeps for part in self.parts), may_wrap)

    @abstractmethod
    def ask(self, player: Player, step: Step) -> Answer:
        """The timed call, which follows `player.update()`."""

    @abstractmethod
    def reference(self, step: Step, previous: Frame | None) -> Answer:
        """The right answer, by code that no strategy shares. It loads Numba."""

    def references(self, steps: Iterable[Step]) -> Iterator[Answer]:
        previous = None
        for step in steps:
            yield self.reference(step, previous)
            previous = copied(Step(step.frame, {})).frame

    @abstractmethod
    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        """None if it is right. Given scratch arrays, a right answer must allocate little."""

    def count(self, answer: Answer) -> int:
        """How much a strategy's answer, or the reference's, has found."""
        return len(answer[0])


def by_part(workload: Workload, answer: Answer) -> list[tuple[Workload, Answer]]:
    """Each part of a workload, with its own arrays of the answer."""
    lengths = [part.answer_arrays for part in workload.parts]
    if len(answer) > sum(lengths):  # It is the reference's.
        lengths = [part.answer_arrays + part.reference_extras for part in workload.parts]
    arrays = iter(answer)
    return [
        (part, tuple(islice(arrays, length)))
        for part, length in zip(workload.parts, lengths, strict=True)
    ]


def question_count(workload: Workload, step: Step) -> int:
    """Only for a workload that has `input_names`."""
    return len(step.inputs.get(workload.input_names[0], ()))
