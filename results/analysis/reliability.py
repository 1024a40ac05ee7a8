"""Signs that a run's timings deserve less trust, each with its remedy."""

import statistics

from ...core.notices import Notice
from ...core.text import plural
from ..store.records import Run
from .summary import NOISY_INTERVAL, Row, in_order, largest_races, replay_ms

NOISY_SPREAD = 0.10  # standard deviation over mean, between replays of one scene
STARVED_SHARE = 0.85  # of a core


def reliability_warnings(run: Run, rows: list[Row]) -> list[Notice]:
    found = []
    if not run.complete:
        found.append("The run was interrupted. Finish it with --resume and this folder.")
    solid = [row for row in rows if row.ranked and not (row.overhead_dominates or row.estimated)]
    spreads = [spread for row in solid if (spread := _spread(row)) is not None]
    settled = all(row.conclusion not in (None, "undecided") for row in solid)
    if noisy := sum(row.noisy for row in rows):
        found.append(
            f"Too noisy to trust: {plural(noisy, 'time')} (* in a table), with an interval that "
            f"spans over {NOISY_INTERVAL}×. Close other programs, or raise --repeats."
        )
    elif spreads and not settled and (typical := statistics.median(spreads)) > NOISY_SPREAD:
        found.append(
            f"The machine is noisy: replays differ by {typical:.0%}. "
            "Close other programs, or raise --repeats."
        )
    if upsets := [race for race in map(in_order, largest_races(rows)) if _is_upset(race)]:
        found.append(
            f"{upsets[0][0].strategy} comes first by paired turns, "
            "although its mean time is not the lowest."
        )
    shares = [s.cpu_share for row in solid for s in row.samples if s.cpu_share is not None]
    if shares and (share := statistics.median(shares)) < STARVED_SHARE:
        found.append(
            f"The timed process ran for only {share:.0%} of the time: the machine is busy, or a "
            "strategy waits. Close other programs."
        )
    if any(machine.on_battery for machine in run.machines.values()):
        found.append("The machine ran on battery, which makes its speed vary. Plug it in.")
    if len({machine.identity() for machine in run.machines.values()}) > 1:
        found.append(
            "The hosts are unlike, so times are a mixture. Go by the ratios, or use like hosts."
        )
    if run.settings.repeats == 1 and run.settings.seeds == 1 and solid:
        found.append("One replay gives no interval, and cannot show a tie. Raise --repeats.")
    return [Notice("warning", text) for text in found]


def _is_upset(order: list[Row]) -> bool:
    return min(order, key=lambda row: row.ms_per_frame or 0) is not order[0]


def _spread(row: Row) -> float | None:
    first = row.samples[0]
    times = [replay_ms(s) for s in row.samples if (s.scene, s.host) == (first.scene, first.host)]
    return statistics.stdev(times) / statistics.fmean(times) if len(times) > 1 else None
