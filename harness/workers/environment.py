"""The environment of a timed process."""

import os

_THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "RAYON")
_RECORDED_PREFIXES = ("NUMBA_", "LD_PRELOAD", "GLIBC_TUNABLES", "PYTHONMALLOC", "PYTHONDEVMODE")


def timing_environment() -> dict[str, str]:
    """Returns the environment with one thread for each library, and no `MALLOC_` settings.

    One such setting, which Dask makes, can triple the time of a frame.
    """
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    return kept | {f"{name}_NUM_THREADS": "1" for name in _THREADED_LIBRARIES}


def timing_variables() -> dict[str, str]:
    """Returns the environment variables that can affect timings."""
    return {
        name: value
        for name, value in sorted(timing_environment().items())
        if (name.startswith(_RECORDED_PREFIXES) or name.endswith("_NUM_THREADS"))
        and name != "NUMBA_CACHE_DIR"
    }
