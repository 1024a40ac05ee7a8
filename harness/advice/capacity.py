"""How many objects fit a frame budget: found by running the scene at other sizes."""

import math
import time

from ...core import InputError
from ...results.analysis.summary import Row
from ...results.store.advice import Capacity
from .stages import Stages

MAX_OBJECTS = 2_000_000
MAX_GROWTH = 12  # A trial has at most this many times the objects of the one before.
NARROW_RATIO = 1.2  # Noise hides any difference between two sizes that are within this ratio.
ROUGH_RATIO, MAX_TRIALS = 1.5, 10
_FAULT_TEXTS = {"timeout": "took too long", "crashed": "crashed it", "wrong": "gave wrong pairs"}


def capacity(row: Row, budget_ms: float, stages: Stages, seconds: float) -> Capacity:
    """Guess from the slope so far, measure, and repeat until the budget is bracketed."""
    measured = {row.n: row.ms_per_frame or 0.0}
    faults: dict[int, str] = {}
    deadline = time.monotonic() + seconds
    for _ in range(MAX_TRIALS):
        fits, over = _bracket(measured, budget_ms)
        narrow = fits is not None and over is not None and over <= NARROW_RATIO * fits + 1
        # The deadline applies only once the answer is roughly known, since a wide range is useless.
        is_rough = fits is not None and over is not None and over <= ROUGH_RATIO * fits
        out_of_time = is_rough and time.monotonic() > deadline
        if (
            narrow
            or out_of_time
            or fits == MAX_OBJECTS
            or over == 1
            or (n := _next_size(measured, budget_ms)) in measured
        ):
            break
        frames = min(max(600_000 // n, 4), stages.final_source.frames or 4)
        source = stages.final_source.model_copy(update={"sizes": [n], "frames": frames})
        name = stages.unused_name("capacity")
        try:
            timeout = max(2.0, 20 * frames * budget_ms / 1000)
            (trial,) = stages.trial(
                name, [row.strategy], 5 if n < 200_000 else 3, source, timeout=timeout
            )
        except InputError:  # The scene is past a limit, such as that on pairs.
            measured[n], faults[n] = math.inf, "is past cbench's limits"
            continue
        n = max(trial.n, n)
        measured[n] = trial.ms_per_frame or math.inf
        if not trial.ms_per_frame:
            faults[n] = _FAULT_TEXTS.get(trial.status, "could not be timed")
    fits, over = _bracket(measured, budget_ms)
    return Capacity(
        strategy=row.strategy,
        budget_ms=budget_ms,
        fits=fits,
        fits_ms=None if fits is None else measured[fits],
        over=over,
        over_ms=None if over is None or over in faults else measured[over],
        over_fault=None if over is None else faults.get(over),
    )


def _bracket(measured: dict[int, float], budget_ms: float) -> tuple[int | None, int | None]:
    """Return the largest n that fits the budget and the smallest that does not.

    A size that fits is ignored if a smaller one does not.
    """
    over = min((n for n, ms in measured.items() if ms > budget_ms), default=None)
    fitting = [n for n, ms in measured.items() if ms <= budget_ms and (over is None or n < over)]
    return max(fitting, default=None), over


def _next_size(measured: dict[int, float], budget_ms: float) -> int:
    fits, over = _bracket(measured, budget_ms)
    known = [(max(n, 1), ms) for n, ms in measured.items() if math.isfinite(ms)]
    (n, ms), *others = sorted(known, key=lambda point: abs(math.log(point[1] / budget_ms)))
    slope = 1.0
    if far := [(m, t) for m, t in others if not 0.6 < m / n < 1.6]:
        slope = min(max(math.log(far[0][1] / ms) / math.log(far[0][0] / n), 0.8), 2.2)
    # Aim a little past the budget, on the side that has not been measured yet.
    aim = 1.07 if ms <= budget_ms else 0.93
    guess = min(n * (aim * budget_ms / ms) ** (1 / slope), MAX_GROWTH * max(n, 100), MAX_OBJECTS)
    if fits is not None and over is not None and not 1.03 * fits < guess < 0.97 * over:
        guess = math.sqrt(max(fits, 1) * over)
    return max(round(float(f"{guess:.2g}")), 1)
