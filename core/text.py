"""Escaping and normalising users' text, for terminals, spreadsheets and comparisons."""

import re
import unicodedata

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Replace terminal escapes and other control characters with backslash escapes."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def spreadsheet_safe(text: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe precedes it."""
    text = printable(text)
    formula = text.lstrip()[:1] in ("=", "+", "-", "@") and not re.fullmatch(r"-\d+", text)
    return f"'{text}" if formula else text


def normalised_name(name: str) -> str:
    """Normalise a name, so that comparisons ignore case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
