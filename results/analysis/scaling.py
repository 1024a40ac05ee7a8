"""How time grows with n, and where a strategy overtakes brute force."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..store.records import METHOD
from .summary import Row, ratio

BASELINE = "brute"
FIT_SPAN = 32  # The fit covers the sizes from the largest n down to n / FIT_SPAN.


@dataclass
class Scaling:
    strategy: str
    scenario: str
    exponent: float | None = None  # time grows as n to this power
    tests_exponent: float | None = None
    fitted_from: int | None = None
    fitted_to: int | None = None
    overtakes_brute_at: int | None = None
    overtakes_brute: str | None = None  # "at" that n, "before" it (the smallest), or "never"
    fits_budget: int | None = None  # the objects at which its time reaches the frame budget
    fits_budget_is: str | None = None  # "interpolated" between two sizes, or "extrapolated"
    net_exponent: float | None = None  # the exponent once the fixed cost is subtracted
    # The next two are the interval of `overtakes_brute_at`. An end outside the sizes run is None.
    overtakes_brute_low: int | None = None
    overtakes_brute_high: int | None = None
    varied: dict[str, Any] = field(default_factory=dict)
    scene: str = ""  # the name of its scene in tables and plots


def curves(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    """By scenario and strategy, the rows in order of n."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.scene, row.strategy].append(row)
    return {key: sorted(group, key=lambda row: row.n) for key, group in grouped.items()}


def fit_scaling(rows: list[Row], budget_ms: float) -> list[Scaling]:
    scalings, all_curves = [], curves(rows)
    for (scenario, strategy), curve in all_curves.items():
        if len(curve) < 2:
            continue
        scalings.append(
            scaling := Scaling(strategy, curve[0].scenario, varied=curve[0].varied, scene=scenario)
        )
        if any(row.status == "wrong" for row in curve):
            continue
        _fit_exponents(
            scaling, [row for row in curve if row.ranked and row.n and not row.overhead_dominates]
        )
        _fit_budget(scaling, [row for row in curve if row.ranked and row.n], budget_ms)
        if strategy != BASELINE and (scenario, BASELINE) in all_curves:
            _find_crossover(scaling, curve, all_curves[scenario, BASELINE])
    return scalings


def _fit_exponents(scaling: Scaling, usable: list[Row]) -> None:
    if len(usable) < 2:
        return
    top = [row for row in usable if row.n * FIT_SPAN >= usable[-1].n]
    top = top if len(top) > 1 else usable[-2:]

    def slope(values: list[float | None]) -> float | None:
        if not all(values):
            return None
        return float(np.polyfit(np.log([row.n for row in top]), np.log(np.array(values)), 1)[0])

    scaling.exponent = slope([row.ms_per_frame for row in top])
    scaling.net_exponent = slope([(row.ms_per_frame or 0) - (row.overhead_ms or 0) for row in top])
    scaling.tests_exponent = slope([row.tests_per_frame for row in top])
    scaling.fitted_from, scaling.fitted_to = top[0].n, top[-1].n


def _fit_budget(scaling: Scaling, curve: list[Row], budget_ms: float) -> None:
    points = [(row.n, row.ms_per_frame or 0) for row in curve]
    first_over = next((k for k, (_, ms) in enumerate(points) if ms > budget_ms), None)
    if first_over:
        (n, ms), (next_n, next_ms) = points[first_over - 1 : first_over + 1]
        exponent, how = math.log(next_ms / ms) / math.log(next_n / n), "interpolated"
    elif first_over is None and scaling.exponent:  # No strategy does better than O(n) for long.
        (n, ms), exponent, how = points[-1], max(scaling.exponent, 1), "extrapolated"
    else:
        return
    scaling.fits_budget = round(float(f"{n * (budget_ms / ms) ** (1 / exponent):.2g}"))
    scaling.fits_budget_is = how


def last_crossing(sizes: Sequence[int], ratios: Sequence[float]) -> float | None:
    """The n past which a ratio stays below 1, if straight lines join its points on log axes."""
    behind = [index for index, value in enumerate(ratios) if value >= 1]
    if not behind or behind[-1] == len(ratios) - 1:
        return None
    before, after = behind[-1], behind[-1] + 1
    share = math.log(ratios[before]) / math.log(ratios[before] / ratios[after])
    return sizes[before] * (sizes[after] / sizes[before]) ** share


def _two_digits(n: float | None) -> int | None:
    return None if n is None else round(float(f"{n:.2g}"))


def _comparisons(row: Row) -> int | None:
    """A crossover is one comparison, so it needs no correction. Older runs keep their old rule."""
    return 1 if row.method == METHOD else None


def _find_crossover(scaling: Scaling, curve: list[Row], brute: list[Row]) -> None:
    """Find the n from which the strategy stays ahead. A last lead within noise does not count."""
    points = {
        row.n: time_ratio
        for row, other in zip(curve, brute, strict=True)
        if row.n
        and row.ranked
        and other.ranked
        and (time_ratio := ratio(row, other, _comparisons(row)))
    }
    if not points:
        return
    sizes, ratios = list(points), list(points.values())
    if ratios[-1].value >= 1 or ratios[-1].conclusion in ("tie", "undecided"):
        scaling.overtakes_brute = "never"
        return
    crossing = last_crossing(sizes, [each.value for each in ratios])
    if crossing is None:
        scaling.overtakes_brute, scaling.overtakes_brute_at = "before", sizes[0]
        return
    scaling.overtakes_brute, scaling.overtakes_brute_at = "at", _two_digits(crossing)
    if all(each.low and each.high for each in ratios):
        # The interval ends where the ends of the ratio's own interval cross 1.
        lows, highs = [each.low or 1 for each in ratios], [each.high or 1 for each in ratios]
        scaling.overtakes_brute_low = _two_digits(last_crossing(sizes, lows))
        scaling.overtakes_brute_high = _two_digits(last_crossing(sizes, highs))
