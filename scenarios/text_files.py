"""Opening users' text files: as UTF-8, unless a byte-order mark or `--encoding` says otherwise."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..core import InputError, LimitError
from ..core.errors import quote
from ..core.limits import MAX_UNPACKED_BYTES, ExpansionLimit, check_rows

_BYTE_ORDER_MARKS = (  # UTF-32 comes first, since its little-endian mark begins with UTF-16's.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
NUL_MESSAGE = (
    "this holds a NUL, so it is damaged, or is not a text file in this encoding. Save it as UTF-8. "
    "For a table or a map in UTF-16 without a byte-order mark, give --encoding utf-16-le."
)
_UNDECODED = re.compile("[\ud800-\udfff]")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """Open a text file. Undecodable bytes become surrogates, which `escaped` makes printable."""
    opener: Any = gzip.open if is_gzipped(path) else open
    with opener(path, "rb") as file:
        start = file.read(4)
    bom_encoding = next((name for mark, name in _BYTE_ORDER_MARKS if start.startswith(mark)), None)
    return opener(
        path, "rt", encoding=bom_encoding or encoding or "utf-8", errors="surrogateescape"
    )


def _decompressed_chunks(path: Path, max_bytes: int) -> Iterator[bytes]:
    """Decompress a gzip file in chunks, up to a limit. The size that it states can be false."""
    allowance = ExpansionLimit(max_bytes, "bytes", str(path), "Split it, or pack less.")
    try:
        with gzip.open(path, "rb") as file:
            while chunk := file.read(1 << 20):
                allowance.spend(len(chunk))
                yield chunk
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path}: not a whole gzip file ({error}). Pack or copy it again."
        ) from None


def count_gzipped_lines(path: Path) -> int:
    """Count the non-empty lines of a gzip file, and enforce the limits on bytes and rows."""
    non_empty = line_feeds = carriage_returns = 0
    for chunk in _decompressed_chunks(path, MAX_UNPACKED_BYTES):
        # Without its zero bytes, a line end of UTF-16 looks like any other.
        codes = np.frombuffer(chunk.replace(b"\0", b""), np.uint8)
        is_feed, is_return = codes == ord("\n"), codes == ord("\r")
        is_end = is_feed | is_return
        non_empty += np.count_nonzero(is_end[1:] & ~is_end[:-1])
        line_feeds += np.count_nonzero(is_feed)
        carriage_returns += np.count_nonzero(is_return)
        check_rows(int(max(line_feeds, carriage_returns)), str(path))
    return int(non_empty)


def refuse_nuls(text: str, path: Path, first_line: int = 1) -> None:
    if (at := text.find("\0")) >= 0:
        line = first_line + text.count("\n", 0, at)
        raise InputError(f"{path}, line {line}: {NUL_MESSAGE}")


def has_undecoded(text: str) -> bool:
    return _UNDECODED.search(text) is not None


def escaped(text: str) -> str:
    return _UNDECODED.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding: {quote(name)} is unknown. Give one such as utf-8, cp1252, cp1251 or gbk."
        ) from None


def check_size(path: Path, max_bytes: int) -> None:
    if (size := path.stat().st_size) > max_bytes:
        raise LimitError(
            f"{path}: {size:,} bytes is past the limit of {max_bytes:,} for such a file. "
            "Make it smaller."
        )


def read_text(path: Path, max_bytes: int, encoding: str | None = None) -> str:
    check_size(path, max_bytes)
    if is_gzipped(path):
        for _ in _decompressed_chunks(path, max_bytes):
            pass
    with open_text(path, encoding) as file:
        text = file.read()
    refuse_nuls(text, path)
    return text
