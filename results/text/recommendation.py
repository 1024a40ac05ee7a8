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
_CLOSE_SIZES = 1.25  # If what fits and what does not are further apart, both are given.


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


def recommendation_sections(
    advice: Recommendation, rows: dict[str, Row], settings: Settings, brief: bool
) -> list[Section]:
    winner = rows[advice.winner]
    held_out = f"It was {advice.held_out}."
    sound = [row for row in rows.values() if row.strategy not in advice.wrong]
    sections = [(f"Use: {advice.winner}", [*standing(winner, sound, settings), held_out])]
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
