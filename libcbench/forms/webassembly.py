"""The library as WebAssembly, which Zig compiles."""

import base64
import re
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from ...core import InputError
from ...core.shell import command_line
from .amalgamation import HEADER, ROOT

_FLAGS = ["-target", "wasm32-wasi", "-mexec-model=reactor", "-msimd128", "-mbulk-memory"]
_FLAGS += ["-mnontrapping-fptoint", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-O2", "-s"]
_FLAGS += ["-ffp-contract=off", "-Wl,-z,stack-size=262144"]
_PREAMBLE = """\
// libcbench as WebAssembly, in base 64, so that no bundler or server needs to be configured for it.
// It holds a few functions of Zig's C library, which is under the MIT licence too.
"""


def module() -> str:
    """An ES module whose default export is the compiled code, as text."""
    return f'{_PREAMBLE}export default "{base64.b64encode(_compiled()).decode()}";\n'


def _compiled() -> bytes:
    if find_spec("ziglang") is None:
        install = command_line([sys.executable, "-m", "pip", "install", "ziglang"])
        raise InputError(f"the JavaScript form needs the Zig compiler. Get it with: {install}")
    binding = (ROOT / "bindings/js/cbench.mjs").read_text("utf-8")
    exports = sorted(set(re.findall(r"#c\.(cb_\w+|malloc|free)", binding)))
    sources = [ROOT / "src/targets/wasm.cpp", *sorted(ROOT.glob("src/*.cpp"))]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "cbench.wasm")
        command = [sys.executable, "-m", "ziglang", "cc", *_FLAGS, f"-I{HEADER.parent}", *sources]
        command += [*(f"-Wl,--export={name}" for name in exports), "-o", output]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            raise InputError(
                f"Zig could not compile the library:\n{result.stderr[-1000:]}\nUpgrade ziglang."
            )
        return output.read_bytes()
