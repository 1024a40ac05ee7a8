"""The Python that a build is for: this one, or that of another system, for `wheels.py`."""

import json
import os
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

VARIABLE = "CBENCH_BUILD_FOR"


class Platform(NamedTuple):
    system: str  # This is a value of sys.platform.
    zig_target: str | None  # This is None for the machine that builds.
    includes: list[str]  # These folders have the headers of Python and of NumPy.
    import_library: str  # Only Windows links to this.

    def as_variable(self) -> dict[str, str]:
        return {VARIABLE: json.dumps(self)}


def import_library_of(prefix: Path, version: str) -> str:
    return str(prefix / "libs" / f"python{version.replace('.', '')}.lib")


def target_platform() -> Platform:
    if VARIABLE in os.environ:
        return Platform(*json.loads(os.environ[VARIABLE]))
    import numpy

    includes = [sysconfig.get_path("include"), sysconfig.get_path("platinclude")]
    version = sysconfig.get_python_version()
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        version += "t"
    library = import_library_of(Path(sys.base_prefix), version)
    return Platform(sys.platform, None, [*includes, numpy.get_include()], library)
