"""`cbench recommend`: race everything, drop the clear losers, tune the rest, and confirm."""

from collections.abc import Sequence

from ...results.analysis.summary import Row, in_order
from ...results.store.advice import Baseline, Capacity, Recommendation
from ...results.store.records import FRAME_BUDGET_MS
from ...results.text.reasons import reasons
from ...strategies.registry import BUILTIN, PEERS, is_estimable, name_of, source_file
from ..workloads import choose_workload
from .capacity import capacity
from .layer_rules import layer_rules
from .library_snippets import library_lines
from .python_snippet import python_lines
from .search_space import space_of
from .stages import Stages

# These strategies take only an afternoon to write in an engine of one's own.
SIMPLE = ("brute", "layers", "grid", "grid-multi", "sweep", "quadtree")
# Tuning and noise together seldom make up for being this many times slower than the best.
CLEARLY_BEHIND = 3
SURVIVORS = 3
FINAL_SECONDS, CAPACITY_SECONDS, BASELINE_SECONDS = 10, 7, 90
_EXPECTED_SECONDS = {
    "first-round": 10,
    "second-round": 5,
    "tuning": 8,
    "fine-tuning": 10,
    "confirming": FINAL_SECONDS,
    "capacity": 2 * CAPACITY_SECONDS,
}


def _leaders(rows: Sequence[Row], max_ratio: float, max_count: int) -> list[Row]:
    order = in_order(rows)
    return [
        row
        for row in order[:max_count]
        if (row.ratio_to_best or 1) <= max_ratio * (order[0].ratio_to_best or 1)
    ]


def _simple_rows(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if name_of(row.strategy) in SIMPLE]


def _tune_survivors(survivors: list[str], stages: Stages) -> list[Row]:
    """Race a coarse grid of each survivor's settings, and then the neighbours of its best point."""
    frame = stages.typical_frame()
    spaces = [space_of(spec, frame, stages.workers) for spec in survivors]
    for space in spaces:
        # The grid's `neighbours=all` only tests each pair twice, so it is never worth trying.
        space.axes.pop("neighbours", None)
    grids = [{s.spec: {}} | {s.spec_at(p): p for p in s.grid(coarse=True)} for s in spaces]
    rows = stages.trial("tuning", [spec for grid in grids for spec in grid], 2)
    finer = []
    for space, grid in zip(spaces, grids, strict=True):
        best = in_order([row for row in rows if row.strategy in grid])[:2]
        neighbours = space.around(grid[best[0].strategy]) if best and grid[best[0].strategy] else []
        finer += [space.spec, *(row.strategy for row in best), *map(space.spec_at, neighbours[:4])]
    return stages.trial("fine-tuning", finer, 5)


def _finalists(first_round: Sequence[Row], user_specs: Sequence[str], stages: Stages) -> list[str]:
    contenders = [
        *_leaders(first_round, 2 * CLEARLY_BEHIND, 8),
        *_leaders(_simple_rows(first_round), 2 * CLEARLY_BEHIND, 4),
    ]
    second_round = stages.trial("second-round", [row.strategy for row in contenders], 3)
    best = _leaders(second_round, CLEARLY_BEHIND, SURVIVORS)
    survivors = [*best, *_leaders(_simple_rows(second_round), CLEARLY_BEHIND, SURVIVORS)]
    tuned = _tune_survivors(list(dict.fromkeys(row.strategy for row in survivors)), stages)
    # The user's own strategies also race in the final, if they can finish it.
    user_rows = [
        row for row in _leaders(first_round, 30, len(first_round)) if row.strategy in user_specs
    ]
    chosen = (*_leaders(tuned, 1.5, 3), *_leaders(_simple_rows(tuned), 1.3, 2), *best, *user_rows)
    return [row.strategy for row in chosen]


def _winners(final: Sequence[Row], stages: Stages) -> tuple[Row, Row | None, list[Capacity]]:
    """The fastest, the fastest simple one, and how many objects each fits in the budget."""
    budget, capacities = stages.timing.get("budget_ms", FRAME_BUDGET_MS), {}
    while True:  # Repeat, since a leader may turn out to be wrong at another size.
        order = [row for row in in_order(final) if row.strategy not in stages.wrong]
        if not order:
            raise stages.none_finished_error(final)
        winner, simple = order[0], next(iter(_simple_rows(order)), None)
        winners = {row.strategy: row for row in (winner, simple) if row and row.n}
        for spec in [spec for spec in winners if spec not in capacities]:
            capacities[spec] = capacity(winners[spec], budget, stages, CAPACITY_SECONDS)
        if not winners.keys() & stages.wrong:
            return winner, simple, [capacities[spec] for spec in winners]


def _baseline(spec: str, winner: Row, stages: Stages) -> Baseline | None:
    """Time a user's slow strategy beside the winner, on three frames or else on one.

    Returns None if the strategy fails for any reason but a timeout.
    """
    timeout = max(stages.timing.get("timeout", 0), BASELINE_SECONDS)
    for frames in dict.fromkeys([min(winner.frames, 3), 1]):
        source = stages.final_source.model_copy(update={"frames": frames})
        name = stages.unused_name("yours")
        user_row, winner_row = stages.trial(
            name, [spec, winner.strategy], 1, source, timeout=timeout
        )
        if user_row.status not in ("ok", "timeout") or not winner_row.ms_per_frame:
            return None
        if user_row.ms_per_frame or frames == 1:
            ms, finished = user_row.ms_per_frame or 1000 * timeout, user_row.status == "ok"
            return Baseline(
                frames=frames, ms=ms, finished=finished, winner_ms=winner_row.ms_per_frame
            )
    return None


def recommend(user_specs: Sequence[str], language: str, stages: Stages) -> Recommendation:
    """Race the user's strategies beside the built-ins and the installed peers, and pick one."""
    peers = [name for name, peer in PEERS.items() if peer.available]
    others = list(filter(is_estimable, BUILTIN)) if stages.estimating else [*BUILTIN, *peers]
    stages.expected_seconds = _EXPECTED_SECONDS
    first = stages.trial("first-round", [*others, *user_specs], 1)
    if not in_order(first):
        raise stages.none_finished_error(first)
    final = stages.final(_finalists(first, user_specs, stages), FINAL_SECONDS)
    winner, simple, capacities = _winners(final, stages)
    timed = {row.strategy for row in final if row.ranked}
    slow = [
        r.strategy
        for r in first
        if r.strategy in user_specs and (r.ranked or r.status == "timeout")
    ]
    baselines = {spec: _baseline(spec, winner, stages) for spec in slow if spec not in timed}
    run, frame = stages.folder.read(), stages.typical_frame()
    workload = choose_workload(run.settings.workload)
    rules, names = layer_rules(stages.scene), stages.scene.layer_names
    return Recommendation(
        winner=winner.strategy,
        simple=simple.strategy if simple else None,
        simple_file=source_file(simple.strategy) if simple else None,
        python=python_lines(winner.strategy, workload, frame, names, rules),
        libraries=library_lines(workload, frame, names, rules.collides),
        language=language,
        held_out=stages.held_out,
        reasons=reasons(winner, simple, first, run.workload.found),
        capacity=capacities,
        first_round={row.strategy: row.ms_per_frame if row.ranked else row.status for row in first},
        own=[row.strategy for row in first if row.strategy in user_specs],
        baselines={spec: baseline for spec, baseline in baselines.items() if baseline},
        wrong=stages.wrong,
        failures=stages.failures_in_words(),
    )
