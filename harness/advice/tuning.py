"""`cbench tune`: time a grid of one strategy's settings, then race the best against the default."""

import time

from ...core import InputError
from ...results.store.advice import Point, Tuning
from .space import space_of
from .stages import Stages, fastest

GRID_SECONDS, FINAL_SECONDS = 25, 10
SEMIFINALISTS, FINALISTS = 8, 3


def tune(spec: str, stages: Stages) -> Tuning:
    space = space_of(spec, stages.typical_frame(), stages.workers)
    if not space.axes:
        raise InputError(
            f"{spec} has no setting left to tune. Give its function or class keyword arguments, "
            'and their ranges as parameters = {"cell": (8, 256)}.'
        )
    points = {space.spec_at(point): point for point in space.grid()}
    stages.make_time_for(spec)
    started = time.monotonic()
    rows = stages.trial("first-look", [spec, *points], 1)
    if not fastest(rows):
        raise stages.none_ran(rows)
    rounds = int(GRID_SECONDS / (time.monotonic() - started))
    if rounds > 1:
        again = stages.trial("landscape", [row.strategy for row in fastest(rows)], min(rounds, 7))
        rows = list(({row.strategy: row for row in rows + again}).values())
    # The best of many noisy trials looks better than it is, so the best few meet twice more.
    leaders = [row.strategy for row in fastest(rows)[:SEMIFINALISTS]]
    leaders = [row.strategy for row in fastest(stages.trial("semifinal", leaders, 5))[:FINALISTS]]
    final = stages.final([spec, *leaders], FINAL_SECONDS)
    if not fastest(final):
        raise stages.none_ran(final)
    defaults = dict(space.defaults)
    for name, counter in (("cell", "cell_size"), ("max_depth", "depth")):
        if name in defaults and defaults[name] is None:  # what the strategy chose for itself
            defaults[name] = rows[0].counters.get(counter)
    return Tuning(
        strategy=spec,
        best=fastest(final)[0].strategy,
        best_settings=points.get(fastest(final)[0].strategy, {}),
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
