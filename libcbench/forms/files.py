"""The files of each form, by their paths in the folder that it is written to."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from . import amalgamation, native, webassembly
from .amalgamation import ROOT

# Contents are lazy, so nothing is compiled until it is known that the files may be written.
Files = dict[str, Callable[[], bytes]]


def files_of(language: str, only_2d: bool = False, systems: Sequence[str] = ()) -> Files:
    """For C# and Lua, Zig builds the native library for `systems`."""
    binding = ROOT / "bindings" / language
    files: Files = {"LICENSE-cbench.txt": (ROOT / "LICENSE").read_bytes}
    for path in sorted(binding.rglob("*")):
        if path.is_file() and path != amalgamation.CLASS:
            files[path.relative_to(binding).as_posix()] = partial(_binding_file, path, only_2d)
    if language == "js":
        return files | {"cbench.wasm.mjs": partial(webassembly.module, only_2d)}
    if language == "cpp":
        return files | _source_files("", only_2d)
    files[native.FILE_NAMES[native.THIS_SYSTEM]] = native.installed
    for system in systems:
        files[native.FILE_NAMES[system]] = partial(native.built_for, system, only_2d)
    # The source is there so that the library can be built for any further platform.
    return files | _source_files("native/", only_2d)


def _binding_file(path: Path, only_2d: bool) -> bytes:
    """An adapter tells `cbench check` which dimensions its copy has."""
    content = path.read_bytes()
    return content.replace(b'"dims=2,3 ', b'"dims=2 ') if only_2d else content


def _source_files(folder: str, only_2d: bool) -> Files:
    return {
        f"{folder}cbench.h": lambda: amalgamation.header(only_2d).encode(),
        f"{folder}cbench.cpp": lambda: amalgamation.source().encode(),
        f"{folder}CMakeLists.txt": (ROOT / "bindings/cpp/CMakeLists.txt").read_bytes,
    }
