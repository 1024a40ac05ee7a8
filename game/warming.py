"""Compiling ahead, for a loading screen."""

from collections.abc import Callable

from ..core import InputError
from ..strategies.registry import check_name, is_builtin
from ..strategies.standby.exercise import CALLS, Need
from ..strategies.standby.loading import load_of

_REPORT_SECONDS = 1 / 30


def warm(
    progress: Callable[[float], object] | None = None,
    strategy: str = "auto",
    dims: int = 2,
    dtype: str = "float64",
) -> None:
    """Return once all kernels are ready: seconds if they are cached, and else about a minute.

    `progress` is called thirty times a second with the share that is done, so it can draw a frame.
    `Space` and `groupcollide` use float64.
    """
    check_name(strategy)
    if not is_builtin(strategy) or dims not in (2, 3) or dtype not in ("float32", "float64"):
        raise InputError(
            "only built-in strategies are compiled, for dims 2 or 3 and float32 or float64."
        )
    for done, need in enumerate(Need(strategy, dims, dtype, each) for each in CALLS):
        load = load_of(need)
        while load.is_alive():
            if progress:
                progress((done + load.share) / len(CALLS))
            load.join(_REPORT_SECONDS)
        if load.error:
            raise load.error
    if progress:
        progress(1.0)
