"""The commands that compile and run a starter, with the tools that this machine has."""

import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

Command = list[str]


def _local_program(path: Path) -> str:
    """Spell a program's path so that a shell runs that file, and does not search PATH."""
    name = f"{path}.exe" if sys.platform == "win32" else str(path)
    if path.is_absolute():
        return name
    return f".\\{name}" if sys.platform == "win32" else f"./{name}"


def _cpp_compiler() -> Command:
    for compiler in ("g++", "clang++"):
        if shutil.which(compiler):
            return [compiler, "-std=c++17", "-O3"]
    if shutil.which("cl"):
        return ["cl", "/std:c++17", "/EHsc", "/O2"]
    return [sys.executable, "-m", "ziglang", "c++", "-std=c++17", "-O3"]


def setup_commands(language: str) -> list[Command]:
    """Return the command that installs Zig, if C++ is needed and there is no compiler."""
    if language == "cpp" and "ziglang" in _cpp_compiler() and not find_spec("ziglang"):
        return [[sys.executable, "-m", "pip", "install", "ziglang"]]
    return []


def compile_object(source: str) -> tuple[Command, str]:
    """Return the command that compiles a source to an object file, and that file's name."""
    compiler = _cpp_compiler()
    if compiler[0] == "cl":
        return [*compiler, "/c", source], f"{Path(source).stem}.obj"
    output = f"{Path(source).stem}.o"
    return [*compiler, "-c", source, "-o", output], output


def build_and_run(
    language: str, program: Path, *sources: Path | str
) -> tuple[list[Command], Command]:
    """Return the commands that build a program from its sources, and the one that runs it."""
    names = list(map(str, sources))
    match language:
        case "cpp":
            units = [name for name in names if not name.endswith(".hpp")]
            compiler, path = _cpp_compiler(), _local_program(program)
            output = [f"/Fe:{path}"] if compiler[0] == "cl" else ["-o", path]
            return [[*compiler, *output, *units]], [path]
        case "csharp":
            compiler = "csc" if sys.platform == "win32" else "mcs"
            run = (
                [_local_program(program)] if sys.platform == "win32" else ["mono", f"{program}.exe"]
            )
            return [[compiler, "-optimize", f"-out:{program}.exe", *names]], run
        case "java":
            return [["javac", *names]], ["java", "-cp", str(program.parent), "Mine"]
        case "js":
            return [], ["node", names[0]]
    return [], ["luajit", names[0]]


def spec_of(command: Command) -> str:
    """Return an `exec:` spec. Its single quotes work on every system, even in PowerShell 5."""
    return f"exec:{' '.join(map(_quoted, command))}"


def _quoted(word: str) -> str:
    is_windows_path = sys.platform == "win32" and re.fullmatch(r"[\w.\\:-]+", word)
    return word if is_windows_path else shlex.quote(word)
