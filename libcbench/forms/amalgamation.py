"""The library's source as one header and one file of C++."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = ROOT / "include/cbench.h"
CLASS = ROOT / "bindings/cpp/broadphase.hpp"
_ALGORITHMS = ROOT / "src/index/index.hpp"
_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)
_PREAMBLE = """\
// libcbench, under the MIT licence. cbench.h says how to call it, and `cbench new library` writes
// this file from the library's source. It needs no flags, but is only fast if it is optimised.
//
// The algorithms are the second half of this file. The first half includes them once for each
// instruction set, so the file must keep its name.
#ifndef CB_TARGET

// Fusing a product with a sum would make distances differ in their last bit between processors.
#if defined(__clang__)
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Wc++17-extensions"
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
// With sanitizers, GCC takes four times as long if it optimises fully.
#if defined(__OPTIMIZE__) && (defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__))
#pragma GCC optimize("Og")
#endif
#if __GNUC__ == 12 // GCC 12 warns about its own AVX-512 header.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#endif

// Few players have AVX-512, and it takes a third of the time to compile.
#ifndef CB_WITH_AVX512
#define CB_NO_AVX512
#endif

#define CB_NO_CLASS
#include "cbench.h"
"""


def header(only_2d: bool = False) -> str:
    text = "\n".join(path.read_text("utf-8") for path in (HEADER, CLASS))
    if only_2d:
        line = "#define CB_ONLY_2D /* Delete this line for 3D too. */"
        text = text.replace("#define CBENCH_H\n", f"#define CBENCH_H\n{line}\n", 1)
    return text


def source() -> str:
    written: set[Path] = set()
    files = [*sorted(ROOT.glob("src/targets/*.cpp")), *sorted(ROOT.glob("src/*.cpp"))]
    compiled_once = "".join(_with_includes(path, written) for path in files)
    return f"{_PREAMBLE}{compiled_once}\n#else\n{_with_includes(_ALGORITHMS, written)}\n#endif\n"


def _with_includes(path: Path, written: set[Path]) -> str:
    """A file's text, with each of the library's headers in the place where it is first included."""

    def replacement(line: re.Match[str]) -> str:
        included = (path.parent / line[1]).resolve()
        if included == _ALGORITHMS:
            return '#include "cbench.cpp"\n'
        if included.name == HEADER.name or included in written:
            return ""
        written.add(included)
        return _with_includes(included, written)

    text = path.read_text("utf-8").replace("#pragma once\n", "")
    includes = list(_INCLUDE.finditer(text))
    title = f"\n// ---- {path.relative_to(ROOT).as_posix()}\n"
    if path.suffix == ".cpp" or not includes:
        return title + _INCLUDE.sub(replacement, text)
    # A header's includes go above it, so that its opening comment stays with its code.
    return "".join(map(replacement, includes)) + title + _INCLUDE.sub("", text)
