"""Several workloads asked of one index in each frame, so that the update is paid once."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core import Frame
from ...core.questions import CALLS
from ...core.strategy import Capabilities
from ...scenarios.scene import Scene
from ..verify.compare import Difference
from .player import Player
from .step import Arrays, Step
from .workload import Answer, Expected, Workload, by_part


class MixedWorkload(Workload):
    name = "mix"

    def __init__(self, parts: Sequence[Workload]) -> None:
        super().__init__()
        self._parts = list(parts)

    @property
    def parts(self) -> list[Workload]:
        return self._parts

    @property
    def spec(self) -> str:
        return "+".join(part.spec for part in self.parts)

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if any(part.sweeps for part in self.parts):
            # The index then holds paths, so the strategy's own calls would not see the boxes.
            capabilities = replace(capabilities, **dict.fromkeys(CALLS, False))
        obstacles = (part.obstacle(capabilities, dims, dtype) for part in self.parts)
        return next(filter(None, obstacles), None)

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        questioners = [part.input_generator(scene) for part in self.parts]
        return lambda frame: {
            name: array for ask in questioners for name, array in ask(frame).items()
        }

    def ask(self, player: Player, step: Step) -> Answer:
        return tuple([array for part in self._parts for array in part.ask(player, step)])

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        return tuple(array for part in self.parts for array in part.reference(step, previous))

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        references = by_part(self, expected.answer)
        scratches = by_part(self, expected.scratch or ())
        for number, (part, part_answer) in enumerate(by_part(self, answer)):
            part_expected = expected._replace(
                answer=references[number][1], scratch=scratches[number][1]
            )
            if difference := part.compare(part_answer, part_expected):
                return replace(difference, part=number)
        return None

    def count(self, answer: Answer) -> int:
        return sum(part.count(part_answer) for part, part_answer in by_part(self, answer))
