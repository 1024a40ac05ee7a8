"""A suite file: a whole matrix of strategies, scenarios and sizes that can be committed."""

import itertools
import math
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ...core import InputError
from ...core.units import parse_bytes, parse_milliseconds, parse_seconds
from ...results.store.records import Settings, Source, with_values
from ...scenarios.generator.document import Document, Key, Model, readable_version
from ...scenarios.generator.schema import (
    Count,
    FlagText,
    Frames,
    Length,
    Objects,
    Positive,
    WorkloadText,
)
from ...scenarios.source import is_generated, read_scenario
from ...strategies.registry import check_name
from ...strategies.spec import with_settings
from ..workloads import choose_workload
from .labels import assign_labels
from .plan import COMPARE_SIZES, make_settings, make_source
from .vary import parse_values, varied_sources

VERSION = 1
_MAX_COMBINATIONS = 10_000

_AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


def _string_as(key: str) -> BeforeValidator:
    """Accept a bare string in place of a mapping that has only `key`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _with_unit(parse: Callable[[str], float]) -> BeforeValidator:
    return BeforeValidator(lambda value: parse(str(value)))


class _StrategyEntry(Model):
    strategy: str
    label: str | None = None
    parameters: dict[str, Annotated[list[Any], _AS_LIST, Field(min_length=1)]] = Field(
        default_factory=dict
    )

    def labelled_specs(self) -> dict[str, str]:
        """One spec for each point of the parameter grid, with its label, or else itself."""
        if math.prod(map(len, self.parameters.values())) > _MAX_COMBINATIONS:
            raise InputError(f"the grid is past the limit of {_MAX_COMBINATIONS:,}. Thin it.")
        specs = {}
        for point in itertools.product(*self.parameters.values()):
            settings = dict(zip(self.parameters, point, strict=True))
            varied = {k: v for k, v in settings.items() if len(self.parameters[k]) > 1}
            spec = with_settings(self.strategy, settings)
            specs[spec] = with_values(self.label, varied) if self.label else spec
        return specs


class _SceneOptions(Model):
    """The options that a suite sets for all its scenarios, and that each scenario may override."""

    n: Annotated[list[Objects], _AS_LIST] | None = None
    frames: Frames | None = None
    seed: Count | None = None
    set: Annotated[list[str], _AS_LIST] | None = None
    collide: str | None = None
    dtype: Literal["float32", "float64"] | None = None
    wrap: FlagText | None = None


class _ScenarioEntry(_SceneOptions):
    scenario: str
    label: str | None = None
    columns: str | None = None
    box_size: Length | None = None
    tile_layers: str | None = None
    encoding: str | None = None
    world: FlagText | None = None


class _Suite(_SceneOptions):
    version: Annotated[Count, Field(ge=1)] = VERSION
    strategies: Annotated[
        list[Annotated[_StrategyEntry, _string_as("strategy")]], _AS_LIST, Field(min_length=1)
    ]
    scenarios: Annotated[
        list[Annotated[_ScenarioEntry, _string_as("scenario")]], _AS_LIST, Field(min_length=1)
    ]
    title: str | None = None
    vary: dict[str, Annotated[list[Any], BeforeValidator(parse_values)]] = Field(
        default_factory=dict
    )
    repeats: Annotated[Count, Field(ge=1)] | None = None
    seeds: Annotated[Count, Field(ge=1)] | None = None
    workload: WorkloadText | None = None
    probes: Annotated[Objects, Field(ge=1)] | None = None
    timeout: Annotated[Positive, _with_unit(parse_seconds)] | None = None
    max_memory: Annotated[int, _with_unit(parse_bytes), Field(gt=0)] | None = None
    budget: Annotated[Positive, _with_unit(parse_milliseconds)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _readable_version(cls, data: Any) -> Any:
        return readable_version(data, VERSION)


def read_suite(path: Path, scene_flags: dict[str, Any], run_flags: dict[str, Any]) -> Settings:
    """Flags win over the file. Paths in the file start from the file's own folder."""
    try:
        document = Document.read(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    suite = document.validate(_Suite)
    specs, sources = {}, []
    vary = run_flags.get("vary") or suite.vary
    with chdir(path.parent):
        key: Key = ("strategies", 0)
        try:
            for index, strategy in enumerate(suite.strategies):
                key = "strategies", index
                check_name(strategy.strategy)
                specs |= strategy.labelled_specs()
                assign_labels(list(specs), list(specs.values()))
            for index, scenario in enumerate(suite.scenarios):
                key = "scenarios", index
                sources.append(_source(suite, scenario, scene_flags, bool(vary)))
                names = [source.label or source.scenario for source in sources]
                if names.count(names[-1]) > 1:
                    raise InputError("this scenario is listed twice. Give each its own `label`.")
            if vary is suite.vary and vary:
                key = ("vary",)
                varied_sources(sources, vary)
            key = ("workload",)
            workload = choose_workload(suite.workload, suite.probes)
        except InputError as error:
            raise document.error(key, str(error)) from None
    from_file = suite.model_dump(include={"repeats", "seeds", "timeout", "title"})
    from_file |= {"max_memory": suite.max_memory, "budget_ms": suite.budget}
    options: dict[str, Any] = from_file | _without_unset(run_flags) | {"vary": vary}
    labels = options.get("labels", ())
    options["labels"] = [*labels, *list(specs.values())[len(labels) :]]
    file_has_workload = suite.workload or suite.probes
    if (
        file_has_workload
        and "probes" not in options
        and options.get("workload", workload.name) == workload.name
    ):
        # Keep the file's settings for the workload, since the flags do not choose another.
        options["workload"] = workload.spec
    return make_settings("compare", list(specs), sources, directory=path.parent, **options)


def _without_unset(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, (), [])}


def _source(
    suite: _Suite, scenario: _ScenarioEntry, flags: dict[str, Any], is_varied: bool
) -> Source:
    shared = suite.model_dump(include=set(_SceneOptions.model_fields))
    if not is_generated(scenario.scenario):
        # Leave out the sizes and keys that are meant for generated scenes.
        shared |= {"n": None, "set": None}
    options = _without_unset(shared) | _without_unset(scenario.model_dump(exclude={"scenario"}))
    options["sets"] = [*(shared["set"] or []), *(scenario.set or []), *flags.get("sets", ())]
    options.pop("set", None)
    options |= _without_unset(flags | {"sets": None})
    if is_generated(scenario.scenario):
        read_scenario(scenario.scenario, tuple(options["sets"]))
    sweep = () if is_varied else COMPARE_SIZES
    return make_source("compare", scenario.scenario, options.pop("n", ()), sweep, **options)
