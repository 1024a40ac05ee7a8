"""The short phrases that tables, plots and sentences share."""

from ...core.text import plural
from ..analysis.scaling import Scaling
from ..analysis.summary import Row
from ..store.records import METHODS, Run
from .numbers import NOTHING, percent, short


def scene_caption(row: Row, run: Run) -> str:
    parts = [f"{row.dims}D {row.dtype}", plural(row.frames, "frame")]
    parts.append(row.world if row.world.startswith("recorded") else f"world {row.world}")
    if run.workload.caption:
        parts.append(run.workload.caption)
    if row.true_share is not None:
        parts.append(f"{percent(row.true_share)} of box pairs true")
    if run.settings.seeds > 1:
        parts.append(plural(run.settings.seeds, "seed"))
    parts.append(thread_count(run))
    if run.settings.test_cost_ns:
        parts.append(f"estimated for {run.settings.test_cost_ns:g} ns a test")
    if row.timing != "steady":
        parts.append(f"timed as a {row.timing}")
    return ", ".join(parts)


def thread_count(run: Run) -> str:
    counts = sorted({sample.threads for sample in run.samples if sample.status == "ok"}) or [1]
    return " or ".join([*map(str, counts[:-1]), plural(counts[-1], "thread")])


def label(row: Row) -> str:
    marks = []
    if row.self_timed:
        marks.append("self-timed")
    if row.derived:
        marks.append("derived")
    return f"{row.label} ({', '.join(marks)})" if marks else row.label


def size_heading(row: Row) -> str:
    return short(row.n) if float(f"{row.n:.3g}") == row.n else f"{row.n:,}"


def crossover_interval(scaling: Scaling) -> str:
    """The interval in brackets, after a space. It is empty if there is none or it has no width."""
    low, high = scaling.overtakes_brute_low, scaling.overtakes_brute_high
    if low == high:
        return ""
    if low and high:
        return f" ({low:,} to {high:,})"
    return f" (over {low:,})" if low else f" (up to {high:,})"


def overtaking_size(scaling: Scaling) -> str:
    words = {"at": "n ≈ {:,}", "before": "n < {:,}", "never": "not here"}
    text = words.get(scaling.overtakes_brute or "", NOTHING).format(scaling.overtakes_brute_at)
    return text + crossover_interval(scaling)


def machine_lines(run: Run) -> list[str]:
    modes = {"fork": "forked workers", "reuse": "a new interpreter for each worker"}
    method = f"; {METHODS[run.method]}" if len(run.settings.strategies) > 1 else ""
    return [
        f"{machine.identity()}; {modes.get(machine.workers, machine.workers)}{method}"
        for machine in run.machines.values()
    ]
