"""What the plots of a run share: a panel for each scene, its title, and the caption below."""

import math
import textwrap
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.outcome import Outcome
from ..analysis.summary import Row
from ..store.records import FRAME_BUDGET_MS
from ..text.captions import thread_count
from .style import ALARM, GUIDE, new_figure, shorten


def panels(
    count: int,
    height: float,
    width: float = 4.3,
    columns: int = 3,
    share_y: bool = False,
    narrow: bool = False,
) -> tuple[Figure, list[Axes]]:
    """A `narrow` figure has one column, for a phone."""
    columns = 1 if narrow else min(count, 2 if count == 4 else columns)
    rows = math.ceil(count / columns)
    figure = new_figure(width if narrow else max(width * columns, 7.5), height * rows + 1)
    axes = list(figure.subplots(rows, columns, sharey=share_y, squeeze=False).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def add_title(axes: Axes, row: Row, with_n: bool) -> None:
    world = row.world if row.world.startswith("recorded") else f"world {row.world}"
    name = f"{shorten(row.scene, 26)}, n = {row.n:,}" if with_n else shorten(row.scene, 38)
    add_headings(axes, name, world)


def add_headings(axes: Axes, name: str, below: str) -> None:
    axes.set_title(name, loc="left", fontweight="bold", pad=18)
    axes.annotate(
        below,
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


def plot_name(row: Row, max_chars: int) -> str:
    return shorten(
        row.label.removeprefix("exec:") if row.label == row.strategy else row.label, max_chars
    )


def add_caption(figure: Figure, outcome: Outcome, text: str, is_timed: bool = True) -> None:
    """Add the run's title, and a caption that says what was measured, and on which machine."""
    run, width, sentences = outcome.run, figure.get_figwidth(), [text]
    if run.workload.caption:
        sentences.append(f"Workload: {run.workload.caption}.")
    if is_timed and any(row.frames == 1 for row in outcome.rows):
        sentences.append("Single frames are fresh builds.")
    if is_timed and (own_clocks := _names(row for row in outcome.rows if row.self_timed)):
        sentences.append(f"Self-timed: {own_clocks}.")
    if derived := _names(row for row in outcome.rows if row.derived):
        sentences.append(f"With some answers derived by cbench: {derived}.")
    if is_timed and not all(row.estimated for row in outcome.rows):
        cpus = " and ".join(dict.fromkeys(machine.cpu for machine in run.machines.values()))
        sentences.append(f"{shorten(cpus, 70)}, {thread_count(run)}.")
    caption = textwrap.fill(" ".join(sentences), int(width * 14.5))
    figure.supxlabel(caption, fontsize=8.5, color=GUIDE)
    figure.set_figheight(figure.get_figheight() + 0.14 * caption.count("\n"))
    add_run_title(figure, outcome)


def _names(rows: Iterable[Row]) -> str:
    return ", ".join(dict.fromkeys(plot_name(row, 30) for row in rows))


def add_run_title(figure: Figure, outcome: Outcome) -> None:
    if title := outcome.run.settings.title:
        lines = textwrap.wrap(shorten(title, 200), int(figure.get_figwidth() * 7.5))
        figure.suptitle("\n".join(lines), fontsize=14, fontweight="bold")
        figure.set_figheight(figure.get_figheight() + 0.3 * len(lines))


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
