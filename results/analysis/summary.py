"""From samples to rows: one for each strategy, scenario and n."""

import hashlib
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from itertools import groupby
from typing import Any

import numpy as np

from ...core.frame import Array
from ...core.notices import Level, Notice, texts_of
from ..store.records import METHOD, Run, Sample, SceneRecord, with_values
from .estimate import counts_its_work, estimated
from .stalls import without_stalls
from .stats import Estimate, Ratio, mean_interval, ratio_interval

MAX_OVERHEAD_SHARE = 0.5  # Past this, a row measures a fixed cost and not the algorithm.
# A row that is over this many times slower than the best could not come first by luck, so it is not
# counted in the correction for multiple comparisons.
MAX_CONTENDER_RATIO = 1.5
NOISY_INTERVAL = 2  # A time cannot be trusted if its interval spans more than this factor.
_MAX_NOTICES: dict[Level, int | None] = {"doubt": 3, "note": None, "warning": 5}
_WORST_FIRST = ("wrong", "crashed", "timeout", "skipped", "ok")

NOT_YET_RUN = "the run was interrupted before it"


@dataclass
class Row:
    """docs/results.md describes each field. What was not measured is None."""

    strategy: str
    scenario: str
    n: int
    dims: int
    dtype: str
    world: str
    frames: int
    digest: str
    workload: str
    timing: str
    status: str
    label: str = ""
    varied: dict[str, Any] = field(default_factory=dict)
    wrap: list[bool] = field(default_factory=list)
    scaled_from: int | None = None
    reason: str | None = None
    details: str | None = None
    check: str | None = None
    replays: int = 0
    threads: int | None = None
    self_timed: bool = False
    estimated: bool = False
    ms_per_frame: float | None = None
    measured_ms: float | None = None
    ms_low: float | None = None
    ms_high: float | None = None
    noisy: bool = False
    ms_p95: float | None = None
    ms_worst: float | None = None
    update_ms: float | None = None
    search_ms: float | None = None
    first_build_ms: float | None = None
    untimed_ms: float | None = None
    budget_share: float | None = None
    overhead_ms: float | None = None
    overhead_dominates: bool | None = None
    pairs_per_frame: float | None = None
    true_share: float | None = None
    tests_per_frame: float | None = None
    tests_saved: float | None = None
    peak_bytes: int | None = None
    rank: int | None = None
    ratio_to_best: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    conclusion: str | None = None
    samples_to_settle: int | None = None
    comparisons: int = 1
    method: str = METHOD
    counters: dict[str, float] = field(default_factory=dict)
    derived: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    scenario_title: str = ""  # This and the next two are not exported.
    notices: list[Notice] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list, repr=False)  # the `ok` ones

    @property
    def key(self) -> tuple[str, str, int]:
        """What is equal for the rows of two runs that measure the same thing."""
        return self.strategy, with_values(self.scenario, dict(sorted(self.varied.items()))), self.n

    @property
    def scene(self) -> str:
        """The name of its scene in tables and plots. No two scenes of one size share it."""
        return with_values(self.scenario_title or self.scenario, self.varied)

    @property
    def doubted(self) -> bool:
        return bool(texts_of(self.notices, "doubt"))

    @property
    def ranked(self) -> bool:
        return self.status == "ok" and bool(self.ms_per_frame) and not self.doubted

    @property
    def failed(self) -> bool:
        return self.status in ("wrong", "crashed")

    def export(self) -> dict[str, Any]:
        exported = {each.name: getattr(self, each.name) for each in fields(self)[:-3]}
        return exported | {f"{level}s": texts_of(self.notices, level) for level in _MAX_NOTICES}


def steady_ms(values: list[int]) -> Array:
    """Convert frame times from ns to ms, dropping the first build unless it is the only frame."""
    return np.array(values[1:] or values) / 1e6


def frame_ms(sample: Sample) -> Array:
    return steady_ms(sample.update_ns) + steady_ms(sample.search_ns)


def replay_ms(sample: Sample) -> float:
    return float(frame_ms(sample).mean())


def independent_values(values: Iterable[tuple[int, float]]) -> list[float]:
    """From (scene, value): each replay's value or, with several seeds, the mean of each seed."""
    by_scene = defaultdict(list)
    for scene, value in values:
        by_scene[scene].append(value)
    groups = list(by_scene.values())
    return groups[0] if len(groups) == 1 else [statistics.fmean(group) for group in groups]


def ratio(row: Row, other: Row, comparisons: int | None = None) -> Ratio | None:
    """The time of `row` divided by that of `other`, from rounds that both ran on the same host."""
    if row.estimated and other.estimated:  # Counts do not vary, so they have no interval.
        both_have_work = row.ms_per_frame and other.ms_per_frame
        return (
            Ratio((row.ms_per_frame or 0) / (other.ms_per_frame or 1)) if both_have_work else None
        )
    other_samples, logs = {(s.scene, s.round, s.host): s for s in other.samples}, []
    for sample in row.samples:
        if partner := other_samples.get((sample.scene, sample.round, sample.host)):
            paired_ms = zip(*(s.pass_ms or [replay_ms(s)] for s in (sample, partner)), strict=False)
            if passes := [
                math.log(ms / other_ms) for ms, other_ms in paired_ms if min(ms, other_ms) > 0
            ]:
                logs.append((sample.scene, statistics.median(passes)))
    if not logs:
        return None
    return ratio_interval(independent_values(logs), comparisons or row.comparisons, row.method)


def summarise(run: Run) -> list[Row]:
    """Make the rows, ordered by scenario, then n, then strategy, each as the user listed them."""
    seeds, samples = defaultdict(list), defaultdict(list)
    for scene in run.scenes:
        seeds[scene.point, scene.n].append(scene)
    for sample in run.samples:
        scene = run.scenes[sample.scene]
        samples[sample.strategy, scene.point, scene.n].append(sample)
    rows = [
        _row(run, name, scenes, samples[name, *key])
        for key, scenes in seeds.items()
        for name in run.settings.strategies
    ]
    titles = _titles(run.scenes)
    for row in rows:
        row.scenario_title = titles[row.scenario]
    wrong_at = {(row.strategy, row.scene): row.n for row in rows if row.status == "wrong"}
    for row in rows:
        if row.status == "ok" and (n := wrong_at.get((row.strategy, row.scene))) is not None:
            row.notices.append(Notice("doubt", f"it is wrong on this scenario at n = {n:,}"))
    for race in races(rows):
        _rank(race)
    return rows


def _titles(scenes: list[SceneRecord]) -> dict[str, str]:
    """By scenario, the name that its file gives it, unless another has that name too."""
    titles = {scene.scenario: scene.title or scene.scenario for scene in scenes}
    uses = Counter(titles.values())
    return {scenario: title if uses[title] == 1 else scenario for scenario, title in titles.items()}


def races(rows: list[Row]) -> list[list[Row]]:
    """Group the rows into races. A race is the rows that share a scenario and an n."""
    return [list(group) for _, group in groupby(rows, lambda row: (row.scene, row.n))]


def largest_races(rows: list[Row]) -> list[list[Row]]:
    """For each scenario, the largest race in which a strategy has a rank."""
    ranked = [race for race in races(rows) if any(row.ranked for row in race)]
    return list({race[0].scene: race for race in ranked}.values())


def _row(run: Run, strategy: str, scenes: list[SceneRecord], samples: list[Sample]) -> Row:
    scene, digests = scenes[0], "".join(each.digest for each in scenes)
    row = Row(
        strategy=strategy,
        scenario=scene.scenario,
        label=run.settings.labels.get(strategy, strategy),
        varied=scene.varied,
        n=scene.n,
        dims=scene.dims,
        dtype=scene.dtype,
        world=scene.world,
        wrap=scene.wrap or [False] * scene.dims,
        scaled_from=scene.scaled_from,
        frames=len(scene.pairs),
        digest=digests if len(scenes) == 1 else hashlib.sha256(digests.encode()).hexdigest()[:32],
        workload=run.workload.name,
        method=run.method,
        timing="steady" if len(scene.pairs) > 1 else "fresh build",
        status="skipped",
        reason=NOT_YET_RUN,
    )
    if shares := [each.true_share for each in scenes if each.true_share is not None]:
        row.true_share = statistics.fmean(shares)
    if samples:
        worst = min(samples, key=lambda sample: _WORST_FIRST.index(sample.status))
        row.status, row.reason = worst.status, worst.reason
        row.details, row.check = worst.details, worst.check
        row.hosts = sorted({sample.host for sample in samples})
        row.threads, row.self_timed = worst.threads, worst.self_timed
    if row.status == "ok":
        if run.method == METHOD:
            samples = without_stalls(samples)
        row.samples = samples
        row.measured_ms = _time_per_frame(row).value
        if (cost := run.settings.test_cost_ns) and all(map(counts_its_work, samples)):
            row.estimated, row.samples = True, [estimated(sample, cost) for sample in samples]
        _add_times(row, run.settings.budget_ms)
        _add_counts(row, run)
        _add_notices(row)
        if run.settings.test_cost_ns and not row.estimated:
            text = "its time is measured and not estimated, since it counts no insertions"
            row.notices.append(Notice("note", text))
    return row


def _time_per_frame(row: Row) -> Estimate:
    """Noise multiplies times, so the mean and its interval are taken of their logarithms."""
    times = [(sample.scene, replay_ms(sample)) for sample in row.samples]
    if row.method != METHOD:  # A run of an older method keeps the figures that it first gave.
        estimate = mean_interval(independent_values(times))
        return replace(estimate, low=estimate.low and max(estimate.low, 0))
    if min(ms for _, ms in times) <= 0:  # A program reported no time, or nothing was counted.
        return Estimate(statistics.fmean(ms for _, ms in times))
    return ratio_interval(independent_values((scene, math.log(ms)) for scene, ms in times))


def _add_times(row: Row, budget_ms: float) -> None:
    samples, mean = row.samples, statistics.fmean

    def over_replays(values: Iterable[float]) -> float:
        return mean(independent_values(zip((s.scene for s in samples), values, strict=True)))

    time = _time_per_frame(row)
    frames = np.concatenate([frame_ms(sample) for sample in samples])
    row.replays = len(samples)
    if row.estimated:
        time = Estimate(over_replays(map(replay_ms, samples)))
    row.ms_per_frame, row.ms_low, row.ms_high = time.value, time.low, time.high
    if time.low is not None and time.high is not None:
        row.noisy = time.high > NOISY_INTERVAL * time.low
    row.ms_p95, row.ms_worst = float(np.percentile(frames, 95)), float(frames.max())
    update = over_replays(float(steady_ms(s.update_ns).mean()) for s in samples)
    search = over_replays(float(steady_ms(s.search_ns).mean()) for s in samples)
    # The total is a geometric mean and its parts are not, so scale the parts to add up to it.
    scale = time.value / (update + search) if update + search else 1
    row.update_ms, row.search_ms = update * scale, search * scale
    row.first_build_ms = mean(s.update_ns[0] + s.search_ns[0] for s in samples) / 1e6
    if row.frames == 1:
        row.first_build_ms = time.value
    row.budget_share = time.value / budget_ms
    if untimed := [s.untimed_ns for s in samples if s.untimed_ns is not None]:
        row.untimed_ms = mean(untimed) / row.frames / 1e6
    if overheads := [s.overhead_ns for s in samples if s.overhead_ns is not None]:
        row.overhead_ms = statistics.median(overheads) / 1e6
        row.overhead_dominates = row.n <= 2 or row.overhead_ms > MAX_OVERHEAD_SHARE * time.value
    row.peak_bytes = max((s.peak_bytes for s in samples if s.peak_bytes is not None), default=None)


def _add_counts(row: Row, run: Run) -> None:
    """Counts do not vary between replays, so one sample of each seed is enough."""
    samples = list({sample.scene: sample for sample in row.samples}.values())
    mean = statistics.fmean
    row.pairs_per_frame = mean(mean(sample.pairs) for sample in samples)
    if all(sample.tests is not None for sample in samples):
        row.tests_per_frame = mean(mean(sample.tests or ()) for sample in samples)
        brute_tests = mean(run.scenes[sample.scene].brute_force_tests for sample in samples)
        row.tests_saved = 1 - row.tests_per_frame / brute_tests if brute_tests else None
    for name in samples[0].counters:
        row.counters[name] = mean(s.counters[name] for s in samples if name in s.counters)


def _add_notices(row: Row) -> None:
    distinct = dict.fromkeys(notice for sample in row.samples for notice in sample.notices)
    for level, limit in _MAX_NOTICES.items():
        row.notices += [notice for notice in distinct if notice.level == level][:limit]
    notes = []
    derived = {call: base for sample in row.samples for call, base in sample.derived.items()}
    row.derived = list(derived)
    for call, base in derived.items():
        if call == "wrap":
            notes.append("cbench adds the copies at the world's edges, inside the timed region")
        else:
            notes.append(f"cbench derives {call} from its {base}()")
    shares = [sample.cpu_share for sample in row.samples if sample.cpu_share is not None]
    if shares and statistics.median(shares) > 1.25 * (row.threads or 1):
        notes.append(f"it kept {statistics.median(shares):.1f} cores busy, not {row.threads}")
    row.notices += [Notice("note", text) for text in notes]


def in_order(rows: Iterable[Row]) -> list[Row]:
    """The ranked rows of one race, fastest first."""
    ranked = [row for row in rows if row.ranked]
    return sorted(ranked, key=lambda row: (row.ratio_to_best or math.inf, row.ms_per_frame))


def _by_paired_time(rivals: list[Row]) -> list[Row]:
    """Sort fastest first, and set each row's number of `comparisons` among the contenders."""
    order = sorted((row for row in rivals if row.ranked), key=lambda row: row.ms_per_frame or 0)
    if len(order) < 2 or order[0].method == "replays":
        return order
    paired = {
        id(r): to_first.value if (to_first := ratio(r, order[0])) else math.inf for r in order
    }
    contenders = sum(
        value <= MAX_CONTENDER_RATIO * min(paired.values()) for value in paired.values()
    )
    for row in order:
        row.comparisons = max(math.comb(contenders, 2), 1)
    return sorted(order, key=lambda row: paired[id(row)])


def _rank(rivals: list[Row]) -> None:
    """Rows that are not shown to be slower than the fastest share its rank."""
    if not (order := _by_paired_time(rivals)):
        return
    best, *others = order
    best.rank, best.ratio_to_best = 1, 1.0
    for place, row in enumerate(others, 2):
        row.rank = place
        if to_best := ratio(row, best):
            row.ratio_to_best, row.ratio_low, row.ratio_high = (
                to_best.value,
                to_best.low,
                to_best.high,
            )
            row.conclusion = "undecided" if to_best.conclusion == "faster" else to_best.conclusion
            row.samples_to_settle = to_best.samples_to_settle()
            if row.conclusion in ("tie", "undecided"):
                row.rank = 1
    if others:
        inconclusive = [
            each for each in ("undecided", "tie") if any(r.conclusion == each for r in others)
        ]
        best.conclusion = next(iter(inconclusive), "fastest" if best.replays > 1 else None)
