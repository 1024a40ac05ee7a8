"""The answer of a run in a few sentences, for the terminal and the top of the report."""

from ..analysis.outcome import Outcome
from ..analysis.summary import in_order, largest_races
from ..store.records import Settings
from . import Section, conclusion
from .against_brute import against_brute
from .gate import gate_section
from .recommendation import recommendation_sections
from .standing import single_row_section, standing
from .sweep import sweep_section
from .tuning import tuning_sections


def verdict_of(outcome: Outcome, brief: bool = False) -> list[Section]:
    """With `brief`, a recommendation explains only the strategies that it recommends."""
    rows, run = {row.strategy: row for row in outcome.rows}, outcome.run
    if run.recommendation:
        return _estimate_alert(run.settings) + recommendation_sections(
            run.recommendation, rows, run.settings, brief
        )
    if run.tuning:
        return _estimate_alert(run.settings) + tuning_sections(run.tuning, rows, run.settings)
    sections = alerts(outcome)
    if outcome.sweeps:
        return [*sections, *map(sweep_section, outcome.sweeps), *gate_of(outcome)]
    for race in largest_races(outcome.rows):
        best = in_order(race)[0]
        lines = standing(best, race, run.settings)
        sections.append((f"{best.scene}, n = {best.n:,}: {best.label}", lines))
        sections += against_brute(outcome, race)
    return sections + gate_of(outcome) or [("No strategy has a time to report.", [])]


def headline_of(outcome: Outcome) -> list[Section]:
    """The few sentences that the terminal opens with, for the top of the report."""
    run = outcome.run
    if run.recommendation or run.tuning or outcome.sweeps:
        return verdict_of(outcome)
    if len(outcome.rows) == 1:
        return [single_row_section(outcome.rows[0], run)]
    if not outcome.scaling:
        return verdict_of(outcome)
    first, *rest = conclusion.answer(outcome)
    return [*alerts(outcome), (first, rest), *gate_of(outcome)]


def alerts(outcome: Outcome) -> list[Section]:
    """The sections that must be read before any time: failures, and that times are estimates."""
    sections = _estimate_alert(outcome.run.settings)
    if failed := sorted({row.label for row in outcome.rows if row.failed}):
        sections.insert(0, ("Wrong or crashed: " + ", ".join(failed), ["See the notes below."]))
    return sections


def _estimate_alert(settings: Settings) -> list[Section]:
    if not settings.test_cost_ns:
        return []
    cost = f"{settings.test_cost_ns:g} ns"
    return [(f"This is an estimate, from counted work, for code whose box test costs {cost}.", [])]


def gate_of(outcome: Outcome) -> list[Section]:
    return [gate_section(outcome.gate, outcome.run.settings)] if outcome.gate else []
