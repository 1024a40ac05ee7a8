"""A strategy's time, and how it compares with the others in its race."""

from collections.abc import Iterable

from ..analysis.stats import Ratio
from ..analysis.summary import Row, in_order, ratio
from ..store.records import Settings
from .numbers import describe_ratio, figure


def time_of(row: Row) -> str:
    interval = " (estimated)" if row.estimated else ""
    if row.ms_high:
        interval = f" (95% interval {figure(row.ms_low)} to {figure(row.ms_high)})"
    if row.noisy:
        interval += ", which is too noisy to trust"
    unit = "frame" if row.timing == "steady" else row.timing
    return f"{figure(row.ms_per_frame)} ms per {unit}{interval}"


def standing(best: Row, rivals: list[Row], settings: Settings) -> list[str]:
    others = [row for row in in_order(rivals) if row is not best]
    leads = {row.strategy: lead for row in others if (lead := ratio(best, row))}
    ties = [name for name, lead in leads.items() if lead.conclusion == "tie"]
    undecided = {name: lead for name, lead in leads.items() if lead.conclusion == "undecided"}
    lines = [f"{time_of(best)}."]
    if ties:
        margin = leads[ties[0]].tie_margin
        lines.append(f"A tie with {', '.join(ties)}: the times are within {margin:.0%}.")
    if undecided:
        lines.append(
            f"This run cannot tell it from {', '.join(undecided)}. "
            f"{more_rounds_advice(undecided.values(), settings)}"
        )
    if behind := [name for name in leads if name not in (*ties, *undecided)]:
        lines.append(f"Against {behind[0]}: {describe_ratio(leads[behind[0]])}.")
    return lines


def more_rounds_advice(ratios: Iterable[Ratio], settings: Settings) -> str:
    samples = max(each.samples_to_settle() or 0 for each in ratios)
    flag = "--seeds" if settings.seeds > 1 else "--repeats"
    return f"About {flag} {samples} would settle it, or fewer with more --frames."
