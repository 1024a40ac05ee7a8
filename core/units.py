"""Quantities as people write them: 10k, 2ms, 4GB, 10%."""

import re
from decimal import Decimal

from .errors import InputError, quote

_QUANTITY = re.compile(r"\s*((?:\d[\d_]{0,30}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,2})?)\s*(\S*)\s*")
_COUNTS = {"": 1, "k": 10**3, "m": 10**6}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "m": 60, "h": 3600}
_MAX_TEST_COST_NS = 1e6
_BYTES = {"": 10**6} | {
    prefix + suffix: (1024 if "i" in suffix else 1000) ** power
    for power, prefix in enumerate("kmgt", 1)
    for suffix in ("", "b", "ib")
}


def _parse_quantity(text: str, units: dict[str, int] | dict[str, float], expected: str) -> Decimal:
    match = _QUANTITY.fullmatch(text.lower())
    if not match or match[2] not in units:
        raise InputError(f"{quote(text)} is not {expected}.")
    return Decimal(match[1].replace("_", "")) * Decimal(str(units[match[2]]))


def parse_count(text: str) -> int:
    expected = "a whole number from 0 up, such as 5000, 10k or 1m"
    count = _parse_quantity(text, _COUNTS, expected)
    if count != int(count):
        raise InputError(f"{quote(text)} is not {expected}.")
    return int(count)


def parse_length(text: str) -> float:
    return float(_parse_quantity(text, {"": 1}, "a length from 0 up, such as 16 or 0.5"))


def parse_seconds(text: str, default_unit: str = "s") -> float:
    """Parse a duration into seconds. A number without a unit is in `default_unit`."""
    return float(
        _parse_quantity(text, _SECONDS | {"": _SECONDS[default_unit]}, "a time, such as 2ms or 30s")
    )


def parse_milliseconds(text: str) -> float:
    return round(1e3 * parse_seconds(text, default_unit="ms"), 9)


def parse_nanoseconds(text: str) -> float:
    nanoseconds = round(1e9 * parse_seconds(text, default_unit="ns"), 6)
    if nanoseconds > _MAX_TEST_COST_NS:
        raise InputError(f"{quote(text)} is over a millisecond. Give one box test's time, as 20ns.")
    return nanoseconds


def parse_bytes(text: str) -> int:
    """Parse an amount of memory. A number without a unit is in megabytes."""
    return int(_parse_quantity(text, _BYTES, "an amount of memory, such as 500MB or 2GB"))


def parse_percent(text: str) -> float:
    """Parse a percentage into a fraction, so that both 10% and 10 give 0.1."""
    fraction = float(_parse_quantity(text, {"%": 0.01, "": 0.01}, "a percentage, such as 10%"))
    if "%" not in text and 0 < fraction < 0.01:
        raise InputError(f"{quote(text)} could be a share or a percentage. Add a % sign.")
    return fraction


def parse_world(text: str) -> tuple[float, ...]:
    """Parse a box from its min and max corners, or from its size with a corner at the origin."""
    try:
        numbers = [float(part) for part in re.split(r"\s*[,x×\s]\s*", text.strip("[]() ").lower())]
    except ValueError:
        numbers = []
    numbers = [0.0] * len(numbers) + numbers if len(numbers) < 4 else numbers
    low, high = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    if len(numbers) not in (4, 6) or not all(
        -1e30 < a < b < 1e30 for a, b in zip(low, high, strict=True)
    ):
        raise InputError(f"{quote(text)} is not a box. Write xmin,ymin,xmax,ymax, or 800x600.")
    return tuple(numbers)


def format_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
