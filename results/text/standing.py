"""A strategy's time, and how it compares with the others in its race."""

from collections.abc import Iterable

from ..analysis.stats import Ratio
from ..analysis.summary import Row, in_order, ratio
from ..store.records import Run, Settings
from . import Section
from .captions import label, scene_caption
from .numbers import count, describe_ratio, figure, percent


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
    leads = {row.label: lead for row in others if (lead := ratio(best, row))}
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


def single_row_section(row: Row, run: Run) -> Section:
    title = f"{label(row)} on {row.scene}, n = {row.n:,}"
    if row.status != "ok":
        return f"{title}: {row.status}", []
    share = f"That is {percent(row.budget_share)} of a {run.settings.budget_ms:.3g} ms frame."
    work = f"It found {count(row.pairs_per_frame)} {run.workload.found} per frame"
    if row.tests_per_frame is not None:
        work += f" with {count(round(row.tests_per_frame))} box tests"
    if row.tests_saved and row.tests_saved > 0:
        work += f", {percent(row.tests_saved)} fewer than brute force makes"
    sentences = [f"{share} The worst frame took {figure(row.ms_worst)} ms.", f"{work}."]
    if row.overhead_dominates:
        sentences.append("Over half of the time is a fixed cost, which it has even for two boxes.")
    sentences.append(f"Every frame was verified: {scene_caption(row, run)}.")
    return f"{title}: {time_of(row)}", sentences
