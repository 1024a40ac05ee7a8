"""Setuptools' build back end, which also asks for Zig if that is to be the compiler."""

from typing import Any

from compilers import uses_zig
from setuptools.build_meta import *  # noqa: F403


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return ["ziglang>=0.14"] if uses_zig() else []


get_requires_for_build_editable = get_requires_for_build_wheel
