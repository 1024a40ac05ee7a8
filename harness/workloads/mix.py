"""Several workloads asked of one index in each frame, so that the update is paid once."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ...core.questions import CALLS
from ...core.strategy import Capabilities
from ...scenarios.scene import Scene
from .step import Arrays, Step
from .workload import Answer, Description, Difference, Player, Wanted, Workload


class Mix(Workload):
    name, found = "mix", "answers"

    def __init__(self, parts: list[Workload]) -> None:
        super().__init__()
        self._parts = parts

    @property
    def parts(self) -> list[Workload]:
        return self._parts

    @property
    def spec(self) -> str:
        return "+".join(part.spec for part in self.parts)

    def _split(self, answer: Answer) -> list[Answer]:
        arrays = iter(answer)
        return [tuple(islice(arrays, part.answer_arrays)) for part in self.parts]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if any(part.sweeps for part in self.parts):
            # The index then holds paths, so the strategy's own calls would not see the boxes.
            capabilities = replace(capabilities, **dict.fromkeys(CALLS, False))
        obstacles = (part.obstacle(capabilities, dims, dtype) for part in self.parts)
        return next(filter(None, obstacles), None)

    def questions(self) -> int:
        return sum(part.questions() for part in self.parts)

    def questioner(self, scene: Scene) -> Callable[[Frame], Arrays]:
        each = [part.questioner(scene) for part in self.parts]
        return lambda frame: {name: array for ask in each for name, array in ask(frame).items()}

    def ask(self, player: Player, step: Step) -> Answer:
        return tuple([array for part in self._parts for array in part.ask(player, step)])

    def derivations(self, derived: Collection[str]) -> dict[str, str]:
        derived = CALLS if any(part.sweeps for part in self.parts) else derived
        return {k: v for part in self.parts for k, v in part.derivations(derived).items()}

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        return tuple(array for part in self.parts for array in part.reference(step, previous))

    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        split = self._split(answer), self._split(wanted.answer), self._split(wanted.scratch or ())
        for number, (part, own, right, scratch) in enumerate(zip(self.parts, *split, strict=True)):
            if difference := part.compare(own, wanted._replace(answer=right, scratch=scratch)):
                return replace(difference, part=number)
        return None

    def describe(self, difference: Difference, step: Step, names: Array | None) -> Description:
        return self.parts[difference.part].describe(difference, step, names)

    def outlines(self, inputs: Arrays) -> list[Array]:
        return [line for part in self.parts for line in part.outlines(inputs)]

    def rows_found(self, answer: Answer, frame: Frame) -> Array:
        each = zip(self.parts, self._split(answer), strict=True)
        return np.unique(np.concatenate([part.rows_found(own, frame) for part, own in each]))

    def count(self, answer: Answer) -> int:
        return sum(
            part.count(own) for part, own in zip(self.parts, self._split(answer), strict=True)
        )

    def brute_force_tests(self, step: Step) -> float:
        return sum(part.brute_force_tests(step) for part in self.parts)
