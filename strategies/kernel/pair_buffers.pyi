from collections.abc import Callable

from ...core.frame import Array
from .slots import Sink

def clear(tally: Array) -> None:
    """Set a tally's counts to zero, faster than NumPy does."""

class PairBuffers:
    def collect(
        self,
        search: Callable[[Sink], None],
        n: int,
        tally: Array,
        mode: int,
        asking_layers: Array,
        layers: Array,
        masks: Array,
    ) -> Array:
        """Run a search among n boxes, and once more with a larger buffer if its pairs did not fit.

        The caller owns the returned array.
        """
