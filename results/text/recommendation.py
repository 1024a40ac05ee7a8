"""The answer of `cbench recommend`."""

from ...core.text import plural
from ..analysis.summary import Row, ratio
from ..store.advice import Capacity, Recommendation
from ..store.records import Settings
from . import Section
from .numbers import describe_ratio, figure
from .reasons import settings_in_units
from .standing import standing, time_of

_LANGUAGES = {"cpp": "C++", "csharp": "C#", "js": "JavaScript", "lua": "Lua"}
# If the size that does not fit is over this many times the one that does, a range is printed.
_MAX_CLOSE_RATIO = 1.25


def _capacity_line(capacity: Capacity, estimated: bool) -> str:
    over = ""
    if capacity.over is not None:
        over = f"{capacity.over:,} {capacity.over_fault or f'took {figure(capacity.over_ms)} ms'}"
    if capacity.fits is None:
        return f"{capacity.strategy}: none of the sizes tried ({over})."
    how = "estimated" if estimated else "measured"
    measured = "; ".join(filter(None, [f"{how} at {figure(capacity.fits_ms)} ms", over]))
    count = f"{capacity.fits:,}"
    if capacity.over is None:
        count = f"at least {count}"
    elif capacity.over > _MAX_CLOSE_RATIO * capacity.fits:
        count = f"between {count} and {capacity.over:,}"
    return f"{capacity.strategy}: {count} objects ({measured})."


def _user_strategy_line(spec: str, advice: Recommendation, rows: dict[str, Row]) -> str:
    winner, result = rows[advice.winner], advice.first_round[spec]
    if spec in rows and (lead := ratio(winner, rows[spec])):
        comparison = describe_ratio(lead).replace("faster", "faster than yours")
        return f"{spec}: {time_of(rows[spec])}. The winner against it: {comparison}."
    if (baseline := advice.baselines.get(spec)) is None:
        return f"{spec}: {result} in the first round."
    prefix = "" if baseline.finished else "over "
    lead_roughly = float(f"{baseline.ms / baseline.winner_ms:.2g}")
    return (
        f"{spec}: {prefix}{figure(baseline.ms)} ms per frame, timed on "
        f"{plural(baseline.frames, 'frame')}. "
        f"The winner took {figure(baseline.winner_ms)} ms beside it, "
        f"and is {prefix}{figure(lead_roughly, 2)}× faster than yours."
    )


def _wrapping_advice(row: Row) -> list[str]:
    if not any(row.wrap):
        return []
    advice = "The world wraps, so also search from each object's copy on the far side of a seam."
    if "cell_size" in row.counters:
        advice += (
            " If you wrap the numbers of cells instead, widen the cells until a whole number of "
            "them fits."
        )
    return [advice]


def recommendation_sections(
    advice: Recommendation, rows: dict[str, Row], settings: Settings, brief: bool
) -> list[Section]:
    winner = rows[advice.winner]
    held_out = f"It was {advice.held_out}."
    correct = [row for row in rows.values() if row.strategy not in advice.wrong]
    sections = [(f"Use: {advice.winner}", [*standing(winner, correct, settings), held_out])]
    if others := [spec for spec in advice.own if spec not in (advice.winner, *advice.wrong)]:
        sections.append(("Yours", [_user_strategy_line(spec, advice, rows) for spec in others]))
    if advice.simple:
        simple = rows[advice.simple]
        lines = [f"Settings: {settings_in_units(simple)}.", *_wrapping_advice(simple)]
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
            (
                heading,
                [_capacity_line(each, rows[each.strategy].estimated) for each in advice.capacity],
            )
        )
    if advice.failures:
        sections.append(("Wrong or crashed", advice.failures))
    return sections + _next_steps(advice, rows)


def _library_runs_auto_note(advice: Recommendation) -> str:
    text = f"Those lines run auto, since that language's library has no {advice.winner}."
    auto_ms, winner_ms = (
        advice.first_round.get(spec) for spec in ("auto", advice.winner.partition(":")[0])
    )
    if isinstance(auto_ms, float) and isinstance(winner_ms, float):
        slowdown = figure(auto_ms / winner_ms, 2)
        text += f" In the first round, auto took {slowdown} times as long as that."
    return text


def _next_steps(advice: Recommendation, rows: dict[str, Row]) -> list[Section]:
    sections: list[Section] = []
    if advice.language in advice.libraries:
        command = f"cbench new library libs/cbench --lang {advice.language}"
        if rows[advice.winner].dims == 2:
            command += " --dims 2"
        lines = advice.libraries[advice.language]
        sections.append((f"Next, in {_LANGUAGES[advice.language]}, after `{command}`", lines))
        if advice.winner != "auto":
            sections.append((_library_runs_auto_note(advice), []))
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
            *_wrapping_advice(rows[advice.simple]),
            "docs/algorithms.md, in cbench's checkout, has pseudocode and the usual mistakes.",
            "Then `cbench new strategy --lang LANGUAGE` shows how to have yours checked.",
        ]
        sections.append(("Or write your own", how))
    return sections
