"""The conclusion of a race over sizes: when a tree beats all pairs, and why."""

from collections import Counter
from collections.abc import Callable

from ..analysis.outcome import Outcome
from ..analysis.scaling import BASELINE, Scaling
from ..analysis.summary import Row, in_order, largest_races, ratio
from .against_brute import is_tree
from .captions import crossover_interval
from .numbers import count, figure, percent

Race = dict[str, Row]  # These are the ranked rows of one scene at its largest size, by strategy.
_WIDE_LEAD = 1.5
_MANY_STUCK = 0.25  # of the objects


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
    sentence = f"At {size}, {_most_often([race[0] for race in races], 'leads')}"
    by_trees = [[row for row in race if is_tree(row.strategy)] for race in races]
    if any(len(race) > 1 for race in by_trees):
        best_trees = [race[0] for race in by_trees if race]
        sentence += f", and {_most_often(best_trees, 'leads the trees', unit='')}"
    return [*sentences, f"{sentence}."]


def _most_often(leaders: list[Row], verb: str, unit: str = " scenes") -> str:
    ((name, wins),) = Counter(row.strategy for row in leaders).most_common(1)
    if len(leaders) == 1:
        return f"{name} {verb}"
    return f"{name} {verb} in {wins} of {len(leaders)}{unit}"


def _first_to_overtake(scalings: list[Scaling]) -> dict[str, Scaling]:
    """For each scene in which any does."""
    ahead = [each for each in scalings if each.overtakes_brute_at is not None]
    ahead.sort(key=lambda each: each.overtakes_brute_at or 0, reverse=True)
    return {each.scenario: each for each in ahead}


def _overtaking(subject: str, scalings: list[Scaling]) -> str:
    first = list(_first_to_overtake(scalings).values())
    if not first:
        return f"{subject} does not surely beat testing all pairs at these sizes."
    least = min(each.overtakes_brute_at or 0 for each in first)
    most = max(each.overtakes_brute_at or 0 for each in first)
    if all(each.overtakes_brute == "before" for each in first):
        text = f"{subject} beats testing all pairs even at {most:,} objects"
    elif least == most:
        text = f"{subject} beats testing all pairs from about {most:,} objects"
        text += crossover_interval(first[0]) if len(first) == 1 else ""
    else:
        text = f"{subject} beats testing all pairs past {least:,} to {most:,} objects, by scene"
    if never := sorted({each.scenario for each in scalings} - {each.scenario for each in first}):
        text += f", but not surely in {', '.join(never)}"
    return f"{text}."


def whys(outcome: Outcome) -> list[str]:
    """A sentence for each classic that raced beside the one that it is meant to improve on."""
    races = [{row.strategy: row for row in in_order(race)} for race in largest_races(outcome.rows)]
    sentences = [_brute(outcome.scaling, races)]
    for name, (rival, why) in _IMPROVEMENTS.items():
        if both := [race for race in races if _time_over(race, name, rival)]:
            best = min(both, key=lambda race: _time_over(race, name, rival) or 0)
            sentences.append(why(best, both))
    return [sentence for sentence in sentences if sentence]


def _time_over(race: Race, name: str, rival: str) -> float | None:
    if name in race and rival in race and (found := ratio(race[name], race[rival], 1)):
        return found.value
    return None


def _lead(race: Race, name: str, rival: str) -> str | None:
    """How much faster it is than its rival. A wide lead that noise leaves open only "seems" so."""
    found = ratio(race[name], race[rival], 1)
    if found is None or found.value >= 1:
        return None
    is_sure, lead = found.conclusion not in ("tie", "undecided"), 1 / found.value
    if not is_sure and lead < _WIDE_LEAD:
        return None
    verb = "is" if is_sure else "seems"
    return f"{name} {verb} {figure(lead, 2)}× faster than {rival} on {race[name].scenario}"


def _tests_each(row: Row) -> str:
    each = (row.tests_per_frame or 0) / max(row.n, 1)
    return count(round(each)) if each >= 10 else figure(each, 2)


def _share(row: Row, counter: str) -> float:
    return row.counters.get(counter, 0) / max(row.n, 1)


def _brute(scalings: list[Scaling], races: list[Race]) -> str | None:
    indexes = [each for each in scalings if each.strategy != "layers"]
    first = _first_to_overtake(indexes).values()
    own = [race[BASELINE] for race in races if BASELINE in race]
    if not first or not own:
        return None
    earliest = min(first, key=lambda each: each.overtakes_brute_at or 0)
    tests = f"at {own[0].n:,} it makes {_tests_each(own[0])} tests per object"
    if earliest.overtakes_brute == "before":
        return f"brute has nothing to build, but {tests}."
    return f"brute builds nothing, and wins up to {earliest.overtakes_brute_at:,} objects; {tests}."


def _layers(best: Race, races: list[Race]) -> str:
    saved = best["layers"].tests_saved or 0
    if saved > 0 and (lead := _lead(best, "layers", BASELINE)):
        return f"{lead}, whose layers rule out {percent(saved)} of the tests."
    if any(race["layers"].tests_saved for race in races):
        return "layers is not surely faster than brute, though it skips the layers that never meet."
    return "layers makes the same tests as brute, since all of these objects can collide."


def _grid(best: Race, races: list[Race]) -> str:
    grid = best["grid"]
    if lead := _lead(best, "grid", "quadtree"):
        return f"{lead}: one pass builds it, for {_tests_each(grid)} tests each."
    return (
        f"grid is not surely faster than quadtree: on {grid.scenario} its cells are "
        f"{figure(grid.counters['cell_size'], 2)} wide, for {_tests_each(grid)} tests per object."
    )


def _quadtree(best: Race, races: list[Race]) -> str:
    stuck = max((race["quadtree"] for race in races), key=lambda row: _share(row, "in_parents"))
    if (share := _share(stuck, "in_parents")) > _MANY_STUCK:
        return (
            f"quadtree needs {_tests_each(stuck)} tests per object on {stuck.scenario}, "
            f"where {share:.0%} are stuck on its split lines."
        )
    tests = f"{_tests_each(best['quadtree'])} tests per object"
    if lead := _lead(best, "quadtree", BASELINE):
        return f"{lead}, since it makes only {tests}."
    return f"quadtree is not surely faster than brute: it must build a tree, and makes {tests}."


def _split(best: Race, races: list[Race]) -> str:
    if lead := _lead(best, "quadtree-split", "quadtree"):
        return f"{lead}: it cuts stuck boxes into pieces."
    race = max(races, key=_tests_spared)
    return (
        f"quadtree-split spares {max(_tests_spared(race), 0):.0%} of quadtree's tests on "
        f"{race['quadtree'].scenario}, but cutting takes the gain."
    )


def _tests_spared(race: Race) -> float:
    split, whole = race["quadtree-split"].tests_per_frame, race["quadtree"].tests_per_frame
    return 1 - (split or 0) / whole if whole else 0


def _dynamic(best: Race, races: list[Race]) -> str:
    stillest = min(races, key=lambda race: _share(race["quadtree-dynamic"], "reinsertions"))
    if _lead(stillest, "quadtree-dynamic", "quadtree"):
        best = stillest
    moved = percent(_share(best["quadtree-dynamic"], "reinsertions"))
    if lead := _lead(best, "quadtree-dynamic", "quadtree"):
        return f"{lead}: {moved} of objects change node."
    return f"quadtree-dynamic is not surely faster than quadtree: {moved} of objects change node."


# Each has its rival, and what explains it from its best race and from all of them.
_IMPROVEMENTS: dict[str, tuple[str, Callable[[Race, list[Race]], str]]] = {
    "layers": (BASELINE, _layers),
    "grid": ("quadtree", _grid),
    "quadtree": (BASELINE, _quadtree),
    "quadtree-split": ("quadtree", _split),
    "quadtree-dynamic": ("quadtree", _dynamic),
}
