"""How kernels are compiled.

Kernels allocate nothing: Python hands them arrays, and grows one when a kernel reports that it is
full. That lets Numba's reference counting be switched off, which otherwise costs more than a box
test each time an array is passed to a helper.
"""

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import config
from numba.extending import register_jitable

from .dispatch import Kernel

F = TypeVar("F", bound=Callable[..., Any])
# This is a NumPy array. With NumPy's own type, each element that is read would be typed as an
# array.
Array = Any
# These are casts for kernels. An unsigned index skips Numba's check for a negative one.
signed: Any = np.int64
unsigned: Any = np.uint64
unsigned32: Any = np.uint32  # for an int32, whose sign need not be extended first

BOUNDS_CHECKED = bool(getattr(config, "BOUNDSCHECK", False))
# No kernel is called from C, so skip compiling a C wrapper for each function.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINE_OPTIONS: Any = _OPTIONS | {"forceinline": True}


@cache
def _imported_by(path: Path) -> list[Path]:
    """The files that `path` imports by relative names, which is how cbench imports its own."""
    found = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for stem in (module, *(module / alias.name for alias in node.names)):
                found += [stem.with_name(f"{stem.name}.py"), stem / "__init__.py"]
    return [other for other in found if other.is_file()]


@cache
def _dependency_hash(path: Path) -> str:
    """A hash of a file's imports and the compiler's settings. Numba watches only the file."""
    sources = [path] if path.is_file() else []
    for source in sources:  # The list grows as it is read.
        sources += [other for other in dict.fromkeys(_imported_by(source)) if other not in sources]
    digest = hashlib.sha256(f"{BOUNDS_CHECKED} {getattr(config, 'OPT', 3)!r}".encode())
    for source in sources[1:]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:8]


def kernel(function: F) -> F:
    """Compile on first use, once for each precision and dimension, and cache on disk."""
    # Numba names the cache file after this.
    function.__qualname__ += f"_{_dependency_hash(Path(function.__code__.co_filename))}"
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder is writable, so compile in every process.
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    return cast(F, Kernel(dispatcher))


def inline(function: F) -> F:
    """A helper that is compiled into the kernels that call it."""
    return cast(F, register_jitable(**INLINE_OPTIONS)(function))


@inline
def only_if(condition: object, value: Any) -> Any:
    """The value if the condition holds, and otherwise 0.

    This is for the inner loop of a kernel, where multiplying leaves no branch for the processor
    to guess wrongly. Anywhere else, write an `if`.
    """
    return value * bool(condition)
