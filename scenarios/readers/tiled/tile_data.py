"""Decoding the tiles of a layer, from any of the encodings that Tiled stores them in."""

import base64
import zlib
from collections.abc import Iterator

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from ....core.limits import check_objects
from .document import Node, integer
from .tileset import TILE_ID_MASK


def chunks_of(layer: Node, root: Node) -> list[Node]:
    """Return the chunks of an infinite map's layer, or else the whole layer as one chunk.

    A layer that was never painted has no chunks.
    """
    if layer.get("chunks") or not layer.get("data"):
        return layer.get("chunks") or []
    size = {side: layer.get(side, root.get(side)) for side in ("width", "height")}
    return [size | {"data": layer["data"]}]


def count_cells(chunk: Node, where: str) -> int:
    width, height = integer(chunk, "width"), integer(chunk, "height")
    if width < 1 or height < 1:
        raise InputError(f"{where} is {width} by {height} tiles. Save the map again.")
    check_objects(width * height, where)
    return width * height


def tiles_of(layer: Node, root: Node, where: str) -> Iterator[tuple[Array, Array]]:
    """Yield, for each chunk, the (column, row) and the gid of every cell that has a tile."""
    for chunk in chunks_of(layer, root):
        cell_count = count_cells(chunk, where)
        gids = _decode(chunk["data"], layer, cell_count, where)
        if len(gids) != cell_count:
            state = "is cut short" if len(gids) < cell_count else "has too many tiles"
            raise InputError(f"{where} {state}: it should have {cell_count:,}. Save the map again.")
        filled = np.flatnonzero(gids & TILE_ID_MASK)
        coords = np.empty((len(filled), 2), np.int32)
        coords[:, 1], coords[:, 0] = np.divmod(filled, integer(chunk, "width"))
        corner = [integer(chunk, axis) + integer(layer, axis) for axis in "xy"]
        if max(map(abs, corner)) > 1 << 30:
            raise InputError(f"{where} lies further out than Tiled allows. Save the map again.")
        coords += np.array(corner, np.int32)
        yield coords, gids[filled]


def _decode(data: str | list[int], layer: Node, cell_count: int, where: str) -> Array:
    encoding = layer.get("encoding")
    if isinstance(data, str) and encoding == "base64":
        # Decompressing one extra cell shows whether there are too many.
        raw = _decompress(
            base64.b64decode(data), layer.get("compression"), 4 * cell_count + 4, where
        )
        return np.frombuffer(raw, "<u4", len(raw) // 4)
    if isinstance(data, str) and encoding != "csv":
        raise InputError(
            f"{where}: the encoding {quote(encoding)} is not supported. Save it as CSV."
        )
    values = data.replace(",", " ").split() if isinstance(data, str) else data
    return np.array(values, np.int64).ravel().astype(np.uint32)


def _decompress(data: bytes, compression: str | None, max_bytes: int, where: str) -> bytes:
    if not compression:
        return data
    if compression in ("zlib", "gzip"):
        auto_detect_header = 32 + zlib.MAX_WBITS
        return zlib.decompressobj(auto_detect_header).decompress(data, max_bytes)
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
    return zstandard.ZstdDecompressor().stream_reader(data).read(max_bytes)
