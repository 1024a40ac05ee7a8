from typing import Any

class Kernel:
    """A function of Numba's, which is called without Numba's slow choice of machine code."""

    dispatcher: Any
    def __init__(self, dispatcher: Any) -> None: ...
    def __call__(self, *arguments: Any) -> Any: ...
