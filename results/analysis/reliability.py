"""Signs that a run's timings deserve less trust, each with its remedy."""

import statistics

from ...core.notices import Notice
from ...core.text import plural
from ..store.records import Run
from .summary import NOISY_INTERVAL, Row, in_order, largest_races, replay_ms

NOISY_SPREAD = 0.10  # standard deviation over mean, between replays of one scene
MIN_CPU_SHARE = 0.85  # A timed process that got less of a core than this was kept waiting.


def reliability_warnings(run: Run, rows: list[Row]) -> list[Notice]:
    warnings = []
    if not run.complete:
        warnings.append("The run was interrupted. Finish it with --resume and this folder.")
    measured = [row for row in rows if row.ranked and not (row.overhead_dominates or row.estimated)]
    spreads = [spread for row in measured if (spread := _relative_stdev(row)) is not None]
    all_decided = all(row.conclusion not in (None, "undecided") for row in measured)
    if noisy := sum(row.noisy for row in rows):
        warnings.append(
            f"Too noisy to trust: {plural(noisy, 'time')} (* in a table), with an interval that "
            f"spans over {NOISY_INTERVAL}×. Close other programs, or raise --repeats."
        )
    elif spreads and not all_decided and (typical := statistics.median(spreads)) > NOISY_SPREAD:
        warnings.append(
            f"The machine is noisy: replays differ by {typical:.0%}. "
            "Close other programs, or raise --repeats."
        )
    if disputed := [
        race for race in map(in_order, largest_races(rows)) if _winner_lacks_lowest_mean(race)
    ]:
        warnings.append(
            f"{disputed[0][0].label} comes first by paired turns, "
            "although its mean time is not the lowest."
        )
    shares = [s.cpu_share for row in measured for s in row.samples if s.cpu_share is not None]
    if shares and (share := statistics.median(shares)) < MIN_CPU_SHARE:
        warnings.append(
            f"The timed process ran for only {share:.0%} of the time: the machine is busy, or a "
            "strategy waits. Close other programs."
        )
    if any(machine.on_battery for machine in run.machines.values()):
        warnings.append("The machine ran on battery, which makes its speed vary. Plug it in.")
    if len({machine.identity() for machine in run.machines.values()}) > 1:
        warnings.append(
            "The hosts are unlike, so times are a mixture. Go by the ratios, or use like hosts."
        )
    if run.settings.repeats == 1 and run.settings.seeds == 1 and measured:
        warnings.append("One replay gives no interval, and cannot show a tie. Raise --repeats.")
    return [Notice("warning", text) for text in warnings]


def _winner_lacks_lowest_mean(order: list[Row]) -> bool:
    lowest = min(order, key=lambda row: row.ms_per_frame or 0)
    return lowest is not order[0] and lowest.conclusion != "tie"


def _relative_stdev(row: Row) -> float | None:
    first = row.samples[0]
    times = [replay_ms(s) for s in row.samples if (s.scene, s.host) == (first.scene, first.host)]
    return statistics.stdev(times) / statistics.fmean(times) if len(times) > 1 else None
