"""`cbench tune`: time a grid of one strategy's settings, then race the best against the default."""

import time

from ...core import InputError
from ...results.analysis.summary import Row, in_order
from ...results.store.advice import Point, Tuning
from ...strategies.registry import name_of
from ...strategies.spec import EXEC
from .search_space import space_of
from .stages import Stages

GRID_SECONDS, FINAL_SECONDS = 25, 10
SEMIFINALISTS, FINALISTS = 8, 3
_EXPECTED_SECONDS = {
    "default": 1,
    "first-look": 6,
    "landscape": GRID_SECONDS,
    "semifinal": 4,
    "confirming": FINAL_SECONDS,
}
_PYTHON_REMEDY = (
    "Give its function or class keyword arguments, and their ranges as "
    'parameters = {"cell": (8, 256)}.'
)
_PROGRAM_REMEDY = (
    'Take a number from setting("cell", 32, 8, 256), which names its default, least and most, as '
    "`cbench new strategy --lang js` shows. A program that speaks the protocol itself says "
    "`setting cell 32 8 256` before its `ready` line."
)


def _run_trials(spec: str, candidates: list[str], stages: Stages) -> tuple[list[Row], list[str]]:
    """Return a row for each setting, with the default's first, and the specs of the finalists."""
    default = stages.calibrate_timeout(spec)
    if stages.estimating and default.ranked and not default.estimated:
        raise InputError(
            f"{spec} counts no insertions, so its time cannot be estimated. "
            "Leave out --test-cost, and it is tuned by its real time."
        )
    started = time.monotonic()
    rows = stages.trial("first-look", list(dict.fromkeys([spec, *candidates])), 1)
    if not in_order(rows):
        raise stages.none_finished_error(rows)
    rounds = int(GRID_SECONDS / (time.monotonic() - started))
    if rounds > 1 and not stages.estimating:
        repeated = stages.trial(
            "landscape", [row.strategy for row in in_order(rows)], min(rounds, 7)
        )
        rows = list(({row.strategy: row for row in rows + repeated}).values())
    # The best of many noisy trials looks better than it is, so the leaders race twice more.
    leaders = [row.strategy for row in in_order(rows)[:SEMIFINALISTS]]
    semifinal = stages.trial("semifinal", leaders, 5)
    return rows, [row.strategy for row in in_order(semifinal)[:FINALISTS]]


def tune(spec: str, stages: Stages) -> Tuning:
    space = space_of(spec, stages.typical_frame(), stages.workers)
    if not space.axes:
        remedy = _PROGRAM_REMEDY if name_of(spec) == EXEC else _PYTHON_REMEDY
        raise InputError(f"{spec} has no setting left to tune. {remedy}")
    # The default point races under the bare spec, so that it does not race against itself.
    points = {
        spec if point.items() <= space.defaults.items() else space.spec_at(point): point
        for point in space.grid()
    }
    stages.expected_seconds = _EXPECTED_SECONDS
    rows, leaders = _run_trials(spec, list(points), stages)
    final = stages.final([spec, *leaders], FINAL_SECONDS)
    if not in_order(final):
        raise stages.none_finished_error(final)
    defaults = dict(space.defaults)
    for name, counter in (("cell", "cell_size"), ("max_depth", "depth")):
        if name in defaults and defaults[name] is None:
            # Report the value that the strategy chose for itself.
            defaults[name] = rows[0].counters.get(counter)
    return Tuning(
        strategy=spec,
        best=in_order(final)[0].strategy,
        best_settings=points.get(in_order(final)[0].strategy, {}),
        defaults=defaults,
        axes=space.axes,
        points=[
            Point(settings=points[r.strategy], status=r.status, ms=r.ms_per_frame)
            for r in rows
            if r.strategy in points
        ],
        held_out=stages.held_out,
        failures=stages.failures_in_words(),
    )
