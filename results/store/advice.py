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
    held_out: str  # in words: which frames were for tuning, and which for confirming
    failures: list[str]


class Capacity(Record):
    strategy: str
    budget_ms: float
    fits: int | None  # the most objects that were measured to fit
    fits_ms: float | None
    over: int | None  # the fewest objects that were measured not to fit
    over_ms: float | None
    over_fault: str | None  # why the size `over` has no time, if it has none


class Baseline(Record):
    """A user's strategy that is too slow for the final race, timed beside the winner instead."""

    frames: int
    ms: float  # time per frame, or a lower bound if `finished` is false
    finished: bool
    winner_ms: float


class Recommendation(Record):
    winner: str
    simple: str | None  # the fastest strategy that is easy to write by hand
    simple_file: str | None = None  # the file of cbench's source that implements `simple`
    python: list[str] = Field(default_factory=list)  # the lines that put the winner in a game
    # Like `python`, these lines put libcbench in a game. The key is the language.
    libraries: dict[str, list[str]] = Field(default_factory=dict)
    language: str = "python"  # the language whose lines are printed
    held_out: str
    reasons: list[str]
    capacity: list[Capacity]
    first_round: dict[str, float | str | None]  # ms per frame, or a status
    own: list[str]  # the user's strategies
    baselines: dict[str, Baseline] = Field(default_factory=dict)
    wrong: list[str]  # the strategies that gave wrong pairs in any race
    failures: list[str]
