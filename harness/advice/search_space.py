"""The settings of a strategy that are worth trying."""

import itertools
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ...core import Frame, Parameter
from ...strategies.spec import settings_of, with_settings
from ..workers.call import JobFailed
from ..workers.pool import Workers

POINTS_PER_RANGE = 7
MAX_CONFIGURATIONS = 64


@dataclass
class SearchSpace:
    spec: str
    axes: dict[str, list[Any]]
    defaults: dict[str, Any]  # None where the strategy chooses from the scene

    def grid(self, coarse: bool = False) -> list[dict[str, Any]]:
        """Every combination. If that is too many, combine two axes and vary the rest one by one."""
        axes = {name: _thinned(values) if coarse else values for name, values in self.axes.items()}
        is_small = math.prod(map(len, axes.values())) <= (16 if coarse else MAX_CONFIGURATIONS)
        names = list(axes) if is_small else list(axes)[:2]
        combinations = itertools.product(*(axes[name] for name in names))
        points = [dict(zip(names, values, strict=True)) for values in combinations]
        points += [{name: value} for name in axes if name not in names for value in axes[name]]
        return [point for point in points if point]

    def around(self, point: dict[str, Any]) -> list[dict[str, Any]]:
        """The points one step away along each axis."""
        neighbours = []
        for name, values in self.axes.items():
            index = values.index(point[name]) if point.get(name) in values else None
            steps = values if index is None else values[max(index - 1, 0) : index + 2]
            neighbours += [point | {name: value} for value in steps if value != point.get(name)]
        return neighbours

    def spec_at(self, point: dict[str, Any]) -> str:
        return with_settings(self.spec, point)


def _thinned(values: list[Any]) -> list[Any]:
    return values if len(values) < 5 else values[1::2]


def space_of(spec: str, frame: Frame, workers: Workers) -> SearchSpace:
    """The search space of a strategy's parameters, without those that the spec already sets."""
    try:
        declared = workers.describe(spec, 10).parameters
    except JobFailed as failure:
        raise failure.as_fault(spec) from None
    fixed = settings_of(spec)
    axes = {p.name: _values_to_try(p, frame) for p in declared if p.name not in fixed}
    axes = {name: values for name, values in axes.items() if len(values) > 1}
    return SearchSpace(spec, axes, {p.name: p.default for p in declared if p.name in axes})


def _values_to_try(parameter: Parameter, frame: Frame) -> list[Any]:
    tries, default, low, high = parameter.tries, parameter.default, parameter.low, parameter.high
    is_integer = parameter.type in (int, Real)
    if tries is not None:
        unit = _unit_length(parameter.unit, frame)
        return list(tries) if unit is None else sorted({_round_up(unit * k) for k in tries})
    if parameter.choices or parameter.type is bool:
        return list(parameter.choices or (False, True))
    if low is not None and high is not None:
        spacing = np.geomspace if low > 0 and high > 12 * low else np.linspace
        values = spacing(low, high, POINTS_PER_RANGE).tolist()
    elif isinstance(default, int | float) and default > 0:
        values = [default * 2.0**power for power in range(-2, 3)]
        values = [v for v in values if (low is None or v >= low) and (high is None or v <= high)]
    else:
        return []
    rounded = {max(round(v), low is None) if is_integer else float(f"{v:.2g}") for v in values}
    rounded |= {default} if isinstance(default, int | float) else set()
    inside = {v for v in rounded if (low is None or v >= low) and (high is None or v <= high)}
    return sorted({int(v) if is_integer else v for v in inside})


def _unit_length(name: str | None, frame: Frame) -> float | None:
    if name is None:
        return None
    low, high = np.hsplit(frame.boxes.astype(np.float64) / 2, 2)
    longest = 2 * np.minimum((high - low).max(axis=1), 1e290) if len(frame) else np.ones(1)
    spacing = np.ptp(low).item() / len(frame) ** (1 / frame.dims) if len(frame) else 0
    return float(longest.max() if name == "largest" else np.median(longest)) or spacing or 1.0


def _round_up(length: float) -> float | int:
    """Round up to two digits. A cell size just too small would be raised, with a warning."""
    step = 10.0 ** (math.floor(math.log10(length)) - 1)
    rounded = float(f"{math.ceil(length / step - 0.01) * step:.2g}")
    return int(rounded) if rounded == int(rounded) and rounded < 1e15 else rounded
