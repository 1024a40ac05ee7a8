"""The environment of a timed process."""

import os

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "RAYON")
_RECORDED = ("NUMBA_", "LD_PRELOAD", "GLIBC_TUNABLES", "PYTHONMALLOC", "PYTHONDEVMODE")


def timing_environment() -> dict[str, str]:
    """Without the allocator's settings: one that Dask makes can triple the time of a frame."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    return kept | {f"{name}_NUM_THREADS": "1" for name in _ONE_THREAD}


def bearing_on_time() -> dict[str, str]:
    return {
        name: value
        for name, value in sorted(timing_environment().items())
        if (name.startswith(_RECORDED) or name.endswith("_NUM_THREADS"))
        and name != "NUMBA_CACHE_DIR"
    }
