"""Turning the user's options into the settings of a run, with every default filled in."""

from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from ...core import InputError
from ...results.store.records import FAIL_ABOVE, Settings, Source
from ...scenarios.generator.overrides import key_of
from ...scenarios.source import builtin_names, is_generated, read_scenario, stated_questions
from ...strategies.registry import innermost, is_builtin, is_estimable, name_of
from ...strategies.spec import EXEC, parse_spec, settings_of, with_settings
from ..workloads import choose_workload
from ..workloads.workload import Workload
from .labels import assign_labels
from .vary import Vary, varied_sources

CLASSICS = ("brute", "layers", "grid", "quadtree", "quadtree-split", "quadtree-dynamic")
COMPARE_SCENARIOS = ("uniform", "clustered", "line-straddling", "bullet-hell", "mostly-static")
COMPARE_SIZES = (20, 60, 200, 600, 2000, 6000, 20_000)
# The default race has five scenes, so it saves time on its large sizes, which play only every third
# round. The small ones are quick, and the crossovers depend on them.
DEFAULT_RACE_SIZES = (30, 100, 300, 1000, 3000, 10_000)
DEFAULT_RACE_ROUNDS, DEFAULT_RACE_LARGE_FROM = 7, 1000
# These are for --test-cost. With costly box tests, an index pays off at a few dozen objects.
ESTIMATE_SIZES = (6, 20, 60, 200, 600, 2000, 6000)
# In `compare`, a large built-in scene plays fewer frames, with at most this many rows in total.
MAX_ROWS = 12_000_000
MAX_ROWS_IF_SLOW = 600_000  # Any strategy but a built-in index may take seconds for a frame.
MAX_ROWS_IN_A_SWEEP = 100_000  # This limit applies when cbench chooses the sizes.
MAX_ROWS_IF_VARIED = 300_000
TIMEOUTS = {"run": 120.0, "compare": 20.0}
MIN_GATE_ROUNDS = 3
FILL_SECONDS, MAX_ROUNDS = 11, 200  # A quick race gets more rounds, and so tighter intervals.
MAX_SAMPLES = 1_000_000


def make_source(
    command: str,
    scenario: str,
    sizes: Sequence[int] | int | None,
    sweep: Sequence[int] = COMPARE_SIZES,
    **options: Any,
) -> Source:
    """In `compare`, a generated scene is run at the sizes of `sweep` unless told otherwise."""
    sizes = [sizes] if isinstance(sizes, int) else sizes or []
    source = Source(
        scenario=scenario,
        sizes=sorted(set(sizes)),
        **{key: value for key, value in options.items() if value is not None},
    )
    if command != "compare" or not is_generated(scenario):
        return source
    keys, changes = {key_of(setting) for setting in source.sets}, {}
    has_fixed_counts = all(
        g.count is not None or g.source for g in read_scenario(scenario, tuple(source.sets)).groups
    )
    if sweep and not sizes and "n" not in keys and not has_fixed_counts:
        changes["sizes"] = list(sweep)
    if source.frames is None and "frames" not in keys and scenario.lower() in builtin_names():
        changes["most_rows"] = MAX_ROWS_IN_A_SWEEP if "sizes" in changes else MAX_ROWS
    return source.model_copy(update=changes)


def compare_settings(
    strategies: Sequence[str],
    scenarios: Sequence[str],
    sizes: Sequence[int],
    scene_options: dict[str, Any],
    timing: dict[str, Any],
) -> Settings:
    """The settings of `compare`, which defaults to the classics and to COMPARE_SCENARIOS."""
    sweep = COMPARE_SIZES if scenarios else DEFAULT_RACE_SIZES
    strategies = strategies or CLASSICS
    if timing.get("test_cost_ns"):
        sweep, strategies = ESTIMATE_SIZES, [*strategies, *_tutorial_quadtrees(strategies)]
    if timing.get("vary"):  # The scenario keeps its own size, unless one is given.
        sweep, scenarios = (), scenarios or ["uniform"]
    sources = [
        make_source("compare", scenario, sizes, sweep, **scene_options)
        for scenario in scenarios or COMPARE_SCENARIOS
    ]
    settings = make_settings("compare", strategies, sources, **timing)
    if not scenarios and settings.fill_seconds:
        settings.repeats, settings.large_from = DEFAULT_RACE_ROUNDS, DEFAULT_RACE_LARGE_FROM
    return settings


def workload_for(
    sources: Sequence[Source], text: str | None, probes: int | None = None
) -> Workload:
    """The workload from the flags, or else from the scenarios or their recorded questions."""
    stated = {stated_questions(source.scenario, tuple(source.sets)) for source in sources}
    texts = {stated_text for stated_text, _ in stated}
    if text is None and probes is None and len(texts) > 1:
        raise InputError("the scenarios state different workloads. Choose one with --workload.")
    recorded = frozenset.intersection(*(kinds for _, kinds in stated)) if stated else ()
    return choose_workload(
        text or (next(iter(texts), None) if probes is None else None), probes, recorded
    )


def make_settings(
    command: str,
    strategies: Sequence[str],
    sources: Sequence[Source],
    workload: str | None = None,
    probes: int | None = None,
    directory: Path | None = None,
    vary: Vary | None = None,
    labels: Sequence[str] = (),
    **options: Any,
) -> Settings:
    with chdir(directory or Path()):
        chosen_workload = workload_for(sources, workload, probes)
        sources = [source for k, source in enumerate(sources) if source not in sources[:k]]
        if vary:
            sources = [
                _with_row_limit(each, MAX_ROWS_IF_VARIED) for each in varied_sources(sources, vary)
            ]
    fields = {key: value for key, value in options.items() if value is not None}
    fields.setdefault("timeout", TIMEOUTS.get(command, TIMEOUTS["compare"]))
    if "test_cost_ns" in fields and all(map(is_estimable, strategies)):
        fields.setdefault("repeats", 1)  # Every replay gives the same counts.
    if "baseline" in fields or "fail_above" in fields:
        if "test_cost_ns" in fields:
            raise InputError(
                "a gate compares measured times, not estimates. Leave out --test-cost."
            )
        fields["baseline"] = _baseline(strategies, fields.get("baseline"))
        strategies = [*strategies, fields["baseline"]]
        fields.setdefault("fail_above", FAIL_ABOVE)
        if max(fields.get("repeats", MIN_GATE_ROUNDS), fields.get("seeds", 1)) < MIN_GATE_ROUNDS:
            raise InputError(
                "a gate cannot be sure of anything in so few rounds. Give --repeats "
                f"{MIN_GATE_ROUNDS} or more."
            )
    if command == "compare" and len(strategies) > 1 and not {"repeats", "scheduler"} & set(fields):
        fields.setdefault("fill_seconds", FILL_SECONDS)
    if not all(map(_is_builtin_index, strategies)):
        sources = [_with_row_limit(source, MAX_ROWS_IF_SLOW) for source in sources]
    settings = Settings(
        command=command,
        strategies=list(dict.fromkeys(strategies)),
        sources=list(sources),
        vary=vary or {},
        labels=assign_labels(strategies, labels),
        workload=chosen_workload.spec,
        directory=str((directory or Path()).resolve()),
        **fields,
    )
    scenes = sum(len(source.sizes) or 1 for source in settings.sources) * settings.seeds
    if (samples := scenes * len(settings.strategies) * settings.repeats) > MAX_SAMPLES:
        raise InputError(
            f"that is {samples:,} replays, past the limit of {MAX_SAMPLES:,} in a run. "
            "Ask for fewer strategies, sizes, --seeds or --repeats."
        )
    return settings


def _tutorial_quadtrees(specs: Sequence[str]) -> list[str]:
    """An estimate is for the reader's own tree, which most likely searches as tutorials do."""
    plain = [s for s in specs if name_of(s) == "quadtree" and "search" not in settings_of(s)]
    return [with_settings(spec, {"search": "retrieve"}) for spec in plain]


def _is_builtin_index(spec: str) -> bool:
    return is_builtin(spec) and name_of(innermost(spec)) not in ("brute", "layers")


def _with_row_limit(source: Source, limit: int) -> Source:
    if source.most_rows is None:
        return source
    return source.model_copy(update={"most_rows": min(source.most_rows, limit)})


def _baseline(strategies: Sequence[str], requested: str | None) -> str:
    at_revision = [
        spec for spec in strategies if name_of(spec) != EXEC and parse_spec(spec).revision
    ]
    if requested is None and len(at_revision) != 1:
        raise InputError("--fail-above needs a baseline. Add --baseline mine.py@main.")
    baseline = requested or at_revision[0]
    if set(strategies) <= {baseline}:
        raise InputError(f"nothing races against {baseline}. Name yours with --strategy.")
    return baseline
