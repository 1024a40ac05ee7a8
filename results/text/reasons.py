"""Why a strategy won or lost, in words, from what was counted."""

from collections.abc import Sequence

from ..analysis.summary import Row
from .numbers import count, figure, percent

_USED = "used_"


def _tests_each(row: Row) -> str:
    return f"{count(round((row.tests_per_frame or 0) / max(row.n, 1), 1))} tests per object"


def explain(row: Row) -> str | None:
    """One strategy's counters as a sentence."""
    c, n, parts = row.counters, max(row.n, 1), []
    if used := {name[len(_USED) :]: share for name, share in c.items() if name.startswith(_USED)}:
        choice = max(used, key=used.__getitem__)
        parts.append(f"ran as {choice} in {percent(used[choice])} of the frames")
    if "awake" in c:
        parts.append(
            f"had to look at only the {percent(c['awake'] / n)} of objects that move"
            if c["awake"] < n / 2
            else f"found {percent(c['awake'] / n)} of objects moving"
        )
    if "in_root" in c:
        parts.append(
            f"left {percent(c['in_parents'] / n)} of objects stuck in parents, "
            f"{percent(c['in_root'] / n)} in the root"
        )
    if "max_occupancy" in c:
        parts.append(
            f"had cells {figure(c['cell_size'])} wide, with {figure(c['mean_occupancy'], 2)} "
            f"objects in each and {c['max_occupancy']:,.0f} in the fullest"
        )
    if "reinsertions" in c:
        parts.append(f"reinserted {percent(c['reinsertions'] / n)} of objects each frame")
    if c.get("layer_pairs", 0) > 1:
        parts.append(f"visited {c['layer_pairs']:.0f} pairs of layers")
    if c.get("strips"):
        parts.append(f"copied {percent(c['pieces'] / n - 1)} of objects into a second strip")
    if row.tests_per_frame is not None:
        parts.append(f"made {_tests_each(row)}")
    if not parts:
        return None
    if len(parts) == 1:
        return f"{row.strategy} {parts[0]}."
    return f"{row.strategy} {', '.join(parts[:-1])} and {parts[-1]}."


def reasons(winner: Row, simple: Row | None, first_round: Sequence[Row], noun: str) -> list[str]:
    """The winners, and the two that people usually reach for. `noun` is what was found."""
    told = {row.strategy.partition(":")[0]: row for row in (winner, simple) if row}
    found = [explain(row) for row in told.values()]
    for row in first_round:
        if row.strategy in ("grid", "quadtree") and row.strategy not in told:
            if row.ranked and row.ratio_to_best:
                behind = (
                    f" It took {figure(row.ratio_to_best, 2)}× the best time in the first round."
                )
                found.append(f"{explain(row)}{behind}")
            elif row.status == "timeout":
                found.append(f"{row.strategy} was too slow to finish the first round.")
    each = figure((winner.pairs_per_frame or 0) / max(winner.n, 1), 2)
    found.append(f"The scene has {each} {noun} per object.")
    if winner.overhead_dominates:
        found.append(
            f"At this size, over half of the time of {winner.strategy} is the fixed cost "
            "that it has even for two boxes."
        )
    return [text for text in found if text]


def settings_in_units(row: Row) -> str:
    """What someone who writes this strategy in their own engine must know."""
    name = row.strategy.partition(":")[0]
    if "cell_size" in row.counters:
        where = "every cell it touches" if name == "grid-multi" else "the cell of its centre"
        return f"cells {figure(row.counters['cell_size'])} units wide, each object in {where}"
    if "in_root" in row.counters:
        limit, depth = row.counters["max_objects"], row.counters["depth"]
        return f"split past {limit:.0f} objects, down to depth {depth:.0f}"
    return "none"
