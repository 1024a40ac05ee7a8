"""Opening users' text files, in whatever encoding their editor chose."""

import codecs
from pathlib import Path

from ..core import InputError, LimitError

_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's, so it is tried first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def find_encoding(path: Path) -> str:
    """UTF-16 or UTF-32 if the file is so marked, else UTF-8 if it is valid, else Windows' own."""
    with path.open("rb") as file:
        block = file.read(1 << 20)
        encoding = next((name for mark, name in _MARKS if block.startswith(mark)), None)
        if encoding is None and b"\0" in block:
            even, odd = block[0:200:2], block[1:200:2]
            if max(even.count(0), odd.count(0)) < 0.8 * len(even) or (0 in even and 0 in odd):
                raise InputError(f"{path}: this is not a text file. Save it as plain text (UTF-8).")
            encoding = "utf-16-le" if 0 in odd else "utf-16-be"
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
        try:
            while block:
                decoder.decode(block)
                block = file.read(1 << 20)
            decoder.decode(b"", final=True)
        except UnicodeError:
            if encoding:
                raise InputError(
                    f"{path}: its {encoding.upper()} text is cut short or damaged. Save it again."
                ) from None
            return "cp1252"
    return encoding or "utf-8-sig"


def check_size(path: Path, most_bytes: int) -> None:
    if (size := path.stat().st_size) > most_bytes:
        raise LimitError(
            f"{path}: {size:,} bytes is past the limit of {most_bytes:,} for such a file. "
            "Make it smaller."
        )


def read_text(path: Path, most_bytes: int) -> str:
    check_size(path, most_bytes)
    return path.read_text(find_encoding(path), errors="replace")
