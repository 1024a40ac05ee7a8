"""Sentences that compare the other strategies with brute force."""

from ..analysis.outcome import Outcome
from ..analysis.scaling import BASELINE, Scaling
from ..analysis.summary import Row, in_order, races, ratio
from ..store.records import FRAME_BUDGET_MS
from . import Section
from .captions import crossover_interval
from .numbers import describe_ratio

_TREES = ("quadtree", "octree", "bvh")


def is_tree(spec: str) -> bool:
    return spec.lower().startswith(_TREES)


def against_brute(outcome: Outcome, largest: list[Row]) -> list[Section]:
    """A section each for the fastest tree and the fastest of all, if brute force ran."""
    scenario, budget = largest[0].scene, outcome.run.settings.budget_ms
    rivals = [row.strategy for row in in_order(largest) if row.strategy != BASELINE]
    trees = [name for name in rivals if is_tree(name)]
    timed = [
        {row.strategy: row for row in race if row.ranked}
        for race in races([row for row in outcome.rows if row.scene == scenario])
    ]
    fits = {each.strategy: each for each in outcome.scaling if each.scene == scenario}
    sections = []
    for name in dict.fromkeys([*trees[:1], *rivals[:1]]):
        both = [race for race in timed if name in race and BASELINE in race]
        if both and (lead := ratio(both[-1][name], both[-1][BASELINE])):
            lines = [f"At n = {both[-1][name].n:,}: {describe_ratio(lead)}."]
            if name in fits:
                lines += _growth_lines(
                    fits[name], fits[BASELINE], budget, lead.conclusion == "undecided"
                )
            sections.append((f"{scenario}: {outcome.label_of(name)} against brute force", lines))
    return sections


def _growth_lines(scaling: Scaling, brute: Scaling, budget_ms: float, undecided: bool) -> list[str]:
    lines = []
    if scaling.exponent is not None and brute.exponent is not None:
        lines.append(
            f"Its time grows as n^{scaling.exponent:.2f}, "
            f"and brute force's as n^{brute.exponent:.2f}."
        )
    overtakes = {
        "at": "It overtakes brute force at about {:,} objects{}.",
        "before": "It is ahead from the smallest size, {:,} objects.",
        "never": "It does not overtake brute force at these sizes.",
    }
    if undecided:
        lines.append("This run cannot tell whether it overtakes brute force. Raise --repeats.")
    elif scaling.overtakes_brute:
        words = overtakes[scaling.overtakes_brute]
        lines.append(words.format(scaling.overtakes_brute_at, crossover_interval(scaling)))
    if scaling.fits_budget and brute.fits_budget:
        frame = "60 Hz" if budget_ms == FRAME_BUDGET_MS else f"{budget_ms:.3g} ms"
        lines.append(
            f"A {frame} frame fits {_objects_that_fit(scaling)} with it, "
            f"and {_objects_that_fit(brute)} with brute force."
        )
    return lines


def _objects_that_fit(scaling: Scaling) -> str:
    suffix = " (extrapolated)" if scaling.fits_budget_is == "extrapolated" else ""
    return f"about {scaling.fits_budget:,} objects{suffix}"
