"""The answer of a run in a few sentences, for the terminal and the top of the report."""

from ...core.branchless import only_if
from ..analysis.outcome import Outcome
from ..analysis.summary import Row, largest_races, ratio
from ..store.advice import Capacity, Recommendation, Tuning
from .reasons import settings_in_units
from .table import describe_ratio, figure

Section = tuple[str, list[str]]  # a heading, and the lines under it


def verdict_of(outcome: Outcome) -> list[Section]:
    rows = {row.strategy: row for row in outcome.rows}
    if outcome.run.recommendation:
        return _recommendation(outcome.run.recommendation, rows)
    if outcome.run.tuning:
        return _tuning(outcome.run.tuning, rows)
    sections = []
    for race in largest_races(outcome.rows):
        best = min((row for row in race if row.ranked), key=lambda row: row.ms_per_frame or 0)
        sections.append(
            (f"{best.scenario}, n = {best.n:,}: {best.strategy}", _standing(best, race))
        )
    if failed := sorted({row.strategy for row in outcome.rows if row.failed}):
        sections.insert(0, ("Wrong or crashed: " + ", ".join(failed), ["See the notes below."]))
    return sections or [("No strategy has a time to report.", [])]


def _time(row: Row) -> str:
    interval = only_if(
        row.ms_high, f" (95% interval {figure(row.ms_low)} to {figure(row.ms_high)})"
    )
    each = "frame" if row.timing == "steady" else row.timing
    return f"{figure(row.ms_per_frame)} ms per {each}{interval}"


def _standing(best: Row, rivals: list[Row]) -> list[str]:
    others = [row for row in rivals if row.ranked and row is not best]
    leads = {row.strategy: lead for row in others if (lead := ratio(best, row))}
    ties = [name for name, lead in leads.items() if lead.verdict not in ("faster", None)]
    lines = [f"{_time(best)}.", *only_if(ties, [f"A tie with {', '.join(ties)}."])]
    if behind := [row for row in others if row.strategy in leads and row.strategy not in ties]:
        runner_up = min(behind, key=lambda row: row.ms_per_frame or 0).strategy
        lines.append(f"Against {runner_up}: {describe_ratio(leads[runner_up])}.")
    return lines


def _fits(found: Capacity) -> str:
    over = ""
    if found.over is not None:
        over = f"{found.over:,} {found.over_fault or f'took {figure(found.over_ms)} ms'}"
    if found.fits is None:
        return f"{found.strategy}: none of the sizes tried ({over})."
    measured = "; ".join(filter(None, [f"measured at {figure(found.fits_ms)} ms", over]))
    least = only_if(found.over is None, "at least ")
    return f"{found.strategy}: {least}{found.fits:,} objects ({measured})."


def _own(spec: str, advice: Recommendation, rows: dict[str, Row]) -> str:
    if spec in rows and (against := ratio(rows[spec], rows[advice.winner])):
        return f"{spec}: {_time(rows[spec])}. Against the winner: {describe_ratio(against)}."
    result = advice.first_round[spec]
    if not isinstance(result, float):
        return f"{spec}: {result} in the first round."
    best = min(ms for ms in advice.first_round.values() if isinstance(ms, float))
    return f"{spec}: {figure(result)} ms in the first round, where the best took {figure(best)}."


def _recommendation(advice: Recommendation, rows: dict[str, Row]) -> list[Section]:
    winner = rows[advice.winner]
    held_out = f"It was {advice.held_out}."
    sound = [row for row in rows.values() if row.strategy not in advice.wrong]
    sections = [(f"Use: {advice.winner}", [*_standing(winner, sound), held_out])]
    if others := [spec for spec in advice.own if spec not in (advice.winner, *advice.wrong)]:
        sections.append(("Yours", [_own(spec, advice, rows) for spec in others]))
    if advice.simple:
        simple, lines = rows[advice.simple], []
        if simple is not winner and (against := ratio(simple, winner)):
            lines = [f"{_time(simple)}. Against the winner: {describe_ratio(against)}."]
        settings = f"Settings: {settings_in_units(simple)}."
        sections.append((f"To write in your own engine: {advice.simple}", [settings, *lines]))
    sections.append(("Why", advice.reasons))
    if advice.capacity:
        heading = f"What fits in {advice.capacity[0].budget_ms:.3g} ms"
        sections.append((heading, list(map(_fits, advice.capacity))))
    return sections + only_if(advice.failures, [("Wrong or crashed", advice.failures)])


def _tuning(tuning: Tuning, rows: dict[str, Row]) -> list[Section]:
    best, default = rows[tuning.best], rows[tuning.strategy]
    lines = [f"{_time(best)}."]
    if best is default:
        lines.append("No setting that was tried beat the default.")
    elif default.ranked and (against := ratio(best, default)):
        lines.append(f"Against the default, {tuning.strategy}: {describe_ratio(against)}.")
    lines.append(f"{len(tuning.points)} settings were tried. It was {tuning.held_out}.")
    failures = only_if(tuning.failures, [("Wrong or crashed", tuning.failures)])
    return [(f"Best: {tuning.best}", lines), *failures]
