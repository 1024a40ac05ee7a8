"""Compiling libcbench and its Python binding, with the machine's compiler or else with Zig's."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from platforms import Platform, target_platform
from setuptools import Distribution, Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

LIBRARY = Path("libcbench")
WITH_LIBRARY = ("cbench.core.native", "cbench.game.native", "cbench.libcbench.shared")
OBJECTS = Path("build", "objects")
# Fusing a product with a sum would make distances differ in their last bit between processors.
GNU_FLAGS = ["-O2", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
GNU_CPP_FLAGS = ["-std=c++17", "-fno-exceptions", "-fno-rtti"]
# These give GCC all the speed of -O3, and it compiles a third sooner. Clang has no need of them.
GNU_CPP_FLAGS += ["-fpeel-loops", "-ftree-vectorize", "-Wno-ignored-optimization-argument"]
MSVC_FLAGS = ["/O2"]
MSVC_CPP_FLAGS = ["/std:c++17", "/GR-"]
PROBE = "#include <math.h>\ninline constexpr double half = 0x1p-1;\n"


def machine_compiler() -> build_ext:
    """Setuptools' own command, whose `compiler` it has found and configured."""

    class Configure(build_ext):
        def build_extensions(self) -> None:
            pass

    command = Configure(Distribution({"ext_modules": [Extension("probe", [])]}))
    command.ensure_finalized()
    command.run()
    return command


@cache
def uses_zig() -> bool:
    wanted = os.environ.get("CBENCH_COMPILER", "").strip().lower()
    if wanted not in ("", "zig"):
        raise PlatformError(f"CBENCH_COMPILER is {wanted!r}. Set it to zig, or unset it.")
    return wanted == "zig" or not machine_has_compiler()


def machine_has_compiler() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.cpp")
        source.write_text(PROBE)
        try:
            compiler = machine_compiler().compiler
            flags = MSVC_CPP_FLAGS if compiler.compiler_type == "msvc" else GNU_CPP_FLAGS
            compiler.compile([str(source)], folder, extra_postargs=flags)
        except (CCompilerError, ExecError, PlatformError, OSError):
            return False
    return True


def check_python_headers(platform: Platform) -> None:
    if not Path(platform.includes[0], "Python.h").is_file():
        raise PlatformError(
            "this Python was installed without its header files, which cbench needs. "
            "Install them: python3-dev on Debian and Ubuntu, or python3-devel on Fedora."
        )


def with_includes(path: Path, found: set[Path]) -> set[Path]:
    """Add a file to `found`, with the library's headers that it includes, directly or not."""
    if path not in found:
        found.add(path)
        for name in re.findall(rb'(?m)^#include "(.+\.hpp)"', path.read_bytes()):
            with_includes((path.parent / name.decode()).resolve(), found)
    return found


class BuildExtension(build_ext):
    """Compiles the sources side by side, and keeps their objects for the next install."""

    def build_extension(self, extension: Extension) -> None:
        try:
            self.compile_and_link(extension)
        except (CCompilerError, ExecError) as error:
            raise PlatformError(
                f"{error}\nYour compiler could not build cbench. To have Zig fetched and used in "
                "its place, set the environment variable CBENCH_COMPILER to zig, and install again."
            ) from None

    def compile_and_link(self, extension: Extension) -> None:
        from Cython.Build import cythonize

        self.target = target_platform()
        check_python_headers(self.target)
        self.headers = [str(LIBRARY / "include"), *self.target.includes]
        sources = []
        if extension.name in WITH_LIBRARY:
            # The targets take longest, so they start first.
            sources += sorted(LIBRARY.glob("src/targets/*.cpp"))
            sources += sorted(LIBRARY.glob("src/*.cpp"))
        if extension.sources:
            (generated,) = cythonize([extension], build_dir="build/cython", quiet=True)
            sources.append(Path(generated.sources[0]))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            objects = list(threads.map(self.object_of, sources))
        output = Path(self.get_ext_fullpath(extension.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        self.link(objects, output, extension)

    def get_export_symbols(self, extension: Extension) -> list[str]:
        """Only MSVC needs to be told."""
        if extension.sources:
            return super().get_export_symbols(extension)
        header = (LIBRARY / "include/cbench.h").read_text("utf-8")
        return re.findall(r"^\w[\w *]*\b(cb_\w+)\(", header, re.MULTILINE)

    def flags_for(self, source: Path) -> list[str]:
        is_msvc = not uses_zig() and self.compiler.compiler_type == "msvc"
        flags = list(MSVC_FLAGS if is_msvc else GNU_FLAGS)
        if source.suffix == ".cpp":
            flags += MSVC_CPP_FLAGS if is_msvc else GNU_CPP_FLAGS
        if uses_zig() and self.target.system == "win32":
            # Zig targets MinGW, and the headers of Python 3.11 define this only for MSVC.
            flags.append("-DMS_WIN64")
        return flags + shlex.split(os.environ.get("CFLAGS", ""))

    def object_of(self, source: Path) -> str:
        flags = self.flags_for(source)
        compiler = uses_zig(), os.environ.get("CC"), os.environ.get("CXX"), self.target.zig_target
        # Only the bindings depend on the version of Python.
        python = None if source.suffix == ".cpp" else (sys.version, self.target.import_library)
        digest = hashlib.sha256(repr((flags, compiler, python, sysconfig.get_platform())).encode())
        for path in [LIBRARY / "include/cbench.h", *sorted(with_includes(source.resolve(), set()))]:
            digest.update(path.read_bytes())
        kept = OBJECTS / f"{source.stem}-{digest.hexdigest()[:16]}.o"
        if not kept.exists():
            OBJECTS.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=OBJECTS) as folder:
                self.compile(source, Path(folder), flags).replace(kept)
        return str(kept)

    def compile(self, source: Path, folder: Path, flags: list[str]) -> Path:
        if not uses_zig():
            (made,) = self.compiler.compile(
                [str(source)], str(folder), include_dirs=self.headers, extra_postargs=flags
            )
            return Path(made)
        made = folder / "object.o"
        includes = [f"-I{path}" for path in self.headers]
        run_zig(
            self.target, "-c", "-fPIC", "-DNDEBUG", *flags, *includes, str(source), "-o", str(made)
        )
        return made

    def link(self, objects: list[str], output: Path, extension: Extension) -> None:
        if not uses_zig():
            self.compiler.link_shared_object(
                objects,
                str(output),
                libraries=[] if self.compiler.compiler_type == "msvc" else ["m"],
                library_dirs=self.library_dirs,
                export_symbols=self.get_export_symbols(extension),
                build_temp=self.build_temp,
                target_lang="c",
            )
            return
        python = []
        if extension.sources and self.target.system == "win32":
            python = [self.target.import_library]
        elif extension.sources and self.target.system == "darwin":
            python = ["-undefined", "dynamic_lookup"]
        with tempfile.TemporaryDirectory() as folder:  # For Windows, Zig writes other files too.
            linked = Path(folder, output.name)
            run_zig(
                self.target, "-shared", "-O2", "-s", *objects, *python, "-lm", "-o", str(linked)
            )
            shutil.copy(linked, output)


def run_zig(platform: Platform, *arguments: str) -> None:
    """By default Zig would tune for this processor, and a wheel would then crash on older ones."""
    command = [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"]
    if platform.zig_target:
        command += ["-target", platform.zig_target]
    subprocess.run([*command, *arguments], check=True)
