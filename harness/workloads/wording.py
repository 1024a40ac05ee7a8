"""The words that tables, messages and advice use for a workload. All have defaults."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...core.frame import Array
from ..verify.compare import Difference
from .step import Step


class Description(NamedTuple):
    """A difference in words that follow "it"."""

    brief: str  # for a row of a run
    full: str  # for `cbench check`


def name_of_row(step: Step, row: int, names: Array | None) -> str:
    own = step.frame.ids[row]
    return str(own if names is None else names[own])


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
    found: str = "answers"  # what an answer holds, in the plural
    subject: str = "It"  # what is blamed for a fault
    in_a_game: str | None = None  # the line that asks it of a `cbench.game.Space`
    # Its last argument holds the text of each id, where ids are text.
    describe: Callable[[Difference, Step, Array | None], Description] = _describe_plainly
