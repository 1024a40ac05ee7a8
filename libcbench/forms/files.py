"""The files of each form, by their paths in the folder that it is written to."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from ...core import InputError
from . import amalgamation, webassembly
from .amalgamation import ROOT

# Contents are lazy, so nothing is compiled until it is known that the files may be written.
Files = dict[str, Callable[[], bytes]]
SHARED_LIBRARY = {"win32": "cbench.dll", "darwin": "libcbench.dylib"}.get(
    sys.platform, "libcbench.so"
)


def files_of(language: str) -> Files:
    binding = ROOT / "bindings" / language
    files: Files = {"LICENSE-cbench.txt": (ROOT / "LICENSE").read_bytes}
    for path in sorted(binding.rglob("*")):
        if path.is_file() and path != amalgamation.CLASS:
            files[path.relative_to(binding).as_posix()] = path.read_bytes
    if language == "js":
        return files | {"cbench.wasm.mjs": lambda: webassembly.module().encode()}
    if language == "cpp":
        return files | _source_files("")
    # The source is there so that the library can be built for the players' other platforms.
    return files | {SHARED_LIBRARY: _shared_library} | _source_files("native/")


def _source_files(folder: str) -> Files:
    return {
        f"{folder}cbench.h": lambda: amalgamation.header().encode(),
        f"{folder}cbench.cpp": lambda: amalgamation.source().encode(),
        f"{folder}CMakeLists.txt": (ROOT / "bindings/cpp/CMakeLists.txt").read_bytes,
    }


def _shared_library() -> bytes:
    """Read the shared library, which the install links from the same objects as the module."""
    found = find_spec("..shared", __package__)
    if found is None or found.origin is None:
        raise InputError("this install of cbench has no shared library. Install cbench again.")
    return Path(found.origin).read_bytes()
