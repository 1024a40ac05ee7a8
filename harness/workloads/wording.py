"""The words that tables, messages and advice use for a workload. All have defaults."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...core.frame import Array
from ..verify.compare import Difference
from .step import Step


class Description(NamedTuple):
    """A difference in words. Each text is a predicate, such as "missed the pair (1, 2)"."""

    brief: str  # This is shown in a row of a run's results.
    full: str  # This is shown by `cbench check`.


def name_of_row(step: Step, row: int, names: Array | None) -> str:
    object_id = step.frame.ids[row]
    return str(object_id if names is None else names[object_id])


def _describe_plainly(difference: Difference, step: Step, names: Array | None) -> Description:
    words = f"gave a wrong answer ({difference.kind})"
    if difference.question is not None:
        words += f" to question {difference.question}"
    if difference.rows and difference.kind != "invalid":
        boxes = (f"box {name_of_row(step, row, names)}" for row in difference.rows)
        words += f" about {' and '.join(boxes)}"
    return Description(words, words)


@dataclass(frozen=True)
class Wording:
    found: str = "answers"  # The plural noun for what an answer holds.
    subject: str = "It"  # The subject of a sentence that reports a fault.
    in_a_game: str | None = None  # The line of code that asks the same of a `cbench.game.Space`.
    # The last argument of this function holds the text of each id, if the scene's ids are text.
    describe: Callable[[Difference, Step, Array | None], Description] = _describe_plainly
