"""The C interface of the very library that was installed, as C and C++ programs use it."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest
from helpers import INSTRUCTION_SETS, ROOT

from cbench.core import native

pytestmark = pytest.mark.skipif(
    not (shutil.which("c++") and sys.platform == "linux")
    and "CBENCH_TEST_EVERYTHING" not in os.environ,
    reason="These tests need Linux and a C++ compiler.",
)
# The library is a Python module, so a program that links to it must run inside Python.
RUN = """
import ctypes, sys
library, program, *words = sys.argv[1:]
ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
arguments = [word.encode() for word in (program, *words)]
ctypes.CDLL(program).run(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
"""


def printed_by(compiler, source, *words):
    flags = ["-O1", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-shared", "-fPIC"]
    flags += [f"-I{ROOT}/libcbench/include", "-Wl,--defsym=run=main"]
    subprocess.run([*compiler, *flags, source, "-o", "program.so"], check=True)
    command = [sys.executable, "-P", "-c", RUN, native.__file__, "./program.so", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-300:] + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("fuzzer", "share"), [("fuzz", 1), ("wrapping", 0.5), ("circles", 0.3), ("changes", 1)]
)
def test_random_scenes_against_brute_force(fuzzer, share):
    seeds = str(int(share * int(os.environ.get("CBENCH_FUZZ_SEEDS", "150"))))
    printed = printed_by(["c++", "-std=c++17"], ROOT / f"tests/libcbench/{fuzzer}.cpp", "0", seeds)
    assert printed.endswith(f"passed on {len(INSTRUCTION_SETS)} instruction sets\n")


def test_errors_memory_and_threads():
    assert printed_by(["c++", "-std=c++17"], ROOT / "tests/libcbench/interface.cpp") == "passed\n"


def test_the_headers_example_is_c99(write):
    header = (ROOT / "libcbench/include/cbench.h").read_text()
    example = textwrap.dedent("\n".join(re.findall(r"(?m)^ \*(     .*)$", header)))
    source = f'#include <stdio.h>\n#include "cbench.h"\nint main(void) {{\n{example}\n}}\n'
    assert printed_by(["cc", "-std=c99", "-pedantic"], write("example.c", source)) == "0 meets 1\n"
