"""The one compiled module. pyproject.toml has everything else."""

from compilers import BuildExtension
from setuptools import Extension, setup

setup(
    ext_modules=[Extension("cbench.core.native", ["core/native.pyx"])],
    cmdclass={"build_ext": BuildExtension},
)
