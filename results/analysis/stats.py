"""Intervals and tests. The unit is a replay: frames are correlated, so they are not samples."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from scipy import special  # scipy.stats would add a second to every start

from ..store.records import METHOD

LEVEL = 0.95
MIN_GAP = 0.005  # Two processes of the same code can differ by this much in every round.
TRIMMED_SHARE = 0.2  # When rounds are trimmed, this share is dropped at each end.
# Suggest extra rounds, since the bare minimum would decide a comparison only half the time.
_SAFETY_FACTOR = 1.4
Conclusion = Literal["faster", "slower", "tie", "undecided"]


class Rules(NamedTuple):
    tie_margin: float  # Two times are equal if the whole interval of their ratio lies within this.
    min_rounds_to_trim: float  # With at least this many rounds, the most extreme are dropped.


# Each timing method has its rules, so that an older run keeps its figures and verdicts.
RULES = {METHOD: Rules(0.02, 7), "turns": Rules(0.03, 10), "replays": Rules(0.03, math.inf)}


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # None if there was a single sample
    high: float | None = None


@dataclass(frozen=True)
class Ratio(Estimate):
    """One time divided by another."""

    samples: int = 1
    level: float = LEVEL
    tie_margin: float = RULES[METHOD].tie_margin

    @property
    def conclusion(self) -> Conclusion | None:
        if self.low is None or self.high is None:
            return None
        if self.low >= 1 / (1 + self.tie_margin) and self.high <= 1 + self.tie_margin:
            return "tie"
        if self.low > 1 + MIN_GAP:
            return "slower"
        return "faster" if self.high < 1 / (1 + MIN_GAP) else "undecided"

    def samples_to_settle(self) -> int | None:
        """How many samples would decide the comparison, if the noise and the gap stay the same."""
        if self.conclusion != "undecided" or self.high is None:
            return None
        gap = abs(math.log(self.value))
        needed = max(gap - math.log1p(MIN_GAP), math.log1p(self.tie_margin) - gap)
        spread = math.log(self.high / self.value) / _half_width(self.samples, self.level)
        samples = self.samples + 1
        while spread * _half_width(samples, self.level) > needed / _SAFETY_FACTOR:
            samples += samples // 4 + 1
        return math.ceil(float(f"{samples:.2g}"))

    def inverse(self) -> "Ratio":
        low, high = self.high and 1 / self.high, self.low and 1 / self.low
        return replace(self, value=1 / self.value, low=low, high=high)


def _half_width(samples: int, level: float) -> float:
    """Half the width of Student's t interval, in standard deviations."""
    return float(special.stdtrit(samples - 1, (1 + level) / 2)) / math.sqrt(samples)


def mean_interval(values: Sequence[float], level: float = LEVEL, trimmed: int = 0) -> Estimate:
    """Student's t interval, or Tukey and McLaughlin's if `trimmed` values are cut from each end."""
    kept = sorted(values)[trimmed : len(values) - trimmed]
    mean = statistics.fmean(kept)
    if len(values) < 2:
        return Estimate(mean)
    spread = statistics.stdev([kept[0]] * trimmed + kept + [kept[-1]] * trimmed)
    half_width = (
        _half_width(len(kept), level) * spread * math.sqrt((len(values) - 1) / (len(kept) - 1))
    )
    return Estimate(mean, mean - half_width, mean + half_width)


def ratio_interval(
    log_ratios: Sequence[float], comparisons: int = 1, method: str = METHOD
) -> Ratio:
    """The ratio from paired rounds. It uses logarithms, because noise multiplies times.

    Bonferroni's correction widens the interval, so that those of all `comparisons` hold together.
    With many rounds the most extreme are dropped, since in those the machine slowed only one side.
    """
    count, level, rules = len(log_ratios), 1 - (1 - LEVEL) / comparisons, RULES[method]
    trimmed = int(TRIMMED_SHARE * count) if count >= rules.min_rounds_to_trim else 0
    logs = mean_interval(log_ratios, level, trimmed)
    if logs.low is None or logs.high is None:
        return Ratio(math.exp(logs.value))
    low, high = math.exp(max(logs.low, -99)), math.exp(min(logs.high, 99))
    return Ratio(math.exp(logs.value), low, high, count, level, rules.tie_margin)


def slower_p_value(old: Sequence[float], new: Sequence[float]) -> float | None:
    """Welch's one-sided test, on logarithms, that the new times are longer than the old."""
    if len(old) < 2 or len(new) < 2 or min(*old, *new) <= 0:
        return None
    groups = [[math.log(value) for value in values] for values in (old, new)]
    change = statistics.fmean(groups[1]) - statistics.fmean(groups[0])
    variances = [statistics.variance(group) / len(group) for group in groups]
    if sum(variances) < 1e-24:
        return 0.0 if change > 1e-12 else 0.5 if change > -1e-12 else 1.0
    degrees_of_freedom = sum(variances) ** 2 / sum(
        s**2 / (len(g) - 1) for s, g in zip(variances, groups, strict=True)
    )
    return float(special.stdtr(degrees_of_freedom, -change / math.sqrt(sum(variances))))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which limits the chance of any false alarm among many tests."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min((len(p_values) - rank) * p_values[index], 1))
        adjusted[index] = highest
    return adjusted
