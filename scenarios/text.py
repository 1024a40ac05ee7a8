"""Opening users' text files: as UTF-8, unless a byte-order mark or `--encoding` says otherwise."""

import codecs
import gzip
import re
from pathlib import Path
from typing import IO, Any

from ..core import InputError, LimitError
from ..core.errors import quote

_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's, so it is tried first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UNDECODED = re.compile("[\ud800-\udfff]")


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """Bytes that are not of the encoding are kept, as surrogates. `escaped` spells them out."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        start = file.read(4)
    marked = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    return opener(path, "rt", encoding=marked or encoding or "utf-8", errors="surrogateescape")


def without_nuls(text: str) -> str:
    """They are never part of a box, and UTF-16 without its mark has one beside each letter."""
    return text.replace("\0", "")


def escaped(text: str) -> str:
    return _UNDECODED.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding: {quote(name)} is unknown. Give one such as utf-8, cp1252, cp1251 or gbk."
        ) from None


def check_size(path: Path, most_bytes: int) -> None:
    if (size := path.stat().st_size) > most_bytes:
        raise LimitError(
            f"{path}: {size:,} bytes is past the limit of {most_bytes:,} for such a file. "
            "Make it smaller."
        )


def read_text(path: Path, most_bytes: int, encoding: str | None = None) -> str:
    check_size(path, most_bytes)
    with open_text(path, encoding) as file:
        return without_nuls(file.read())
