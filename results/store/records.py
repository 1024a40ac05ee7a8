"""The records that a run stores. All other files in its folder can be rebuilt from these."""

import json
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from ...core.notices import Notice
from .advice import Recommendation, Record, Tuning

VERSION = 3
FRAME_BUDGET_MS = 1000 / 60
FAIL_ABOVE = 0.1  # the slowdown that counts as a regression, unless another is given
Status = Literal["ok", "wrong", "timeout", "crashed", "skipped"]
Method = Literal["single-pass", "turns", "replays"]
METHOD: Method = "single-pass"  # Version 2 used "turns", and version 1 "replays".
METHODS = {
    "single-pass": "one pass in turns, without stalls",
    "turns": "turns of a few frames",
    "replays": "one whole replay after another",
}


def value_text(value: Any) -> str:
    """A varied value, as a table or a plot shows it."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value)


def with_values(name: str, varied: dict[str, Any]) -> str:
    return ", ".join([name, *(f"{key}={value_text(value)}" for key, value in varied.items())])


class Source(Record):
    """A scenario with the user's options. An option that is None keeps the scenario's own value."""

    scenario: str
    label: str | None = None
    sizes: list[int] = Field(default_factory=list)
    frames: int | None = None
    # Frames are dropped from the end until all frames together have at most this many rows.
    most_rows: int | None = None
    seed: int | None = None
    sets: list[str] = Field(default_factory=list)
    varied: dict[str, Any] = Field(default_factory=dict)  # The last of `sets` give these values.
    collide: str | None = None
    dtype: str | None = None
    columns: str | None = None
    box_size: float | None = None
    tile_layers: str | None = None
    encoding: str | None = None
    wrap: str | None = None
    world: str | None = None
    skip: int | None = None
    points: bool = False  # Each box is reduced to its centre.


class Settings(Record):
    command: str
    strategies: list[str]
    sources: list[Source]
    vary: dict[str, list[Any]] = Field(default_factory=dict)  # each key as typed, and its values
    labels: dict[str, str] = Field(default_factory=dict)  # by spec
    title: str | None = None
    repeats: int = 5
    fill_seconds: float | None = None  # raise `repeats` until the rounds last this long
    # Scenes with at least this many objects play only every third round.
    large_from: int | None = None
    seeds: int = 1
    workload: str = "pairs"  # the workload's spec
    timeout: float  # seconds for one replay
    max_memory: int | None = None  # bytes; None: most of what is free
    budget_ms: float = FRAME_BUDGET_MS
    # If this is set, times are estimated for a box test that costs this much.
    test_cost_ns: float | None = None
    baseline: str | None = None  # the strategy that the others must not be slower than...
    fail_above: float | None = None  # ...by more than this share
    scheduler: str | None = None
    per_host: int = 1
    directory: str  # where relative paths start
    command_line: list[str] = Field(default_factory=list)


class Machine(Record):
    host: str
    cpu: str
    cores: int
    memory_bytes: int
    system: str
    python: str
    libraries: dict[str, str]
    workers: str  # "fork" if workers are forked, or "reuse" if each is a new interpreter
    on_battery: bool = False
    simd: str | None = None  # libcbench's instruction set; None in older runs
    environment: dict[str, str] = Field(default_factory=dict)  # the variables that affect timing

    def identity(self) -> str:
        """The hardware and software that must match for two timings to be comparable."""
        software = ", ".join(f"{name} {self.libraries.get(name)}" for name in ("numba", "numpy"))
        cpu = f"{self.cpu} ({self.simd})" if self.simd else self.cpu
        return f"{cpu}, {self.cores} cores, {self.system}, Python {self.python}, {software}"


class SceneRecord(Record):
    scenario: str  # as the user named it
    name: str
    title: str | None = None  # the name that its scenario file gives it, if any
    varied: dict[str, Any] = Field(default_factory=dict)
    n: int
    seed: int | None
    dims: int
    dtype: str
    world: str
    wrap: list[bool] = Field(default_factory=list)  # for each axis; may be empty if none wraps
    scaled_from: int | None = None
    digest: str  # a hash of everything that the strategies were given
    frame_numbers: list[int]
    objects: list[int]  # in each frame
    pairs: list[int]  # what the reference found in each frame
    # This is the share of the box pairs whose circles touch. It is set only for circles.
    true_share: float | None = None
    brute_force_tests: float  # in a frame, on average

    @property
    def point(self) -> str:
        """Scenes that share this differ only in their n and their seed."""
        return with_values(self.scenario, self.varied)


class Replay(Record):
    """The result of playing one scene with one strategy."""

    status: Status
    reason: str | None = None
    details: str | None = None  # a traceback, or the strategy's last output
    check: str | None = None  # the command that shrinks a wrong answer
    exhausted: bool = False  # whether the strategy ran out of time or memory
    # This and the next three have one value for each frame, and the first frame is the first build.
    update_ns: list[int] = Field(default_factory=list)
    search_ns: list[int] = Field(default_factory=list)
    pairs: list[int] = Field(default_factory=list)
    tests: list[int] | None = None
    pass_ms: list[float] = Field(default_factory=list)  # version 2 only: ms per frame of each pass
    counters: dict[str, float] = Field(default_factory=dict)  # means over the timed frames
    overhead_ns: float | None = None
    untimed_ns: int | None = None  # the time that an adapter excluded, such as for converting types
    peak_bytes: int | None = None
    cpu_share: float | None = None  # processor time over elapsed time
    threads: int = 1
    self_timed: bool = False
    # This maps each derived call to the strategy's call that it was derived from.
    derived: dict[str, str] = Field(default_factory=dict)
    notices: list[Notice] = Field(default_factory=list)


class Sample(Replay):
    """A replay, and its place in the run."""

    strategy: str
    scene: int  # an index into the run's scenes
    round: int
    host: str
    worker: str | None = None  # the address of the Dask worker, on a cluster


class WorkloadRecord(Record):
    """The words that tables and plots use for the run's workload."""

    name: str = "pairs"
    found: str = "pairs"  # the noun for what an answer holds
    caption: str = ""


class Thumbnail(Record):
    """One frame, in the units of a picture that is `size` large."""

    n: int
    frame: int
    size: tuple[float, float]
    boxes: list[tuple[float, float, float, float]]  # x, y, width, height
    layers: list[int]
    remark: str
    copies: int = 0  # This many boxes, at the end, are copies of those that cross a seam.
    circles: bool = False  # whether each box is drawn as its circle


class Run(Record):
    version: int = VERSION
    started: str = Field(default_factory=lambda: datetime.now(UTC).isoformat())
    complete: bool = False
    method: Method = METHOD
    settings: Settings
    workload: WorkloadRecord = Field(default_factory=WorkloadRecord)
    machines: dict[str, Machine] = Field(default_factory=dict)  # by host
    files: dict[str, str] = Field(default_factory=dict)  # digests of users' strategy files
    about: dict[str, str] = Field(default_factory=dict)  # what each strategy is, in a line
    scenes: list[SceneRecord] = Field(default_factory=list)
    glimpses: dict[str, Thumbnail] = Field(default_factory=dict)  # by scenario
    recommendation: Recommendation | None = None
    tuning: Tuning | None = None
    samples: list[Sample] = Field(default_factory=list, exclude=True)  # in a file of their own
