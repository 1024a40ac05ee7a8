"""Telling from their signatures which of a user's functions and methods are meant for cbench."""

import inspect
from collections.abc import Callable
from typing import Any

from ....core import Capabilities, Strategy
from ....core.questions import CALLS


def accepts(function: Any, *arguments: Any, **settings: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **settings)
    except TypeError:
        return False
    except ValueError:  # Compiled code may not say what it takes.
        pass
    return True


_ARGUMENTS = {
    "raycast": ["starts", "ends"],
    "nearest": ["points", "k"],
    "within": ["points", "radius"],
}


def implemented_calls(
    find: Callable[[str], Any], declared: Capabilities, skip: int, **keywords: Any
) -> dict[str, Any]:
    """Which of raycast(), nearest() and within() the user's code implements for cbench.

    A game's own code often has a method of such a name that takes one ray or one point. So unless
    it is declared, one counts only if its two arguments are named as cbench's are. Those two come
    after the first `skip` arguments.
    """

    def has(call: str) -> bool:
        function, declaration = find(call), getattr(declared, call)
        if getattr(function, "__func__", None) is getattr(Strategy, call):
            return False
        if declaration is False or not accepts(function, *[None] * (skip + 2), **keywords):
            return False
        names = list(inspect.signature(function).parameters)
        return declaration or names[skip : skip + 2] == _ARGUMENTS[call]

    return {call: has(call) for call in CALLS}
