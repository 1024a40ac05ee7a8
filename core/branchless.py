"""A condition without an `if`."""

from typing import Any, TypeVar

T = TypeVar("T")


def only_if(condition: object, value: T) -> T:
    """The value if the condition holds, and otherwise nothing: "", [] or 0.

    It multiplies by the condition, so the value is always worked out. In a kernel that leaves no
    branch for the processor to guess wrongly.
    """
    factor: Any = bool(condition)
    return value * factor
