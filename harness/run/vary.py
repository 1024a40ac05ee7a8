"""`--vary key=values`: a scenario at each of several values of one or two of its keys."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...core import InputError, LimitError
from ...core.errors import quote
from ...core.units import parse_count
from ...results.store.records import Source
from ...scenarios.generator.document import Document
from ...scenarios.generator.generate import group_counts
from ...scenarios.generator.schema import Scenario
from ...scenarios.source import is_generated, read_scenario

MAX_AXES = 2
MAX_VALUES = 50
MAX_POINTS = 400
_DEFAULT_STEPS = 7
_GEOMETRIC_FROM = 8  # The steps of a range that spans this factor are equal ratios.
_RANGE = re.compile(r"([^,\[{]+?)\.\.([^,:]+)(?::(.*))?")
# For each of these fields of a source: the scenario's key that it overrides, and its flag.
_FLAGS = {"sizes": ("n", "--n"), "frames": ("frames", "--frames"), "seed": ("seed", "--seed")}
Vary = dict[str, list[Any]]


def parse_vary(settings: Iterable[str]) -> Vary:
    vary: Vary = {}
    for setting in settings:
        key, _, text = (part.strip() for part in setting.partition("="))
        try:
            if not key or not text:
                raise InputError("write a key and its values, as speed=1,4,16 or speed=1..64.")
            if key.lower() in map(str.lower, vary):
                raise InputError("that key is varied twice. List all its values at once.")
            vary[key] = parse_values(text)
        except InputError as error:
            raise type(error)(f"--vary {quote(setting)}: {error}") from None
    return vary


def parse_values(given: Any) -> list[Any]:
    """From a list, or from the text of a list or a range. Numbers are put in order."""
    if isinstance(given, str) and (match := _RANGE.fullmatch(given)):
        given = _range(*match.groups())
    elif isinstance(given, str):
        if re.search(r",0\d", given):
            raise InputError("commas separate values. Write 10000 or 10k, and 0.05 with a point.")
        given = Document(f"[{given}]", "its values").data
    values = []
    for value in map(_number_if_any, given if isinstance(given, list) else [given]):
        if value not in values:
            values.append(value)
        if len(values) > MAX_VALUES:
            raise LimitError(f"that is past the limit of {MAX_VALUES} values. Give fewer.")
    if len(values) < 2:
        raise InputError("give at least two values. For one, use --set.")
    return sorted(values) if all(map(_is_number, values)) else values


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _number_if_any(value: Any) -> Any:
    """Plain Python values, in which 5k and 10% are numbers."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value[:-1]) / 100 if value.endswith("%") else parse_count(value)
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(f"{quote(value)} is no value for a scenario. Leave it out.") from None


def _range(first: str, last: str, count: str | None) -> list[Any]:
    parts = first, last, count or str(_DEFAULT_STEPS)
    low, high, steps = (_number_if_any(Document(part, "its range").data) for part in parts)
    if not (_is_number(low) and _is_number(high) and type(steps) is int and steps > 1):
        raise InputError("write a range as LEAST..MOST, or LEAST..MOST:STEPS, such as 1..64:4.")
    if steps > MAX_VALUES:
        raise LimitError(f"{steps:,} steps is past the limit of {MAX_VALUES}. Give fewer.")
    low, high = sorted((low, high))
    spaced = np.geomspace if 0 < _GEOMETRIC_FROM * low <= high else np.linspace
    inner = spaced(float(low), float(high), steps)[1:-1].tolist()
    # The steps are rounded to two digits, or to more where the range is narrow beside its ends.
    digits = 2 + max(round(math.log10(max(abs(high), abs(low)) / (high - low or 1) or 1)), 0)
    inner = [float(f"{value:.{digits + (steps > _DEFAULT_STEPS)}g}") for value in inner]
    if type(low) is type(high) is int and high - low >= steps - 1:
        inner = list(map(round, inner))
    return [low, *inner, high]


def varied_sources(sources: Sequence[Source], vary: Vary) -> list[Source]:
    """A source for each scenario at each point. Every one is validated, and none is generated."""
    has_sizes = any(len(source.sizes) > 1 for source in sources)
    if len(vary) + has_sizes > MAX_AXES:
        raise InputError("--vary draws two things at most: two keys, or one key and several --n.")
    scenes = sum(len(source.sizes) or 1 for source in sources)
    if (count := scenes * math.prod(map(len, vary.values()))) > MAX_POINTS:
        raise LimitError(
            f"--vary asks for {count:,} scenes, past the limit of {MAX_POINTS}. Give fewer values."
        )
    points = [dict(zip(vary, each, strict=True)) for each in itertools.product(*vary.values())]
    varied = []
    for source in sources:
        _check_can_vary(source, vary)
        scenarios = [_validated(source, point) for point in points]
        _check_each_key_matters(source, vary, points, scenarios)
        _check_counts_fit(source, points, scenarios)
        for point in points:
            changes = {"sets": [*source.sets, *_settings(point)], "varied": point}
            if "frames" in map(str.lower, vary):
                changes["most_rows"] = None
            varied.append(source.model_copy(update=changes))
    return varied


def _settings(point: dict[str, Any]) -> list[str]:
    return [f"{key}={json.dumps(value, separators=(',', ':'))}" for key, value in point.items()]


def _check_can_vary(source: Source, vary: Vary) -> None:
    if not is_generated(source.scenario):
        raise InputError(
            f"--vary changes a scenario, and {source.scenario} holds recorded boxes. Vary a "
            "built-in scenario that is like it, as `cbench inspect` measures them."
        )
    for setting in source.sets:
        if (key := setting.partition("=")[0].strip()).lower() in map(str.lower, vary):
            raise InputError(f"--set fixes {key}, which --vary would change. Give only one.")
    for field, (key, flag) in _FLAGS.items():
        if key in map(str.lower, vary) and getattr(source, field) not in (None, []):
            raise InputError(f"{flag} fixes {key}, which --vary would change. Give only one.")


def _validated(source: Source, point: dict[str, Any]) -> Scenario:
    try:
        return read_scenario(source.scenario, (*source.sets, *_settings(point)))
    except InputError as error:
        message = str(error)
        for setting in _settings(point):
            message = message.replace(f"--set {quote(setting)}", f"--vary {quote(setting)}")
        raise type(error)(message) from None


def _check_each_key_matters(
    source: Source, vary: Vary, points: list[dict[str, Any]], scenarios: list[Scenario]
) -> None:
    """A key may be overridden by the other one, or be one that no frame depends on."""
    unused: dict[str, Any] = dict.fromkeys(["name", "description", "workload", "version"], True)
    if source.wrap is not None:
        unused["world"] = {"wrap"}
    dumps = [scenario.model_dump_json(exclude=unused) for scenario in scenarios]
    for key in vary:
        others = [repr([v for k, v in point.items() if k != key]) for point in points]
        if len(set(zip(others, dumps, strict=True))) == len(set(others)):
            cause = ", or the other key undoes it" if len(vary) > 1 else ""
            raise InputError(
                f"--vary {key} changes no box of {source.scenario}{cause}. Vary another key."
            )


def _check_counts_fit(
    source: Source, points: list[dict[str, Any]], scenarios: list[Scenario]
) -> None:
    """A count that n has no room for is cut down, so a plot against it would be false."""
    columns = zip(*(scenario.groups for scenario in scenarios), strict=False)
    varied = [k for k, groups in enumerate(columns) if len({group.count for group in groups}) > 1]
    for point, scenario in zip(points, scenarios, strict=True):
        for n in source.sizes or [scenario.n]:
            counts = group_counts(scenario.model_copy(update={"n": n}))
            if any(scenario.groups[k].count not in (None, counts[k]) for k in varied):
                raise InputError(
                    f"--vary {' '.join(_settings(point))}: with n = {n:,}, that group would have "
                    "another count. Raise --n, or vary the group's share."
                )
