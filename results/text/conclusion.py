"""The conclusion of a race over sizes: when a tree beats all pairs, and why."""

from collections import Counter
from collections.abc import Callable

from ..analysis.outcome import Outcome
from ..analysis.scaling import BASELINE, Scaling
from ..analysis.summary import Row, in_order, largest_races, ratio
from .against_brute import is_tree
from .captions import crossover_interval
from .numbers import count, figure, percent

Race = dict[str, Row]  # the ranked rows of one scene at its largest size, by strategy
_WIDE_LEAD = 1.5
_HIGH_STUCK_SHARE = 0.25  # of the objects


def answer(outcome: Outcome) -> list[str]:
    races = [in_order(race) for race in largest_races(outcome.rows)]
    if not races:
        return ["No strategy has a time to report."]
    sentences = []
    compared = [each for each in outcome.scaling if each.overtakes_brute]
    if trees := [each for each in compared if is_tree(each.strategy)]:
        sentences.append(_overtaking("A tree", trees))
    elif compared:
        sentences.append(_overtaking("The best of the others", compared))
    sizes = {race[0].n for race in races}
    size = f"{sizes.pop():,} objects" if len(sizes) == 1 else "the largest size"
    sentence = f"At {size}, {_most_frequent_leader([race[0] for race in races], 'leads')}"
    by_trees = [[row for row in race if is_tree(row.strategy)] for race in races]
    if any(len(race) > 1 for race in by_trees):
        best_trees = [race[0] for race in by_trees if race]
        sentence += f", and {_most_frequent_leader(best_trees, 'leads the trees', unit='')}"
    return [*sentences, f"{sentence}."]


def _most_frequent_leader(leaders: list[Row], verb: str, unit: str = " scenes") -> str:
    ((name, wins),) = Counter(row.label for row in leaders).most_common(1)
    if len(leaders) == 1:
        return f"{name} {verb}"
    return f"{name} {verb} in {wins} of {len(leaders)}{unit}"


def _first_to_overtake(scalings: list[Scaling]) -> dict[str, Scaling]:
    """For each scene, the strategy that overtakes brute force at the smallest n, if any does."""
    ahead = [each for each in scalings if each.overtakes_brute_at is not None]
    ahead.sort(key=lambda each: each.overtakes_brute_at or 0, reverse=True)
    return {each.scene: each for each in ahead}


def _overtaking(subject: str, scalings: list[Scaling]) -> str:
    first = list(_first_to_overtake(scalings).values())
    if not first:
        return f"{subject} does not surely beat testing all pairs at these sizes."
    min_n = min(each.overtakes_brute_at or 0 for each in first)
    max_n = max(each.overtakes_brute_at or 0 for each in first)
    if all(each.overtakes_brute == "before" for each in first):
        text = f"{subject} beats testing all pairs even at {max_n:,} objects"
    elif min_n == max_n:
        text = f"{subject} beats testing all pairs from about {max_n:,} objects"
        text += crossover_interval(first[0]) if len(first) == 1 else ""
    else:
        text = f"{subject} beats testing all pairs past {min_n:,} to {max_n:,} objects, by scene"
    if never := sorted({each.scene for each in scalings} - {each.scene for each in first}):
        text += f", but not surely in {', '.join(never)}"
    return f"{text}."


def explanations(outcome: Outcome) -> list[str]:
    """A sentence for each classic that raced beside the one that it is meant to improve on."""
    races = [{row.strategy: row for row in in_order(race)} for race in largest_races(outcome.rows)]
    sentences = [_explain_brute(outcome.scaling, races)]
    for name, (rival, explain) in _IMPROVEMENTS.items():
        if shared_races := [race for race in races if _time_ratio(race, name, rival)]:
            best = min(shared_races, key=lambda race: _time_ratio(race, name, rival) or 0)
            sentences.append(explain(best, shared_races))
    return [sentence for sentence in sentences if sentence]


def _time_ratio(race: Race, name: str, rival: str) -> float | None:
    if name in race and rival in race and (time_ratio := ratio(race[name], race[rival], 1)):
        return time_ratio.value
    return None


def _lead(race: Race, name: str, rival: str) -> str | None:
    """Say how much faster `name` is than `rival`. A wide but uncertain lead only "seems" so."""
    time_ratio = ratio(race[name], race[rival], 1)
    if time_ratio is None or time_ratio.value >= 1:
        return None
    is_sure, lead = time_ratio.conclusion not in ("tie", "undecided"), 1 / time_ratio.value
    if not is_sure and lead < _WIDE_LEAD:
        return None
    verb = "is" if is_sure else "seems"
    return f"{name} {verb} {figure(lead, 2)}× faster than {rival} on {race[name].scene}"


def _tests_per_object(row: Row) -> str:
    each = (row.tests_per_frame or 0) / max(row.n, 1)
    return count(round(each)) if each >= 10 else figure(each, 2)


def _share(row: Row, counter: str) -> float:
    return row.counters.get(counter, 0) / max(row.n, 1)


def _explain_brute(scalings: list[Scaling], races: list[Race]) -> str | None:
    indexes = [each for each in scalings if each.strategy != "layers"]
    first = _first_to_overtake(indexes).values()
    brute_rows = [race[BASELINE] for race in races if BASELINE in race]
    if not first or not brute_rows:
        return None
    earliest = min(first, key=lambda each: each.overtakes_brute_at or 0)
    tests = f"at {brute_rows[0].n:,} it makes {_tests_per_object(brute_rows[0])} tests per object"
    if earliest.overtakes_brute == "before":
        return f"brute has nothing to build, but {tests}."
    return f"brute builds nothing, and wins up to {earliest.overtakes_brute_at:,} objects; {tests}."


def _explain_layers(best: Race, races: list[Race]) -> str:
    saved = best["layers"].tests_saved or 0
    if saved > 0 and (lead := _lead(best, "layers", BASELINE)):
        return f"{lead}, whose layers rule out {percent(saved)} of the tests."
    if any(race["layers"].tests_saved for race in races):
        return "layers is not surely faster than brute, though it skips the layers that never meet."
    return "layers makes the same tests as brute, since all of these objects can collide."


def _explain_grid(best: Race, races: list[Race]) -> str:
    grid = best["grid"]
    if lead := _lead(best, "grid", "quadtree"):
        return f"{lead}: one pass builds it, for {_tests_per_object(grid)} tests each."
    return (
        f"grid is not surely faster than quadtree: on {grid.scene} its cells are "
        f"{figure(grid.counters['cell_size'], 2)} wide, "
        f"for {_tests_per_object(grid)} tests per object."
    )


def _explain_quadtree(best: Race, races: list[Race]) -> str:
    stuck = max((race["quadtree"] for race in races), key=lambda row: _share(row, "in_parents"))
    if (share := _share(stuck, "in_parents")) > _HIGH_STUCK_SHARE:
        return (
            f"quadtree needs {_tests_per_object(stuck)} tests per object on {stuck.scene}, "
            f"where {share:.0%} are stuck on its split lines."
        )
    tests = f"{_tests_per_object(best['quadtree'])} tests per object"
    if lead := _lead(best, "quadtree", BASELINE):
        return f"{lead}, since it makes only {tests}."
    return f"quadtree is not surely faster than brute: it must build a tree, and makes {tests}."


def _explain_split(best: Race, races: list[Race]) -> str:
    if lead := _lead(best, "quadtree-split", "quadtree"):
        return f"{lead}: it cuts stuck boxes into pieces."
    race = max(races, key=_tests_saved_by_split)
    return (
        f"quadtree-split spares {max(_tests_saved_by_split(race), 0):.0%} of quadtree's tests on "
        f"{race['quadtree'].scene}, but cutting takes the gain."
    )


def _tests_saved_by_split(race: Race) -> float:
    split, whole = race["quadtree-split"].tests_per_frame, race["quadtree"].tests_per_frame
    return 1 - (split or 0) / whole if whole else 0


def _explain_dynamic(best: Race, races: list[Race]) -> str:
    stillest = min(races, key=lambda race: _share(race["quadtree-dynamic"], "reinsertions"))
    if _lead(stillest, "quadtree-dynamic", "quadtree"):
        best = stillest
    moved = percent(_share(best["quadtree-dynamic"], "reinsertions"))
    if lead := _lead(best, "quadtree-dynamic", "quadtree"):
        return f"{lead}: {moved} of objects change node."
    return f"quadtree-dynamic is not surely faster than quadtree: {moved} of objects change node."


# Each classic has the rival that it should improve on, and a function that explains the result.
# That function takes the classic's best race against the rival, and all their races.
_IMPROVEMENTS: dict[str, tuple[str, Callable[[Race, list[Race]], str]]] = {
    "layers": (BASELINE, _explain_layers),
    "grid": ("quadtree", _explain_grid),
    "quadtree": (BASELINE, _explain_quadtree),
    "quadtree-split": ("quadtree", _explain_split),
    "quadtree-dynamic": ("quadtree", _explain_dynamic),
}
