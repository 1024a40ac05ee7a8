"""What `tune` and `recommend` store beside their final race."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Point(Record):
    settings: dict[str, Any]
    status: str
    ms: float | None


class Tuning(Record):
    strategy: str
    best: str
    best_settings: dict[str, Any]
    defaults: dict[str, Any]
    axes: dict[str, list[Any]]
    points: list[Point]
    held_out: str
    failures: list[str]


class Capacity(Record):
    strategy: str
    budget_ms: float
    fits: int | None  # the most objects that were measured to fit
    fits_ms: float | None
    over: int | None  # This is the fewest objects that were measured not to fit.
    over_ms: float | None
    over_fault: str | None  # If it has no time at that size, this says why.


class Baseline(Record):
    """A user's strategy that is too slow for the final, timed beside the winner."""

    frames: int
    ms: float  # This is the time per frame, or a lower bound on it if it has not `finished`.
    finished: bool
    winner_ms: float


class Recommendation(Record):
    winner: str
    simple: str | None
    simple_file: str | None = None  # in cbench's source: where to read how that one works
    python: list[str] = Field(default_factory=list)  # the lines that put the winner in a game
    libraries: dict[str, list[str]] = Field(default_factory=dict)  # the same, by language
    language: str = "python"  # The lines of this one are printed.
    held_out: str
    reasons: list[str]
    capacity: list[Capacity]
    first_round: dict[str, float | str | None]  # ms per frame, or a status
    own: list[str]  # the user's strategies
    baselines: dict[str, Baseline] = Field(default_factory=dict)
    wrong: list[str]  # those that gave wrong pairs in any race
    failures: list[str]
