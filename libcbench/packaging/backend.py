"""Setuptools' build back end, which also asks for a compiler if the machine has none."""

from typing import Any

from compilers import machine_has_compiler
from setuptools.build_meta import *  # noqa: F403


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [] if machine_has_compiler() else ["ziglang>=0.14"]


get_requires_for_build_editable = get_requires_for_build_wheel
