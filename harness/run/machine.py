"""What a run was measured on."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from ...core.native import instruction_set
from ...results.store.records import Machine
from ..workers.environment import bearing_on_time

_LIBRARIES = ("collision-bench", "numpy", "numba", "llvmlite")


def this_machine(workers: str, libraries: tuple[str, ...] = ()) -> Machine:
    cpu, versions, on_battery = None, {}, False
    with suppress(OSError):
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            cpu = match[1]
    for library in (*_LIBRARIES, *libraries):
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    with suppress(OSError, AttributeError, psutil.Error):
        battery = psutil.sensors_battery()
        on_battery = battery is not None and battery.power_plugged is False
    return Machine(
        host=platform.node(),
        cpu=cpu or platform.processor() or platform.machine(),
        cores=os.cpu_count() or 1,
        memory_bytes=psutil.virtual_memory().total,
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
        libraries=versions,
        workers=workers,
        on_battery=on_battery,
        simd=instruction_set(),
        environment=bearing_on_time(),
    )


def default_max_memory() -> int:
    """Most of what is free, so that a runaway strategy is stopped before the machine is."""
    return int(0.8 * psutil.virtual_memory().available)
