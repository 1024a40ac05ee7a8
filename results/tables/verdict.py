"""The answer of a run in a few sentences, for the terminal and the top of the report."""

from collections.abc import Iterable

from ...core.text import plural
from ..analysis.gate import Gated
from ..analysis.outcome import Outcome
from ..analysis.stats import Ratio
from ..analysis.summary import Row, in_order, largest_races, ratio
from ..store.advice import Capacity, Recommendation, Tuning
from ..store.records import Settings
from .against_brute import against_brute
from .reasons import settings_in_units
from .table import Section, describe_ratio, figure

_LANGUAGES = {"cpp": "C++", "csharp": "C#", "js": "JavaScript", "lua": "Lua"}
_CLOSE_SIZES = 1.25  # If what fits and what does not are further apart, both are given.


def verdict_of(outcome: Outcome, brief: bool = False) -> list[Section]:
    """If it is `brief`, a recommendation explains only what it recommends."""
    rows, run = {row.strategy: row for row in outcome.rows}, outcome.run
    if run.recommendation:
        return _estimate(run.settings) + _recommendation(
            run.recommendation, rows, run.settings, brief
        )
    if run.tuning:
        return _estimate(run.settings) + _tuning(run.tuning, rows, run.settings)
    sections = alerts(outcome)
    for race in largest_races(outcome.rows):
        best = in_order(race)[0]
        lines = _standing(best, race, run.settings)
        sections.append((f"{best.scenario}, n = {best.n:,}: {best.strategy}", lines))
        sections += against_brute(outcome, race)
    return sections + gate_of(outcome) or [("No strategy has a time to report.", [])]


def alerts(outcome: Outcome) -> list[Section]:
    """What a reader must know before any time."""
    sections = _estimate(outcome.run.settings)
    if failed := sorted({row.strategy for row in outcome.rows if row.failed}):
        sections.insert(0, ("Wrong or crashed: " + ", ".join(failed), ["See the notes below."]))
    return sections


def _estimate(settings: Settings) -> list[Section]:
    if not settings.test_cost_ns:
        return []
    cost = f"{settings.test_cost_ns:g} ns"
    return [(f"This is an estimate, from counted work, for code whose box test costs {cost}.", [])]


def gate_of(outcome: Outcome) -> list[Section]:
    return [_gate(outcome.gate, outcome.run.settings)] if outcome.gate else []


def time_of(row: Row) -> str:
    interval = " (estimated)" if row.estimated else ""
    if row.ms_high:
        interval = f" (95% interval {figure(row.ms_low)} to {figure(row.ms_high)})"
    if row.noisy:
        interval += ", which is too noisy to trust"
    each = "frame" if row.timing == "steady" else row.timing
    return f"{figure(row.ms_per_frame)} ms per {each}{interval}"


def _standing(best: Row, rivals: list[Row], settings: Settings) -> list[str]:
    others = [row for row in in_order(rivals) if row is not best]
    leads = {row.strategy: lead for row in others if (lead := ratio(best, row))}
    ties = [name for name, lead in leads.items() if lead.conclusion == "tie"]
    unsure = {name: lead for name, lead in leads.items() if lead.conclusion == "undecided"}
    lines = [f"{time_of(best)}."]
    if ties:
        margin = leads[ties[0]].tie_margin
        lines.append(f"A tie with {', '.join(ties)}: the times are within {margin:.0%}.")
    if unsure:
        lines.append(
            f"This run cannot tell it from {', '.join(unsure)}. "
            f"{_to_settle(unsure.values(), settings)}"
        )
    if behind := [name for name in leads if name not in (*ties, *unsure)]:
        lines.append(f"Against {behind[0]}: {describe_ratio(leads[behind[0]])}.")
    return lines


def _to_settle(ratios: Iterable[Ratio], settings: Settings) -> str:
    samples = max(each.samples_to_settle() or 0 for each in ratios)
    flag = "--seeds" if settings.seeds > 1 else "--repeats"
    return f"About {flag} {samples} would settle it, or fewer with more --frames."


def _gate(rows: list[Gated], settings: Settings) -> Section:
    words = {
        "slower": "a regression",
        "broken": "a regression, since it has no time where the baseline has one",
        "undecided": "this run cannot rule a regression out. Raise --repeats or --frames",
    }
    lines = [
        f"{row.strategy} on {row.scenario}, n = {row.n:,}: "
        + "; ".join(filter(None, [row.ratio and describe_ratio(row.ratio), words.get(row.status)]))
        + "."
        for row in rows
    ]
    failures = sum(row.regression for row in rows)
    unsure = any(row.status == "undecided" for row in rows)
    title = "Cannot rule out a regression" if unsure else "No regression"
    title = plural(failures, "regression") if failures else title
    return (
        f"{title} of over {100 * (settings.fail_above or 0):g}% against {settings.baseline}",
        lines,
    )


def _fits(found: Capacity, estimated: bool) -> str:
    over = ""
    if found.over is not None:
        over = f"{found.over:,} {found.over_fault or f'took {figure(found.over_ms)} ms'}"
    if found.fits is None:
        return f"{found.strategy}: none of the sizes tried ({over})."
    how = "estimated" if estimated else "measured"
    measured = "; ".join(filter(None, [f"{how} at {figure(found.fits_ms)} ms", over]))
    count = f"{found.fits:,}"
    if found.over is None:
        count = f"at least {count}"
    elif found.over > _CLOSE_SIZES * found.fits:
        count = f"between {count} and {found.over:,}"
    return f"{found.strategy}: {count} objects ({measured})."


def _own(spec: str, advice: Recommendation, rows: dict[str, Row]) -> str:
    winner, result = rows[advice.winner], advice.first_round[spec]
    if spec in rows and (lead := ratio(winner, rows[spec])):
        told = describe_ratio(lead).replace("faster", "faster than yours")
        return f"{spec}: {time_of(rows[spec])}. The winner against it: {told}."
    if (timed := advice.baselines.get(spec)) is None:
        return f"{spec}: {result} in the first round."
    least = "" if timed.finished else "over "
    lead_roughly = float(f"{timed.ms / timed.winner_ms:.2g}")
    return (
        f"{spec}: {least}{figure(timed.ms)} ms per frame, timed on "
        f"{plural(timed.frames, 'frame')}. "
        f"The winner took {figure(timed.winner_ms)} ms beside it, "
        f"and is {least}{figure(lead_roughly, 2)}× faster than yours."
    )


def _at_the_seam(row: Row) -> list[str]:
    if not any(row.wrap):
        return []
    advice = "The world wraps, so also search from each object's copy on the far side of a seam."
    if "cell_size" in row.counters:
        advice += (
            " If you wrap the numbers of cells instead, widen the cells until a whole number of "
            "them fits."
        )
    return [advice]


def _recommendation(
    advice: Recommendation, rows: dict[str, Row], settings: Settings, brief: bool
) -> list[Section]:
    winner = rows[advice.winner]
    held_out = f"It was {advice.held_out}."
    sound = [row for row in rows.values() if row.strategy not in advice.wrong]
    sections = [(f"Use: {advice.winner}", [*_standing(winner, sound, settings), held_out])]
    if others := [spec for spec in advice.own if spec not in (advice.winner, *advice.wrong)]:
        sections.append(("Yours", [_own(spec, advice, rows) for spec in others]))
    if advice.simple:
        simple = rows[advice.simple]
        lines = [f"Settings: {settings_in_units(simple)}.", *_at_the_seam(simple)]
        if simple is not winner and (against := ratio(simple, winner)):
            lines.append(f"{time_of(simple)}. Against the winner: {describe_ratio(against)}.")
        sections.append((f"To write in your own engine: {advice.simple}", lines))
    reasons = advice.reasons
    if brief:
        reasons = [text for text in reasons if text.split()[0] in (advice.winner, advice.simple)]
    if reasons:
        sections.append(("Why", reasons))
    if advice.capacity:
        heading = f"What fits in {advice.capacity[0].budget_ms:.3g} ms"
        sections.append(
            (heading, [_fits(each, rows[each.strategy].estimated) for each in advice.capacity])
        )
    if advice.failures:
        sections.append(("Wrong or crashed", advice.failures))
    return sections + _next_steps(advice, rows)


def _library_is_auto(advice: Recommendation) -> str:
    text = f"Those lines run auto, since that language's library has no {advice.winner}."
    own, winner = (
        advice.first_round.get(spec) for spec in ("auto", advice.winner.partition(":")[0])
    )
    if isinstance(own, float) and isinstance(winner, float):
        text += f" In the first round, auto took {figure(own / winner, 2)} times as long as that."
    return text


def _next_steps(advice: Recommendation, rows: dict[str, Row]) -> list[Section]:
    sections: list[Section] = []
    if advice.language in advice.libraries:
        command = f"cbench new library libs/cbench --lang {advice.language}"
        lines = advice.libraries[advice.language]
        sections.append((f"Next, in {_LANGUAGES[advice.language]}, after `{command}`", lines))
        if advice.winner != "auto":
            sections.append((_library_is_auto(advice), []))
    elif advice.python:
        sections.append(("Next, in Python", advice.python))
    if advice.libraries:
        others = [name for name in ("python", *advice.libraries) if name != advice.language]
        sections.append(
            (f"For another language, give --lang with one of: {', '.join(others)}.", [])
        )
    if advice.simple:
        name, settings = advice.simple.partition(":")[0], settings_in_units(rows[advice.simple])
        how = [
            f"Write the algorithm `{name}`. Settings: {settings}.",
            *_at_the_seam(rows[advice.simple]),
            "docs/algorithms.md, in cbench's checkout, has pseudocode and the usual mistakes.",
            "Then `cbench new strategy --lang LANGUAGE` shows how to have yours checked.",
        ]
        sections.append(("Or write your own", how))
    return sections


def _tuning(tuning: Tuning, rows: dict[str, Row], settings: Settings) -> list[Section]:
    best, default = rows[tuning.best], rows[tuning.strategy]
    lines = [f"{time_of(best)}."]
    if best is default:
        lines.append("No setting that was tried beat the default.")
    elif default.ranked and (against := ratio(best, default)):
        lines.append(f"Against the default, {tuning.strategy}: {describe_ratio(against)}.")
        if against.conclusion == "undecided":
            lines.append(_to_settle([against], settings))
    lines.append(f"{len(tuning.points)} settings were tried. It was {tuning.held_out}.")
    sections: list[Section] = [(f"Best: {tuning.best}", lines)]
    if tuning.failures:
        sections.append(("Wrong or crashed", tuning.failures))
    return sections
