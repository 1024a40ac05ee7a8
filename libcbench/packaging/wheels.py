"""Builds wheels for Linux, Windows and macOS with Zig, on any one Linux or macOS machine.

It needs the extra `wheels`, and micromamba, which fetches the headers of each system's Python.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
from platforms import Platform, import_library_of

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "build" / "headers"


class System(NamedTuple):
    name: str  # This is a value of sys.platform.
    zig_target: str
    conda_platform: str
    uv_platform: str
    wheel_tag: str
    suffix: str  # In a module's file name, {} stands for the version of Python.


SYSTEMS = {
    "linux-x86_64": System(
        "linux",
        "x86_64-linux-gnu.2.17",
        "linux-64",
        "x86_64-manylinux_2_28",
        "manylinux_2_17_x86_64",
        ".cpython-{}-x86_64-linux-gnu.so",
    ),
    "linux-arm64": System(
        "linux",
        "aarch64-linux-gnu.2.17",
        "linux-aarch64",
        "aarch64-manylinux_2_28",
        "manylinux_2_17_aarch64",
        ".cpython-{}-aarch64-linux-gnu.so",
    ),
    "windows-x86_64": System(
        "win32",
        "x86_64-windows-gnu",
        "win-64",
        "x86_64-pc-windows-msvc",
        "win_amd64",
        ".cp{}-win_amd64.pyd",
    ),
    "macos-arm64": System(
        "darwin",
        "aarch64-macos.11.0",
        "osx-arm64",
        "aarch64-apple-darwin",
        "macosx_11_0_arm64",
        ".cpython-{}-darwin.so",
    ),
    "macos-x86_64": System(
        "darwin",
        "x86_64-macos.11.0",
        "osx-64",
        "x86_64-apple-darwin",
        "macosx_11_0_x86_64",
        ".cpython-{}-darwin.so",
    ),
}


def run(*command: str | Path, **environment: str) -> None:
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise click.ClickException(f"{done.stdout}{done.stderr}\n{command[0]} failed.")


def fetch_headers(system: System, version: str) -> Platform:
    folder = HEADERS / f"{system.conda_platform}-{version}"
    python, packages = folder / "python", folder / "packages"
    if not packages.exists():
        shutil.rmtree(folder, ignore_errors=True)
        run(
            *("micromamba", "create", "--yes", "--no-deps", "--platform", system.conda_platform),
            *("--prefix", python, "--channel", "conda-forge", f"python={version}"),
        )
        run(
            *(sys.executable, "-m", "uv", "pip", "install", "--only-binary", ":all:"),
            *("--python-platform", system.uv_platform, "--python-version", version),
            *("--target", packages, "numpy>=2"),
        )
    includes = [next(python.glob("include/**/Python.h")).parent, packages / "numpy/_core/include"]
    library = import_library_of(python, version)
    return Platform(system.name, system.zig_target, list(map(str, includes)), library)


def build_wheel(system: System, version: str, out: Path) -> Path:
    digits = version.replace(".", "")
    with tempfile.TemporaryDirectory() as scratch:
        # A folder of its own keeps one system's modules out of the next one's wheel.
        settings = Path(scratch, "build.cfg")
        settings.write_text(f"[build]\nbuild_base = {scratch}/build\n")
        run(
            *(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", scratch, ROOT),
            CBENCH_COMPILER="zig",
            DIST_EXTRA_CONFIG=str(settings),
            SETUPTOOLS_EXT_SUFFIX=system.suffix.format(digits),
            **fetch_headers(system, version).as_variable(),
        )
        run(
            *(sys.executable, "-m", "wheel", "tags", "--remove", *Path(scratch).glob("*.whl")),
            *("--python-tag", f"cp{digits}", "--abi-tag", f"cp{digits}"),
            *("--platform-tag", system.wheel_tag),
        )
        (wheel,) = Path(scratch).glob("*.whl")
        out.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(wheel, out))


@click.command(help=__doc__)
@click.argument("systems", nargs=-1, type=click.Choice(list(SYSTEMS)))
@click.option("--python", "versions", multiple=True, default=["3.11"], help="Repeatable.")
@click.option("--out", type=click.Path(path_type=Path), default=ROOT / "dist")
def main(systems: tuple[str, ...], versions: tuple[str, ...], out: Path) -> None:
    if not shutil.which("micromamba"):
        raise click.ClickException("micromamba is not on the path. Install it.")
    for name in systems or SYSTEMS:
        for version in versions:
            click.echo(build_wheel(SYSTEMS[name], version, out))


if __name__ == "__main__":
    main()
