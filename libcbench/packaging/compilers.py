"""Compiling libcbench and its Python binding, with the machine's compiler or else with Zig's."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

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


def check_python_headers() -> None:
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        raise PlatformError(
            "this Python was installed without its header files, which cbench needs. "
            "Install them: python3-dev on Debian and Ubuntu, or python3-devel on Fedora."
        )


class BuildExtension(build_ext):
    """Compiles the sources side by side, and keeps their objects for the next install."""

    def build_extension(self, extension: Extension) -> None:
        import numpy
        from Cython.Build import cythonize

        check_python_headers()
        self.headers = [str(LIBRARY / "include"), numpy.get_include(), *self.include_dirs]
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
        is_msvc = machine_has_compiler() and self.compiler.compiler_type == "msvc"
        flags = list(MSVC_FLAGS if is_msvc else GNU_FLAGS)
        if source.suffix == ".cpp":
            flags += MSVC_CPP_FLAGS if is_msvc else GNU_CPP_FLAGS
        return flags + shlex.split(os.environ.get("CFLAGS", ""))

    def object_of(self, source: Path) -> str:
        flags = self.flags_for(source)
        compiler = machine_has_compiler(), os.environ.get("CC"), os.environ.get("CXX")
        digest = hashlib.sha256(
            repr((flags, compiler, sys.version, sysconfig.get_platform())).encode()
        )
        headers = [*LIBRARY.glob("include/*"), *LIBRARY.glob("src/*/*.hpp")]
        for path in [source, *sorted(headers)]:
            digest.update(path.read_bytes())
        kept = OBJECTS / f"{source.stem}-{digest.hexdigest()[:16]}.o"
        if not kept.exists():
            OBJECTS.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=OBJECTS) as folder:
                self.compile(source, Path(folder), flags).replace(kept)
        return str(kept)

    def compile(self, source: Path, folder: Path, flags: list[str]) -> Path:
        if machine_has_compiler():
            (made,) = self.compiler.compile(
                [str(source)], str(folder), include_dirs=self.headers, extra_postargs=flags
            )
            return Path(made)
        made = folder / "object.o"
        includes = [f"-I{path}" for path in self.headers]
        run_zig("-c", "-fPIC", "-DNDEBUG", *flags, *includes, str(source), "-o", str(made))
        return made

    def link(self, objects: list[str], output: Path, extension: Extension) -> None:
        if machine_has_compiler():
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
        if sys.platform == "win32":
            name = f"python{sys.version_info.major}{sys.version_info.minor}.lib"
            python = [str(Path(sys.base_prefix, "libs", name))]
        elif sys.platform == "darwin":
            python = ["-undefined", "dynamic_lookup"]
        run_zig("-shared", "-O2", "-s", *objects, *python, "-lm", "-o", str(output))


def run_zig(*arguments: str) -> None:
    """By default Zig would tune for this processor, and a wheel would then crash on older ones."""
    subprocess.run(
        [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline", *arguments], check=True
    )
