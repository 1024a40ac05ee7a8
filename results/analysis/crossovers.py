"""Where, along a varied number, one strategy overtakes another."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

from .stats import Ratio
from .summary import Row, ratio
from .sweep import ParameterSweep

_Points = list[tuple[float, Ratio]]


@dataclass
class Crossover:
    scenario: str
    key: str
    faster_below: str  # This and the next are specs.
    faster_above: str
    at: float
    low: float
    high: float


def crossovers_of(sweep: ParameterSweep) -> list[Crossover]:
    """One lies between two values at which the lead is sure and opposite. The faster come first."""
    if len(sweep.axes) > 1 or not sweep.axes[0].is_numeric:
        return []
    axis, found = sweep.axes[0], []
    for first, second in combinations(sweep.curves().values(), 2):
        points = [(axis.values[axis.index_of(a)], each) for a, each in ratios_of(first, second)]
        is_estimate = all(row.estimated for row in first + second if row.ranked)
        sure = [k for k, (_, each) in enumerate(points) if _is_sure(each, is_estimate)]
        for start, end in pairwise(sure):
            if (points[start][1].value < 1) == (points[end][1].value < 1):
                continue
            below, above = first[0].strategy, second[0].strategy
            if points[start][1].value > 1:
                below, above = above, below
            place = _locate(points[start : end + 1], axis.is_logarithmic)
            rank = sum(row.rank or len(sweep.rows) for row in first + second)
            found.append((rank, Crossover(first[0].scenario, axis.key, below, above, *place)))
    return [crossover for _, crossover in sorted(found, key=lambda each: each[0])]


def _is_sure(lead: Ratio, is_estimate: bool) -> bool:
    """Estimates come from counts, which have no noise."""
    return lead.value != 1 if is_estimate else lead.conclusion in ("faster", "slower")


def ratios_of(first: list[Row], second: list[Row]) -> list[tuple[Row, Ratio]]:
    """Each row of the first curve that has a time over the second's, with that ratio."""
    both = [(a, b) for a, b in zip(first, second, strict=True) if a.ranked and b.ranked]
    return [(a, found) for a, b in both if (found := ratio(a, b))]


def _locate(points: _Points, is_logarithmic: bool) -> tuple[float, float, float]:
    """The crossing and its interval, which covers both the noise and the gap between two values.

    What happens between two values is unknown, so the interval holds the crossings of lines that
    are straight on a linear axis, and on a logarithmic one.
    """
    xs = [x for x, _ in points]
    middle = [each.value for _, each in points]
    curves = [
        middle,
        [each.low or each.value for _, each in points],
        [each.high or each.value for _, each in points],
    ]
    scales = (False, True) if xs[0] > 0 else (False,)
    bounds = [x for curve in curves for scale in scales for x in _crossings(xs, curve, scale)]
    crossings = _crossings(xs, middle, is_logarithmic)
    return crossings[len(crossings) // 2], min(bounds), max(bounds)


def _crossings(xs: list[float], ratios: list[float], is_logarithmic: bool) -> list[float]:
    found = []
    for (x, before), (next_x, after) in pairwise(zip(xs, ratios, strict=True)):
        if (before < 1) != (after < 1):
            share = math.log(before) / math.log(before / after)
            found.append(x * (next_x / x) ** share if is_logarithmic else x + (next_x - x) * share)
    return found
