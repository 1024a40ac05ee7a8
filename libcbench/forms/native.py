"""The native library that C# and Lua load, for this system or for a game's players."""

import struct
import sys
from importlib.util import find_spec
from pathlib import Path

from ...core import InputError
from . import zig

FILE_NAMES = {"windows": "cbench.dll", "macos": "libcbench.dylib", "linux": "libcbench.so"}
THIS_SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
_TARGETS = {
    "windows": ["x86_64-windows-gnu"],
    "macos": ["x86_64-macos.10.13", "aarch64-macos.11.0"],
    "linux": ["x86_64-linux-gnu.2.17"],
}
_SLICE_ALIGNMENT_BITS = 14


def installed() -> bytes:
    """Read the library that the install linked, from the same objects as Python's module."""
    found = find_spec("..shared", __package__)
    if found is None or found.origin is None:
        raise InputError("this install of cbench has no shared library. Install cbench again.")
    return Path(found.origin).read_bytes()


def built_for(system: str, only_2d: bool) -> bytes:
    flags = [
        "-mcpu=baseline",
        "-O2",
        "-fPIC",
        "-DCB_NO_AVX512",
        *(["-DCB_ONLY_2D"] if only_2d else []),
    ]
    name = FILE_NAMES[system]
    link_flags = ["-shared", *([f"-Wl,-install_name,@rpath/{name}"] if system == "macos" else [])]
    builds = [
        zig.compiled(name, ["-target", each, *flags], link_flags) for each in _TARGETS[system]
    ]
    return universal_binary(builds) if system == "macos" else builds[0]


def universal_binary(slices: list[bytes]) -> bytes:
    """Join Mach-O files for several processors into one, as Apple's `lipo` does."""
    alignment = 1 << _SLICE_ALIGNMENT_BITS
    header, body = struct.pack(">2I", 0xCAFEBABE, len(slices)), b""
    for each in slices:
        body += bytes(-len(body) % alignment)
        processor = struct.unpack_from("<2I", each, 4)
        place = alignment + len(body), len(each), _SLICE_ALIGNMENT_BITS
        header += struct.pack(">5I", *processor, *place)
        body += each
    return header.ljust(alignment, b"\0") + body
