"""What the plots of a run share: a panel for each scene, its title, and the caption below."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.outcome import Outcome
from ..analysis.summary import Row
from ..store.records import FRAME_BUDGET_MS
from ..text.captions import thread_count
from .style import ALARM, GUIDE, new_figure, shorten


def panels(
    count: int, height: float, width: float = 4.3, columns: int = 3, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    columns = min(count, 2 if count == 4 else columns)
    rows = math.ceil(count / columns)
    figure = new_figure(max(width * columns, 7.5), height * rows + 1)
    axes = list(figure.subplots(rows, columns, sharey=share_y, squeeze=False).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def add_title(axes: Axes, row: Row, with_n: bool) -> None:
    world = row.world if row.world.startswith("recorded") else f"world {row.world}"
    name = f"{shorten(row.scenario, 26)}, n = {row.n:,}" if with_n else shorten(row.scenario, 38)
    axes.set_title(name, loc="left", fontweight="bold", pad=18)
    axes.annotate(
        world,
        (0, 1),
        (0, 5),
        xycoords="axes fraction",
        textcoords="offset points",
        color=GUIDE,
        fontsize=9,
    )


def estimate_note(outcome: Outcome) -> str | None:
    cost = outcome.run.settings.test_cost_ns
    return f"Estimated from counted work, for a box test of {cost:g} ns." if cost else None


def add_caption(figure: Figure, outcome: Outcome, text: str) -> None:
    """Add a caption below the figure that says what was measured, and on which machine."""
    run, width = outcome.run, figure.get_figwidth()
    cpus = " and ".join(dict.fromkeys(machine.cpu for machine in run.machines.values()))
    if run.workload.caption:
        text += f" Workload: {run.workload.caption}."
    if any(row.frames == 1 for row in outcome.rows):
        text += " Single frames are fresh builds."
    caption = textwrap.fill(f"{text} {shorten(cpus, 70)}, {thread_count(run)}.", int(width * 15))
    figure.supxlabel(caption, fontsize=8.5, color=GUIDE)


def budget_name(ms: float) -> str:
    return "60 Hz frame" if ms == FRAME_BUDGET_MS else f"{ms:.3g} ms frame"


def mark_budget(axes: Axes, height: float, name: str) -> None:
    axes.axhline(height, color=ALARM, linewidth=1, linestyle=(0, (4, 2)))
    axes.annotate(
        name,
        (0, height),
        (4, 3),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        color=ALARM,
        fontsize=9,
    )
