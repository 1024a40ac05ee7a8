"""Intervals and tests. The unit is a replay: frames are correlated, so they are not samples."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from scipy import special  # scipy.stats would add a second to every start

from ..store.records import METHOD

LEVEL = 0.95
LEAST_GAP = 0.005  # two processes of the same code can differ by this much, round after round
TRIMMED_SHARE = 0.2  # Of many rounds, this share is left out at each end.
# Ask for more rounds than just suffice, which would decide a question only half the time.
_CAUTION = 1.4
Conclusion = Literal["faster", "slower", "tie", "undecided"]


class Rules(NamedTuple):
    tie_margin: float  # Two times are equal if the whole interval of their ratio lies within this.
    trimmed_from: float  # From so many rounds up, the most extreme are left out.


# These are by timing method, so that a stored run keeps the figures and verdicts that it gave.
RULES = {METHOD: Rules(0.02, 7), "turns": Rules(0.03, 10), "replays": Rules(0.03, math.inf)}


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # None if there was a single sample
    high: float | None = None


@dataclass(frozen=True)
class Ratio(Estimate):
    """One time over another."""

    samples: int = 1
    level: float = LEVEL
    tie_margin: float = RULES[METHOD].tie_margin

    @property
    def conclusion(self) -> Conclusion | None:
        if self.low is None or self.high is None:
            return None
        if self.low >= 1 / (1 + self.tie_margin) and self.high <= 1 + self.tie_margin:
            return "tie"
        if self.low > 1 + LEAST_GAP:
            return "slower"
        return "faster" if self.high < 1 / (1 + LEAST_GAP) else "undecided"

    def samples_to_settle(self) -> int | None:
        """How many would decide it one way or the other, if the noise and the gap stay the same."""
        if self.conclusion != "undecided" or self.high is None:
            return None
        gap = abs(math.log(self.value))
        needed = max(gap - math.log1p(LEAST_GAP), math.log1p(self.tie_margin) - gap)
        spread = math.log(self.high / self.value) / _reach(self.samples, self.level)
        samples = self.samples + 1
        while spread * _reach(samples, self.level) > needed / _CAUTION:
            samples += samples // 4 + 1
        return math.ceil(float(f"{samples:.2g}"))

    def inverse(self) -> "Ratio":
        low, high = self.high and 1 / self.high, self.low and 1 / self.low
        return replace(self, value=1 / self.value, low=low, high=high)


def _reach(samples: int, level: float) -> float:
    """Half the width of Student's t interval, in standard deviations."""
    return float(special.stdtrit(samples - 1, (1 + level) / 2)) / math.sqrt(samples)


def mean_interval(values: Sequence[float], level: float = LEVEL, trimmed: int = 0) -> Estimate:
    """Student's t interval; or Tukey and McLaughlin's, without so many values at each end."""
    kept = sorted(values)[trimmed : len(values) - trimmed]
    mean = statistics.fmean(kept)
    if len(values) < 2:
        return Estimate(mean)
    spread = statistics.stdev([kept[0]] * trimmed + kept + [kept[-1]] * trimmed)
    reach = _reach(len(kept), level) * spread * math.sqrt((len(values) - 1) / (len(kept) - 1))
    return Estimate(mean, mean - reach, mean + reach)


def ratio_interval(
    log_ratios: Sequence[float], comparisons: int = 1, method: str = METHOD
) -> Ratio:
    """From paired rounds. Noise multiplies times, so it adds to their logarithms.

    The intervals of so many `comparisons` hold all together, by Bonferroni's rule. The most extreme
    of many rounds are left out, since in those the machine slowed only one of the two.
    """
    count, level, rules = len(log_ratios), 1 - (1 - LEVEL) / comparisons, RULES[method]
    trimmed = int(TRIMMED_SHARE * count) if count >= rules.trimmed_from else 0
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
