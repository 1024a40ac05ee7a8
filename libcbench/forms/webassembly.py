"""The library as WebAssembly."""

import base64
import re

from . import zig
from .amalgamation import ROOT

_FLAGS = ["-target", "wasm32-wasi", "-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-Os"]
_FLAGS += ["-DCB_NO_SWEPT"]  # The JavaScript class has no swept pairs.
_LINK_FLAGS = ["-mexec-model=reactor", "-Wl,-z,stack-size=262144"]
_PREAMBLE = """\
// libcbench as WebAssembly, in base 64, so that no bundler or server needs to be configured for it.
// It holds a few functions of Zig's C library, which is under the MIT licence too.
"""


def module(only_2d: bool) -> bytes:
    """An ES module whose default export is the compiled code, as text."""
    binding = (ROOT / "bindings/js/cbench.mjs").read_text("utf-8")
    names = sorted(set(re.findall(r"\bc\.(cb_\w+|malloc|free)", binding)))
    flags = [*_FLAGS, "-DCB_ONLY_2D"] if only_2d else _FLAGS
    exports = [f"-Wl,--export={name}" for name in names]
    allocator = ROOT / "src/webassembly/allocator.cpp"
    code = base64.b64encode(zig.compiled("cbench.wasm", flags, [*_LINK_FLAGS, *exports], allocator))
    return f'{_PREAMBLE}export default "{code.decode()}";\n'.encode()
