"""Why a strategy won or lost, in words, from what was counted."""

from collections.abc import Sequence

from ..analysis.summary import Row
from .numbers import count, figure, percent

_USED_PREFIX = "used_"


def _tests_per_object(row: Row) -> str:
    return f"{count(round((row.tests_per_frame or 0) / max(row.n, 1), 1))} tests per object"


def explain(row: Row) -> str | None:
    """One strategy's counters as a sentence."""
    counters, n, parts = row.counters, max(row.n, 1), []
    if used := {
        name[len(_USED_PREFIX) :]: share
        for name, share in counters.items()
        if name.startswith(_USED_PREFIX)
    }:
        choice = max(used, key=used.__getitem__)
        parts.append(f"ran as {choice} in {percent(used[choice])} of the frames")
    if "awake" in counters:
        parts.append(
            f"had to look at only the {percent(counters['awake'] / n)} of objects that move"
            if counters["awake"] < n / 2
            else f"found {percent(counters['awake'] / n)} of objects moving"
        )
    if "in_root" in counters:
        parts.append(
            f"left {percent(counters['in_parents'] / n)} of objects stuck in parents, "
            f"{percent(counters['in_root'] / n)} in the root"
        )
    if "max_occupancy" in counters:
        parts.append(
            f"had cells {figure(counters['cell_size'])} wide, "
            f"with {figure(counters['mean_occupancy'], 2)} "
            f"objects in each and {counters['max_occupancy']:,.0f} in the fullest"
        )
    if "reinsertions" in counters:
        parts.append(f"reinserted {percent(counters['reinsertions'] / n)} of objects each frame")
    if counters.get("layer_pairs", 0) > 1:
        parts.append(f"visited {counters['layer_pairs']:.0f} pairs of layers")
    if counters.get("strips"):
        parts.append(f"copied {percent(counters['pieces'] / n - 1)} of objects into a second strip")
    if row.tests_per_frame is not None:
        parts.append(f"made {_tests_per_object(row)}")
    if not parts:
        return None
    if len(parts) == 1:
        return f"{row.strategy} {parts[0]}."
    return f"{row.strategy} {', '.join(parts[:-1])} and {parts[-1]}."


def reasons(winner: Row, simple: Row | None, first_round: Sequence[Row], noun: str) -> list[str]:
    """Explain the winners, and the popular grid and quadtree. `noun` names what was found."""
    winners = {row.strategy.partition(":")[0]: row for row in (winner, simple) if row}
    sentences = [explain(row) for row in winners.values()]
    for row in first_round:
        if row.strategy in ("grid", "quadtree") and row.strategy not in winners:
            if row.ranked and row.ratio_to_best:
                behind = (
                    f" It took {figure(row.ratio_to_best, 2)}× the best time in the first round."
                )
                sentences.append(f"{explain(row)}{behind}")
            elif row.status == "timeout":
                sentences.append(f"{row.strategy} was too slow to finish the first round.")
    per_object = figure((winner.pairs_per_frame or 0) / max(winner.n, 1), 2)
    sentences.append(f"The scene has {per_object} {noun} per object.")
    if winner.overhead_dominates:
        sentences.append(
            f"At this size, over half of the time of {winner.strategy} is the fixed cost "
            "that it has even for two boxes."
        )
    return [text for text in sentences if text]


def settings_in_units(row: Row) -> str:
    """The settings, in world units, that are needed to write this strategy in another engine."""
    name = row.strategy.partition(":")[0]
    if "cell_size" in row.counters:
        where = "every cell it touches" if name == "grid-multi" else "the cell of its centre"
        return f"cells {figure(row.counters['cell_size'])} units wide, each object in {where}"
    if "in_root" in row.counters:
        limit, depth = row.counters["max_objects"], row.counters["depth"]
        return f"split past {limit:.0f} objects, down to depth {depth:.0f}"
    return "none"
