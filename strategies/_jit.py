"""How kernels are compiled.

Kernels allocate nothing: Python hands them arrays, and grows one when a kernel reports that it is
full. That lets Numba's reference counting be switched off, which otherwise costs more than a box
test each time an array is passed to a helper.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import config
from numba.extending import register_jitable

from ..core.limits import MAX_PAIRS

F = TypeVar("F", bound=Callable[..., Any])
Array = Any  # a NumPy array. NumPy's own type would make an array of each element that is read
# Casts for kernels. An unsigned index spares Numba's test for a negative one.
signed: Any = np.int64
unsigned: Any = np.uint64

BOUNDS_CHECKED = bool(getattr(config, "BOUNDSCHECK", False))
INLINE_OPTIONS: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}


@cache
def _sources(path: Path) -> frozenset[Path]:
    """A file, and the files beside it that it imports, directly or not."""
    names = re.findall(r"^from \.(\w+) import", path.read_text("utf-8"), re.MULTILINE)
    beside = [other for name in names if (other := path.with_name(f"{name}.py")).exists()]
    return frozenset([path]).union(
        *(_sources(other) for other in beside if other.stem != "registry")
    )


@cache
def _stamp(path: Path) -> str:
    """Numba's cache watches a kernel's own file. This covers all else that shapes its code."""
    digest = hashlib.sha256(f"{BOUNDS_CHECKED} {MAX_PAIRS}".encode())
    for source in sorted(_sources(path) - {path}) if path.is_file() else ():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:8]


def kernel(function: F) -> F:
    """Compile on first use, once for each precision and dimension, and cache on disk."""
    function.__qualname__ += f"_{_stamp(Path(function.__code__.co_filename))}"  # names the cache
    options = {"_nrt": False, "nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable, so compile in every process
        return cast(F, numba.njit(**options)(function))


def inline(function: F) -> F:
    """A helper that is compiled into the kernels that call it."""
    return cast(F, register_jitable(**INLINE_OPTIONS)(function))
