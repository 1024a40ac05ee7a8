"""Intervals and tests. The unit is a replay: frames are correlated, so they are not samples."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special  # scipy.stats would add a second to every start

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # None if there was a single sample
    high: float | None = None

    @property
    def verdict(self) -> str | None:
        """For a ratio of times: how the first compares with the second."""
        if self.low is None or self.high is None:
            return None
        return "slower" if self.low > 1 else "faster" if self.high < 1 else "tie"

    def inverse(self) -> "Estimate":
        if not (self.low and self.high):
            return Estimate(1 / self.value)
        return Estimate(1 / self.value, 1 / self.high, 1 / self.low)


def mean_interval(values: Sequence[float]) -> Estimate:
    """Student's t interval."""
    mean = statistics.fmean(values)
    if len(values) < 2:
        return Estimate(mean)
    quantile = float(special.stdtrit(len(values) - 1, (1 + LEVEL) / 2))
    reach = quantile * statistics.stdev(values) / math.sqrt(len(values))
    return Estimate(mean, mean - reach, mean + reach)


def ratio_interval(log_ratios: Sequence[float]) -> Estimate:
    """From paired rounds. Noise multiplies times, so it adds to their logarithms."""
    logs = mean_interval(log_ratios)
    if logs.low is None or logs.high is None:
        return Estimate(math.exp(logs.value))
    return Estimate(
        math.exp(logs.value), math.exp(max(logs.low, -99)), math.exp(min(logs.high, 99))
    )


def slower_p_value(old: Sequence[float], new: Sequence[float]) -> float | None:
    """Welch's one-sided test, on logarithms, that the new times are longer than the old."""
    if len(old) < 2 or len(new) < 2 or min(*old, *new) <= 0:
        return None
    groups = [[math.log(value) for value in values] for values in (old, new)]
    change = statistics.fmean(groups[1]) - statistics.fmean(groups[0])
    spreads = [statistics.variance(group) / len(group) for group in groups]
    if sum(spreads) < 1e-24:
        return 0.0 if change > 1e-12 else 0.5 if change > -1e-12 else 1.0
    freedom = sum(spreads) ** 2 / sum(
        s**2 / (len(g) - 1) for s, g in zip(spreads, groups, strict=True)
    )
    return float(special.stdtr(freedom, -change / math.sqrt(sum(spreads))))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false alarm among them stays at the level."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min((len(p_values) - rank) * p_values[index], 1))
        adjusted[index] = highest
    return adjusted
