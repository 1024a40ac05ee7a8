"""The interface of a workload: all that differs between one kind of question and another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...core import Parameter
from ...core.frame import Array, Frame
from ...core.native import ContactLog
from ...core.strategy import Capabilities, Strategy
from ...scenarios.scene import Scene
from ...strategies.native import with_paths
from ...strategies.spec import with_settings
from .step import Arrays, Step, copied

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
    # Whether the only fault is that boxes which merely touch are missed.
    only_touching: bool = False
    # `describe` uses these: the given value and the right one, or else ids.
    values: tuple[float, ...] = ()
    part: int = 0  # of a mix


class Description(NamedTuple):
    """A difference in words that follow "it"."""

    brief: str  # for a row of a run
    full: str  # for `cbench check`


class Player:
    """A strategy, with what a game keeps beside it from one frame to the next."""

    def __init__(self, strategy: Strategy, sweeps: bool) -> None:
        self.index: Any = with_paths(strategy) if sweeps else strategy
        self.update, self.log = self.index.update, ContactLog()


class Workload(ABC):
    name: ClassVar[str]
    # If it has inputs, the first parameter says how many.
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    # It can be asked of any step that has the first of these inputs.
    input_names: ClassVar[tuple[str, ...]] = ()
    found: ClassVar[str]  # what `count` counts, in the plural
    subject: ClassVar[str] = "It"  # what is blamed for a fault
    # A strategy that declares this capability false is not asked.
    capability: ClassVar[str | None] = None
    answer_arrays: ClassVar[int] = 1  # in a strategy's answer, and in the reference's
    # Whether a difference is about two boxes that overlap or do not.
    compares_overlaps: ClassVar[bool] = False
    sweeps: ClassVar[bool] = False  # the index must hold each object's path, and not its box
    recorded_as: ClassVar[str | None] = None  # what a recording calls such questions
    making_up: ClassVar[tuple[str, ...]] = ()  # the settings for questions that are not recorded
    in_a_game: ClassVar[str]  # the line that asks it of a `cbench.game.Space`

    def __init__(self, **settings: Any) -> None:
        self.settings = {each.name: each.default for each in self.parameters} | settings

    @property
    def spec(self) -> str:
        given = {k: v for k, v in self.settings.items() if v is not None and v is not False}
        if given.get("recorded"):
            del given[self.parameters[0].name]
        return with_settings(self.name, given)

    @property
    def caption(self) -> str:
        """What a table or a plot must say of it, if anything."""
        return self.spec

    @property
    def parts(self) -> list["Workload"]:
        return [self]

    def flags(self) -> list[str]:
        """How to ask for it on the command line."""
        return ["--workload", self.spec]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        """Why a strategy cannot run it on such a scene, or None if it can."""
        if not self.input_names and not capabilities.pairs:
            return "it has neither pairs() nor query()"
        if self.sweeps and capabilities.points:
            return "it holds only points, and a path is a box"
        needs_query = self.capability and not getattr(capabilities, self.capability)
        return capabilities.obstacle(dims, dtype, query=bool(needs_query))

    def questions(self) -> int:
        """How many rows its inputs have in a frame, unless they are recorded."""
        return self.settings[self.parameters[0].name] if self.input_names else 0

    def questioner(self, scene: Scene) -> Callable[[Frame], Arrays]:
        """What gives the inputs of one frame after another, by the scene's seed alone."""
        return lambda frame: {}

    def inputs(self, scene: Scene) -> Iterator[Step]:
        """Each frame with its questions. Not timed."""
        ask = self.questioner(scene)
        return (Step(frame, ask(frame)) for frame in scene.frames())

    def player(self, strategy: Strategy) -> Player:
        return Player(strategy, any(part.sweeps for part in self.parts))

    @abstractmethod
    def ask(self, player: Player, step: Step) -> Answer:
        """The timed call, which follows `player.update()`."""

    def derivations(self, derived: Collection[str]) -> dict[str, str]:
        """Its calls that a strategy does not answer itself, and the call that each comes from."""
        return {self.name: "query"} if self.name in derived else {}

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

    @abstractmethod
    def describe(self, difference: Difference, step: Step, names: Array | None) -> Description:
        """`names` holds the text of each id, where ids are text."""

    def shapes(self, inputs: Arrays) -> Array | None:
        """Its questions, if they are boxes."""
        return None

    def outlines(self, inputs: Arrays) -> list[Array]:
        """For pictures: each question as a line through (x, y) points."""
        return []

    @abstractmethod
    def rows_found(self, answer: Answer, frame: Frame) -> Array:
        """The boxes that a picture marks."""

    def count(self, answer: Answer) -> int:
        """How much a strategy's answer, or the reference's, has found."""
        return len(answer[0])

    def brute_force_tests(self, step: Step) -> float:
        n = len(step.frame)
        return n * len(step.inputs[self.input_names[0]]) if self.input_names else n * (n - 1) / 2

    def can_ask(self, step: Step) -> bool:
        return set(self.input_names[:1]) <= set(step.inputs)

    def own_inputs(self, inputs: Arrays) -> Arrays:
        return {name: inputs[name] for name in self.input_names if name in inputs}

    def named_inputs(self, *arrays: Array | None) -> Arrays:
        named = zip(self.input_names, arrays, strict=True)
        return {name: np.ascontiguousarray(array) for name, array in named if array is not None}


def name_of_row(step: Step, row: int, names: Array | None) -> str:
    own = step.frame.ids[row]
    return str(own if names is None else names[own])
