"""What is compiled. pyproject.toml has everything else."""

from compilers import BuildExtension
from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension("cbench.core.native", ["core/native.pyx"]),
        Extension("cbench.game.native", ["game/native.pyx"]),
        Extension("cbench.strategies.kernel.dispatch", ["strategies/kernel/dispatch.pyx"]),
        Extension("cbench.strategies.kernel.pair_buffers", ["strategies/kernel/pair_buffers.pyx"]),
        # This is no Python module, but the library alone, for games in C# and Lua.
        Extension("cbench.libcbench.shared", []),
    ],
    cmdclass={"build_ext": BuildExtension},
)
