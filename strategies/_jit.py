"""How kernels are compiled.

Kernels allocate nothing: Python hands them arrays, and grows one when a kernel reports that it is
full. That lets Numba's reference counting be switched off, which otherwise costs more than a box
test each time an array is passed to a helper.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from numba.extending import register_jitable

from ..core.limits import MAX_PAIRS

F = TypeVar("F", bound=Callable[..., Any])
Array = Any  # a NumPy array. NumPy's own type would make an array of each element that is read

BOUNDS_CHECKED = bool(getattr(config, "BOUNDSCHECK", False))
INLINE_OPTIONS: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}


def _stamp() -> str:
    """Numba's cache watches a kernel's own file. This covers all else that shapes its code."""
    digest = hashlib.sha256(f"{BOUNDS_CHECKED} {MAX_PAIRS}".encode())
    for shared in sorted(Path(__file__).parent.glob("_[a-z]*.py")):
        digest.update(shared.read_bytes())
    return digest.hexdigest()[:8]


_STAMP = _stamp()


def kernel(function: F) -> F:
    """Compile on first use, once for each precision and dimension, and cache on disk."""
    function.__qualname__ += f"_{_STAMP}"  # the cache file is named after it
    options = {"_nrt": False, "nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable, so compile in every process
        return cast(F, numba.njit(**options)(function))


def inline(function: F) -> F:
    """A helper that is compiled into the kernels that call it."""
    return cast(F, register_jitable(**INLINE_OPTIONS)(function))
