from typing import Any

class Kernel:
    """A Numba function that is called without Numba's slow dispatch on argument types."""

    dispatcher: Any
    def __init__(self, dispatcher: Any) -> None: ...
    def __call__(self, *arguments: Any) -> Any: ...
