"""What a run was measured on."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from ...core.native import instruction_set
from ...results.store.records import Machine
from ..workers.environment import timing_variables

_LIBRARIES = ("collision-bench", "numpy", "numba", "llvmlite")
_CPU_REGISTRY_KEY = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"


def processor_name() -> str:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "win32":
            import winreg

            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _CPU_REGISTRY_KEY) as key:
                return winreg.QueryValueEx(key, "ProcessorNameString")[0].strip()
        if sys.platform == "darwin":
            command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(command, text=True).strip()
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return match[1]
    return platform.processor() or platform.machine()


def this_machine(workers: str, libraries: tuple[str, ...] = ()) -> Machine:
    versions, on_battery = {}, False
    for library in (*_LIBRARIES, *libraries):
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    with suppress(OSError, AttributeError, psutil.Error):
        battery = psutil.sensors_battery()
        on_battery = battery is not None and battery.power_plugged is False
    return Machine(
        host=platform.node(),
        cpu=processor_name(),
        cores=os.cpu_count() or 1,
        memory_bytes=psutil.virtual_memory().total,
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
        libraries=versions,
        workers=workers,
        on_battery=on_battery,
        simd=instruction_set(),
        environment=timing_variables(),
    )


def default_max_memory() -> int:
    """Most of the free memory, so that a runaway strategy is stopped before the machine hangs."""
    return int(0.8 * psutil.virtual_memory().available)
