"""Quantities as people write them: 10k, 2ms, 4GB, 10%."""

import re
from decimal import Decimal

from .errors import InputError, quote

_QUANTITY = re.compile(r"\s*((?:\d[\d_]{0,30}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,2})?)\s*(\S*)\s*")
_COUNTS = {"": 1, "k": 10**3, "m": 10**6}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "m": 60, "h": 3600}
_DEAREST_TEST_NS = 1e6
_BYTES = {"": 10**6} | {
    prefix + ending: (1024 if "i" in ending else 1000) ** power
    for power, prefix in enumerate("kmgt", 1)
    for ending in ("", "b", "ib")
}


def _read(text: str, units: dict[str, int] | dict[str, float], example: str) -> Decimal:
    match = _QUANTITY.fullmatch(text.lower())
    if not match or match[2] not in units:
        raise InputError(f"{quote(text)} is not {example}.")
    return Decimal(match[1].replace("_", "")) * Decimal(str(units[match[2]]))


def parse_count(text: str) -> int:
    example = "a whole number from 0 up, such as 5000, 10k or 1m"
    count = _read(text, _COUNTS, example)
    if count != int(count):
        raise InputError(f"{quote(text)} is not {example}.")
    return int(count)


def parse_length(text: str) -> float:
    return float(_read(text, {"": 1}, "a length from 0 up, such as 16 or 0.5"))


def parse_seconds(text: str, bare: str = "s") -> float:
    """A duration. A number without a unit is taken to be in `bare`."""
    return float(_read(text, _SECONDS | {"": _SECONDS[bare]}, "a time, such as 2ms or 30s"))


def parse_milliseconds(text: str) -> float:
    return round(1e3 * parse_seconds(text, bare="ms"), 9)


def parse_nanoseconds(text: str) -> float:
    nanoseconds = round(1e9 * parse_seconds(text, bare="ns"), 6)
    if nanoseconds > _DEAREST_TEST_NS:
        raise InputError(f"{quote(text)} is over a millisecond. Give one box test's time, as 20ns.")
    return nanoseconds


def parse_bytes(text: str) -> int:
    """An amount of memory. A number without a unit is in megabytes."""
    return int(_read(text, _BYTES, "an amount of memory, such as 500MB or 2GB"))


def parse_percent(text: str) -> float:
    """10% or 10 as 0.1."""
    share = float(_read(text, {"%": 0.01, "": 0.01}, "a percentage, such as 10%"))
    if "%" not in text and 0 < share < 0.01:
        raise InputError(f"{quote(text)} could be a share or a percentage. Add a % sign.")
    return share


def parse_world(text: str) -> tuple[float, ...]:
    """A box as its min corner and its max corner; or as its size, with a corner at the origin."""
    try:
        sides = [float(part) for part in re.split(r"\s*[,x×\s]\s*", text.strip("[]() ").lower())]
    except ValueError:
        sides = []
    sides = [0.0] * len(sides) + sides if len(sides) < 4 else sides
    low, high = sides[: len(sides) // 2], sides[len(sides) // 2 :]
    if len(sides) not in (4, 6) or not all(
        -1e30 < a < b < 1e30 for a, b in zip(low, high, strict=True)
    ):
        raise InputError(f"{quote(text)} is not a box. Write xmin,ymin,xmax,ymax, or 800x600.")
    return tuple(sides)


def format_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
