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


class Expected(NamedTuple):
    """The expected answer, and the rules for comparing a strategy's answer with it."""

    answer: Answer  # This is the reference's answer.
    step: Callable[[], Step]  # This rereads the step, since the strategy may have changed its copy.
    touching: bool = True  # If this is false, boxes that only touch may be reported or not.
    scratch: Answer | None = None  # These are flat work arrays, as long as the reference's.
    # If this is true, whatever is grazed may be reported or not, even in small whole numbers.
    rounding: bool = False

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
    answer_arrays: ClassVar[int] = 1  # The number of arrays in a strategy's answer.
    # The reference's answer has this many more arrays at its end.
    reference_extras: ClassVar[int] = 0
    # Whether the index must hold each object's path, and not its box.
    sweeps: ClassVar[bool] = False
    wording: ClassVar[Wording] = Wording()

    def __init__(self, **settings: Any) -> None:
        self.settings = {each.name: each.default for each in self.parameters} | settings

    @property
    def spec(self) -> str:
        settings = {k: v for k, v in self.settings.items() if v is not None and v is not False}
        if settings.get("recorded"):
            del settings[self.parameters[0].name]
        return with_settings(self.name, settings)

    @property
    def parts(self) -> list["Workload"]:
        return [self]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        """Returns why a strategy cannot run this workload on such a scene, or None if it can."""
        if not capabilities.pairs:
            return "it has neither pairs() nor query()"
        return capabilities.obstacle(dims, dtype)

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        """Returns a function that makes the inputs of each frame in turn, from the scene's seed.

        It uses no other randomness. An array that is named `boxes` replaces the frame's boxes.
        """
        return lambda frame: {}

    def inputs(self, scene: Scene) -> Iterator[Step]:
        """Yields each frame with its questions. This is not timed."""
        ask = self.input_generator(scene)
        return (replaced(Step(frame, {}), **ask(frame)) for frame in scene.frames())

    def player(self, strategy: Strategy, may_wrap: bool = True) -> Player:
        """Pass `may_wrap=False` if no frame wraps, so that the test for wrapping is not timed."""
        return Player(strategy, any(part.sweeps for part in self.parts), may_wrap)

    @abstractmethod
    def ask(self, player: Player, step: Step) -> Answer:
        """Makes the timed call, which follows `player.update()`."""

    @abstractmethod
    def reference(self, step: Step, previous: Frame | None) -> Answer:
        """Returns the right answer, by code that no strategy shares. Calling this loads Numba."""

    def references(self, steps: Iterable[Step]) -> Iterator[Answer]:
        previous = None
        for step in steps:
            yield self.reference(step, previous)
            previous = copied(Step(step.frame, {})).frame

    @abstractmethod
    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        """Returns the first fault in the answer, or None if it is right.

        If there are scratch arrays, checking a right answer must allocate little.
        """

    def count(self, answer: Answer) -> int:
        """Returns the number of results in a strategy's answer, or in the reference's."""
        return len(answer[0])


def by_part(workload: Workload, answer: Answer) -> list[tuple[Workload, Answer]]:
    """Returns each part of a workload, with that part's arrays of the answer."""
    lengths = [part.answer_arrays for part in workload.parts]
    if len(answer) > sum(lengths):  # Only the reference's answer has extra arrays.
        lengths = [part.answer_arrays + part.reference_extras for part in workload.parts]
    arrays = iter(answer)
    return [
        (part, tuple(islice(arrays, length)))
        for part, length in zip(workload.parts, lengths, strict=True)
    ]


def question_count(workload: Workload, step: Step) -> int:
    """Returns the number of questions in the step. The workload must have `input_names`."""
    return len(step.inputs.get(workload.input_names[0], ()))
