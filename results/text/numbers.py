"""How numbers and ratios are written."""

import math

from ..analysis.stats import Ratio

NOTHING = "–"


def figure(value: float | None, digits: int = 3) -> str:
    """Format to `digits` significant digits. Only extreme values get an exponent."""
    if value is None:
        return NOTHING
    if value == 0 or not 1e-7 < abs(value) < 1e15:
        return f"{value:.{digits}g}"
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(rounded))), 0)}f}"


def count(value: float | None) -> str:
    return f"{value:,.0f}" if value is not None and value == round(value) else figure(value)


def short(value: float | None) -> str:
    """Abbreviate a number, such as 1,234,567 to 1.23M."""
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value is not None and 0.9995 * size <= abs(value) < 1e15:
            return f"{value / size:.3g}{letter}"
    return count(value)


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    if 0.999 < share < 1:  # Use enough decimals that it does not round to 100%.
        return f"{100 * share:.{math.ceil(-math.log10(1 - share)) - 1}f}%"
    return f"{figure(100 * share, 2 if abs(share) < 0.1 else 3)}%"


def describe_ratio(ratio: Ratio) -> str:
    """A ratio of times, as "3.1× faster, 2.9 to 3.3"."""
    if ratio.conclusion == "tie":
        return f"tie, within {ratio.tie_margin:.0%}"
    if ratio.conclusion == "undecided":
        return f"cannot tell, {figure(ratio.low)} to {figure(ratio.high)}×"
    word, shown = ("faster", ratio.inverse()) if ratio.value < 1 else ("slower", ratio)
    digits = 3 if shown.value < 2 else 2
    text = f"{figure(shown.value, digits)}× {word}"
    if shown.low is None:
        return text
    return f"{text}, {figure(shown.low, digits)} to {figure(shown.high, digits)}"
