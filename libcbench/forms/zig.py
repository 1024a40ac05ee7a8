"""Compiling the library with Zig, which can build it for any system from any other."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from ...core import InputError
from ...core.shell import command_line
from .amalgamation import HEADER, ROOT

# Fusing a product with a sum would make distances differ in their last bit between processors.
_FLAGS = ["-std=c++17", "-fno-exceptions", "-fno-rtti", "-ffp-contract=off", "-fno-math-errno"]


def compiled(
    name: str, target_flags: list[str], link_flags: list[str], *more_sources: Path
) -> bytes:
    """Build a file of that name. The sources are compiled side by side."""
    if find_spec("ziglang") is None:
        install = command_line([sys.executable, "-m", "pip", "install", "ziglang"])
        raise InputError(f"this needs the Zig compiler. Get it with: {install}")
    sources = [
        *sorted(ROOT.glob("src/targets/*.cpp")),
        *sorted(ROOT.glob("src/*.cpp")),
        *more_sources,
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as threads:

        def object_of(source: Path) -> Path:
            output = Path(folder, f"{source.stem}.o")
            _run(*target_flags, *_FLAGS, "-g0", f"-I{HEADER.parent}", "-c", source, "-o", output)
            return output

        output = Path(folder, name)
        _run(*target_flags, "-s", *threads.map(object_of, sources), *link_flags, "-o", output)
        return output.read_bytes()


def _run(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "ziglang", "cc", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise InputError(
            f"Zig could not compile the library:\n{result.stderr[-1000:]}\nUpgrade ziglang."
        )
