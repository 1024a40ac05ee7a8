"""Which samples are still to be taken, in what order, and which are not worth taking."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

from ...results.store.records import Run, Sample

_LARGE_SCENE_PERIOD = 3  # A large scene plays one round in this many.


@dataclass(frozen=True)
class Heat:
    """One round on one scene. Its strategies take turns on one host, so ratios are fair."""

    scene: int
    round: int
    strategies: tuple[str, ...]


class Schedule:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._taken: set[tuple[str, int, int]] = set()
        self._failed: set[tuple[str, str, int]] = set()
        self._succeeded: set[tuple[str, str, int]] = set()
        self._exhausted_at: dict[tuple[str, str], int] = {}
        for sample in run.samples:
            self.note(sample)

    def _row(self, strategy: str, scene: int) -> tuple[str, str, int]:
        return strategy, self._run.scenes[scene].point, self._run.scenes[scene].n

    def note(self, sample: Sample) -> None:
        strategy, scenario, n = row = self._row(sample.strategy, sample.scene)
        self._taken.add((strategy, sample.scene, sample.round))
        (self._succeeded if sample.status == "ok" else self._failed).add(row)
        if sample.exhausted:
            self._exhausted_at[strategy, scenario] = min(self._exhausted_at.get(row[:2], n), n)

    def is_needed(self, strategy: str, scene: int, round_number: int) -> bool:
        """Whether a sample is still to be taken. A row that has failed once is not tried again."""
        taken = (strategy, scene, round_number) in self._taken
        return not taken and self._row(strategy, scene) not in self._failed

    def skip_reason(self, strategy: str, scene: int) -> str | None:
        row = self._row(strategy, scene)
        limit = self._exhausted_at.get(row[:2])
        if limit is None or row[2] <= limit or row in self._succeeded:
            return None
        return f"it was already past its time or memory budget at n = {limit:,}"

    def heats(self, round_number: int, max_group: int | None = None) -> Iterator[Heat]:
        """The heats of a round, with the strategies shuffled into groups of up to `max_group`.

        A group plays every scene before the next begins, so that its processes can be used again.
        """
        rng = random.Random(f"{self._run.started} {round_number}")
        order = rng.sample(self._run.settings.strategies, len(self._run.settings.strategies))
        groups = math.ceil(len(order) / (max_group or len(order)))
        for group in (order[first::groups] for first in range(groups)):
            for scene, record in enumerate(self._run.scenes):
                is_large = record.n >= (self._run.settings.large_from or math.inf)
                if not is_large or round_number % _LARGE_SCENE_PERIOD == 0:
                    yield Heat(scene, round_number, tuple(rng.sample(group, len(group))))
