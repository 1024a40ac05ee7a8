"""The container of a glTF 2.0 file: its JSON, its extensions, and the numbers in its buffers."""

import base64
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...core import InputError, LimitError
from ...core.errors import quote
from ...core.frame import Array
from ...core.limits import MAX_MESH_BYTES, MAX_OBJECTS, MAX_UNPACKED_BYTES, ExpansionLimit
from ..reader_helpers import find_referenced_file, parse_json_with_integers
from ..text_files import check_size, read_text

_APPLIED_EXTENSIONS = "EXT_mesh_gpu_instancing KHR_mesh_quantization KHR_node_visibility MSFT_lod"
_IGNORED_EXTENSIONS = """
    KHR_materials_anisotropy KHR_materials_clearcoat KHR_materials_diffuse_transmission
    KHR_materials_dispersion KHR_materials_emissive_strength KHR_materials_ior
    KHR_materials_iridescence KHR_materials_pbrSpecularGlossiness KHR_materials_sheen
    KHR_materials_specular KHR_materials_transmission KHR_materials_unlit KHR_materials_variants
    KHR_materials_volume KHR_techniques_webgl NV_materials_mdl ADOBE_materials_clearcoat_specular
    ADOBE_materials_clearcoat_tint ADOBE_materials_thin_transparency
    KHR_texture_basisu KHR_texture_transform EXT_texture_astc EXT_texture_avif EXT_texture_webp
    MSFT_texture_dds MSFT_packing_normalRoughnessMetallic MSFT_packing_occlusionRoughnessMetallic
    KHR_lights_punctual EXT_lights_ies EXT_lights_image_based KHR_animation_pointer
    KHR_node_hoverability KHR_node_selectability KHR_xmp KHR_xmp_json_ld GODOT_single_root
    KHR_technique_webgl
"""
KNOWN_EXTENSIONS = frozenset(f"{_APPLIED_EXTENSIONS} {_IGNORED_EXTENSIONS}".split())
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_CHUNK_HEADER = struct.Struct("<I4s")  # A GLB chunk starts with its length and its type.
_MIN_READ_BYTES = 4096  # Each read counts as this many bytes, so that tiny reads are limited too.


class GltfFile:
    def __init__(self, path: Path) -> None:
        check_size(path, MAX_MESH_BYTES)
        self.path = path
        self._binary: memoryview | None = None
        self._buffers: dict[int, memoryview] = {}
        self._accessors: dict[int, Array] = {}
        self._byte_allowance = ExpansionLimit(
            MAX_UNPACKED_BYTES, "bytes", str(path), "Export less."
        )
        with path.open("rb") as file:
            is_binary = file.read(4) == b"glTF"
        text = self._split_glb(path.read_bytes()) if is_binary else read_text(path, MAX_MESH_BYTES)
        self.root: dict[str, Any] = parse_json_with_integers(text)
        asset = self.root.get("asset", {})
        self.version = str(asset.get("version", "2.0"))
        # A later minor version can be read as 2.0, unless the file says that it cannot.
        self._check_version(str(asset.get("minVersion", self.version.partition(".")[0])))
        for name in self.root.get("extensionsRequired", ()):
            self.refuse_compression({name: None})
            if name not in KNOWN_EXTENSIONS:
                raise InputError(
                    f"{path} requires the extension {quote(name)}, which is not supported. "
                    "Export it without that."
                )

    def _check_version(self, version: str) -> None:
        if version not in ("2", "2.0", "2.0.0"):
            raise InputError(
                f"{self.path}: glTF version {quote(version)} is not supported. Export it as 2.0."
            )

    def _split_glb(self, data: bytes) -> str:
        """Store the binary chunk of a GLB file, and return the JSON chunk that precedes it."""
        version, length = struct.unpack_from("<II", data, 4)
        self._check_version(str(version))
        if length > len(data):
            raise InputError(f"{self.path} is cut short. Export or copy it again.")
        start = 12 + _CHUNK_HEADER.size
        end = start + _CHUNK_HEADER.unpack_from(data, 12)[0]
        if end + _CHUNK_HEADER.size <= length:
            size, kind = _CHUNK_HEADER.unpack_from(data, end)
            if kind == b"BIN\0":
                self._binary = memoryview(data)[end + _CHUNK_HEADER.size :][:size]
        return data[start:end].rstrip(b"\0").decode("utf-8-sig", "replace")

    def error(self, where: str, cause: str) -> InputError:
        return InputError(f"{self.path}, {where}: {cause}. Export it again.")

    def refuse_compression(self, extensions: dict[str, Any]) -> None:
        for name in _COMPRESSIONS:
            if name in extensions:
                raise InputError(f"{self.path} needs {name}. Export it without compression.")

    def item(self, kind: str, index: Any) -> dict[str, Any]:
        """Return an entry of a top-level list, such as `nodes`. Raise if the index is invalid."""
        entries = self.root.get(kind, ())
        if type(index) is not int or not 0 <= index < len(entries):
            raise self.error(kind, f"there is no entry {quote(index)}")
        return entries[index]

    def count(self, accessor: int) -> int:
        return self._size(self.item("accessors", accessor), "count", f"accessor {accessor}")

    def integers(self, accessor: int, kind: str, rows: Array | None = None) -> Array:
        values = self._rows(accessor, kind, rows)
        if values.dtype.kind == "f":
            raise self.error(f"accessor {accessor}", "it holds fractions where indices belong")
        return values.astype(np.int64)

    def floats(self, accessor: int, kind: str, rows: Array | None = None) -> Array:
        stored = self._rows(accessor, kind, rows)
        values = stored.astype(np.float64)
        if self.item("accessors", accessor).get("normalized") and stored.dtype.kind != "f":
            # The minimum signed integer stands for -1, as does the one above it.
            return np.maximum(values / np.iinfo(stored.dtype).max, -1)
        return values

    def _rows(self, index: int, kind: str, rows: Array | None) -> Array:
        """Return the chosen rows of an accessor, or all of them, in their stored type."""
        accessor, count, where = (
            self.item("accessors", index),
            self.count(index),
            f"accessor {index}",
        )
        if accessor["type"] != kind:
            raise self.error(where, f"it is {quote(accessor['type'])}, not {kind}")
        row_count = count if rows is None else len(rows)
        self._byte_allowance.spend(max(8 * row_count * _WIDTHS[kind], _MIN_READ_BYTES))
        if index not in self._accessors:
            self._accessors[index] = self._decode(accessor, count, where)
        if rows is None:
            return self._accessors[index]
        self._check_indices(rows, count, where)
        return self._accessors[index][rows]

    def _check_indices(self, rows: Array, count: int, where: str) -> None:
        if len(rows) and (rows.min() < 0 or int(rows.max()) >= count):
            raise self.error(where, f"an index lies outside its {count:,} elements")

    def _decode(self, accessor: dict[str, Any], count: int, where: str) -> Array:
        dtype, width = self._dtype(accessor, where), _WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._view(accessor, count, width, dtype, where)
        elif count > MAX_OBJECTS:
            raise LimitError(
                f"{self.path}, {where}: {count:,} elements that are not stored is past the limit "
                f"of {MAX_OBJECTS:,}. Export less."
            )
        else:
            values = np.broadcast_to(np.zeros(width, dtype), (count, width))
        if sparse := accessor.get("sparse"):
            sparse_count, indices = self._size(sparse, "count", where), sparse["indices"]
            self._byte_allowance.spend(values.nbytes + 8 * sparse_count * width)
            rows = self._view(indices, sparse_count, 1, self._dtype(indices, where), where)[:, 0]
            self._check_indices(rows, count, where)
            values = values.copy()
            values[rows] = self._view(sparse["values"], sparse_count, width, dtype, where)
        return values

    def _dtype(self, entry: dict[str, Any], where: str) -> np.dtype[Any]:
        if (code := entry["componentType"]) not in _COMPONENT_TYPES:
            raise self.error(where, f"the component type {quote(code)} is not one of glTF 2.0")
        return np.dtype(_COMPONENT_TYPES[code])

    def _size(self, entry: dict[str, Any], key: str, where: str) -> int:
        value = entry[key] if key in ("count", "byteLength") else entry.get(key, 0)
        if not isinstance(value, int) or value < 0:
            raise self.error(where, f"its {key} is {quote(value)}")
        return value

    def _view(
        self, entry: dict[str, Any], count: int, width: int, dtype: np.dtype[Any], where: str
    ) -> Array:
        """Return a buffer view as an array that shares the buffer's memory."""
        view, row_bytes = self.item("bufferViews", entry["bufferView"]), width * dtype.itemsize
        if "uri" not in self.item("buffers", view["buffer"]) and view["buffer"] != 0:
            # A compressed view names a buffer that only its decoder would fill.
            self.refuse_compression(view.get("extensions", {}))
        data = self._buffer(view["buffer"])[self._size(view, "byteOffset", where) :]
        data = data[: self._size(view, "byteLength", where)]
        data = data[self._size(entry, "byteOffset", where) :]
        stride = self._size(view, "byteStride", where) or row_bytes
        if stride < row_bytes:
            raise self.error(where, f"its byteStride of {stride} is less than one element")
        if count and (count - 1) * stride + row_bytes > len(data):
            raise self.error(where, f"its buffer is cut short, or too small for {count:,} elements")
        return np.ndarray((count, width), dtype, data, strides=(stride, dtype.itemsize))

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is None:
                if index != 0 or self._binary is None:
                    raise self.error(f"buffer {index}", "it has no data")
                data = self._binary
            elif uri.startswith("data:"):
                data = base64.b64decode(unquote(uri.partition(",")[2]))
            else:
                file = find_referenced_file(self.path, unquote(uri))
                check_size(file, MAX_MESH_BYTES)
                self._byte_allowance.spend(file.stat().st_size)
                data = file.read_bytes()
            self._buffers[index] = memoryview(data)
        return self._buffers[index]
