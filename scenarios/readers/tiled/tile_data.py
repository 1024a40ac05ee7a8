"""The tiles of a layer, from any of the forms that Tiled stores them in."""

import base64
import zlib
from collections.abc import Iterator

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from ....core.limits import check_objects
from .document import Node, whole
from .tileset import TILE


def parts_of(layer: Node, root: Node) -> list[Node]:
    """The chunks of an infinite map's layer, or else the whole layer. Unpainted, it has none."""
    if layer.get("chunks") or not layer.get("data"):
        return layer.get("chunks") or []
    size = {side: layer.get(side, root.get(side)) for side in ("width", "height")}
    return [size | {"data": layer["data"]}]


def cells_of(part: Node, where: str) -> int:
    width, height = whole(part, "width"), whole(part, "height")
    if width < 1 or height < 1:
        raise InputError(f"{where} is {width} by {height} tiles. Save the map again.")
    check_objects(width * height, where)
    return width * height


def tiles_of(layer: Node, root: Node, where: str) -> Iterator[tuple[Array, Array]]:
    """For each part, the (column, row) and the gid of every cell that has a tile."""
    for part in parts_of(layer, root):
        cells = cells_of(part, where)
        gids = _decoded(part["data"], layer, cells, where)
        if len(gids) != cells:
            state = "is cut short" if len(gids) < cells else "has too many tiles"
            raise InputError(f"{where} {state}: it should have {cells:,}. Save the map again.")
        filled = np.flatnonzero(gids & TILE)
        places = np.empty((len(filled), 2), np.int32)
        places[:, 1], places[:, 0] = np.divmod(filled, whole(part, "width"))
        corner = [whole(part, axis) + whole(layer, axis) for axis in "xy"]
        if max(map(abs, corner)) > 1 << 30:
            raise InputError(f"{where} lies further out than Tiled allows. Save the map again.")
        places += np.array(corner, np.int32)
        yield places, gids[filled]


def _decoded(data: str | list[int], layer: Node, cells: int, where: str) -> Array:
    encoding = layer.get("encoding")
    if isinstance(data, str) and encoding == "base64":
        # Unpacking one cell more than there should be shows whether there are too many.
        unpacked = _unpacked(base64.b64decode(data), layer.get("compression"), 4 * cells + 4, where)
        return np.frombuffer(unpacked, "<u4", len(unpacked) // 4)
    if isinstance(data, str) and encoding != "csv":
        raise InputError(
            f"{where}: the encoding {quote(encoding)} is not supported. Save it as CSV."
        )
    values = data.replace(",", " ").split() if isinstance(data, str) else data
    return np.array(values, np.int64).ravel().astype(np.uint32)


def _unpacked(data: bytes, compression: str | None, most_bytes: int, where: str) -> bytes:
    if not compression:
        return data
    if compression in ("zlib", "gzip"):
        either_header = 32 + zlib.MAX_WBITS
        return zlib.decompressobj(either_header).decompress(data, most_bytes)
    if compression != "zstd":
        raise InputError(
            f"{where}: the compression {quote(compression)} is not supported. Save it with zlib."
        )
    try:
        import zstandard
    except ImportError:
        raise InputError(
            f"{where}: zstd needs the extra `tiled`. Run: pip install zstandard"
        ) from None
    return zstandard.ZstdDecompressor().stream_reader(data).read(most_bytes)
