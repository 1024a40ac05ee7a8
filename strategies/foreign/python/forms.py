"""Recognising the form in which a user's Python strategy is written, and finding one in a file."""

import inspect
import types
from typing import Any

from ....core import InputError
from ....core.errors import quote, suggest
from ....core.questions import CALLS
from ...spec import Spec
from .definition import PythonStrategy
from .frames import FrameStrategy
from .functions import FunctionStrategy
from .handles import HandleStrategy, has_handles
from .signatures import accepts

_HOW_TO_WRITE_ONE = (
    "Write `def find_pairs(boxes)`, a class with update(frame) and pairs(), or a class with "
    "insert(id, box), remove(id, box) and query(box). `cbench new strategy` writes an example."
)


def form_of(target: Any, name: str) -> type[PythonStrategy]:
    if _takes_frames(target):
        return FrameStrategy
    if has_handles(target):
        return HandleStrategy
    if _takes_frames_for_questions(target):
        return FrameStrategy
    if callable(target) and not isinstance(target, type):
        return FunctionStrategy
    raise InputError(f"{name}: it is no strategy. {_HOW_TO_WRITE_ONE}")


def _takes_frames(value: Any, answer_method: str = "pairs") -> bool:
    methods = [getattr(value, name, None) for name in ("update", answer_method)]
    if not isinstance(value, type) or not all(map(callable, methods)) or inspect.isabstract(value):
        return False
    # An index with handles may have an update(id, box) of its own.
    return not has_handles(value) or accepts(methods[0], "self", "frame")


def _takes_frames_for_questions(value: Any) -> bool:
    """Whether a class takes frames and answers a call other than pairs(), as a k-d tree may."""
    answers = any(_takes_frames(value, call) for call in ("query", "circle_pairs", *CALLS))
    return answers and accepts(value.update, "self", "frame")


def pick_strategy(module: types.ModuleType, spec: Spec) -> Any:
    members = {name: value for name, value in vars(module).items() if callable(value)}
    if spec.member:
        if spec.member not in members:
            raise InputError(
                f"{spec.name} has no {quote(spec.member)}. {suggest(spec.member, members)}"
            )
        return members[spec.member]
    defined_here = {
        name: value
        for name, value in members.items()
        if getattr(value, "__module__", None) == module.__name__ and name[0] != "_"
    }
    found = {name: value for name, value in defined_here.items() if _takes_frames(value)}
    if "find_pairs" in members:
        found["find_pairs"] = members["find_pairs"]
    if not found:
        # If the file has another strategy, an index with handles is only a part of that one.
        found = {name: value for name, value in defined_here.items() if has_handles(value)}
    if not found:
        found = {
            name: value
            for name, value in defined_here.items()
            if _takes_frames_for_questions(value)
        }
    if not found and "circle_pairs" in members:
        found = {"circle_pairs": members["circle_pairs"]}
    if len(set(map(id, found.values()))) > 1:
        choices = " or ".join(f"{spec.name}::{name}" for name in found)
        raise InputError(f"{spec.name} holds several strategies. Pick one: {choices}.")
    if not found:
        raise InputError(f"{spec.name} holds no strategy. {_HOW_TO_WRITE_ONE}")
    return next(iter(found.values()))
