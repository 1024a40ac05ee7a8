"""Timing, on a fake clock."""

import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import naive_pairs, stored_run

from cbench.core import Capabilities, Strategy
from cbench.harness.run.schedule import Schedule
from cbench.harness.verify.compare import find_mismatch, to_keys
from cbench.harness.workers.child.handlers import handle
from cbench.harness.workers.child.replay import Replayer
from cbench.harness.workers.child.stopwatch import Usage
from cbench.harness.workers.jobs import Solve
from cbench.harness.workloads.frame_store import FrameStore, store_steps
from cbench.harness.workloads.kinds.pairs import PairsWorkload
from cbench.results.analysis.summary import summarise
from cbench.results.store.records import Sample
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

MS = 1_000_000


class Clocked(Strategy):
    """Moves a fake clock: 50 ms to build, 2 ms to update, 3 ms to search, an hour to count."""

    now = 0

    def __init__(self):
        self.frame = None

    def update(self, frame):
        Clocked.now += (2 if self.frame else 50) * MS
        self.frame = frame

    def pairs(self):
        Clocked.now += 3 * MS
        return np.array(naive_pairs(self.frame), np.int32).reshape(-1, 2)

    def counters(self):
        Clocked.now += 3600_000 * MS
        return {"tests": 5, "depth": 2}


def stored(frames):
    store_steps(
        PairsWorkload().inputs(open_scene("clustered", Options(n=60, frames=frames))), Path("scene")
    )
    handle(Solve(Path("scene"), PairsWorkload()), lambda reply: None)
    return FrameStore(Path("scene"))


@pytest.fixture
def scene():
    return stored(4)


def replay(make, scene, timeout):
    return timed(make, scene, timeout, counts=True)


def timed(make, scene, timeout=1e6, counts=False, usage=lambda: None, round_number=0):
    clock = {"clock": lambda: Clocked.now, "usage": usage}
    replayer = Replayer(make, PairsWorkload(), scene, timeout, round_number, **clock)
    result = replayer.sample()
    if counts and getattr(result, "status", None) == "ok":
        replayer.add_counts(result)
    return result


def test_only_update_and_search_are_timed(scene):
    sample = replay(Clocked, scene, timeout=10)
    assert sample.update_ns == [50 * MS, 2 * MS, 2 * MS, 2 * MS]
    assert sample.search_ns == [3 * MS] * 4
    assert (sample.tests, sample.counters) == ([5] * 4, {"depth": 2})
    assert sample.overhead_ns == 5 * MS


def row_of(samples):
    """The row that some replays of one scene make."""
    run = stored_run("r", {("mine", 60): [1]}).run
    place = {"strategy": "mine", "scene": 0, "host": "h"}
    run.samples = [Sample(**place, round=k, **dict(each)) for k, each in enumerate(samples)]
    run.scenes[0].pairs = samples[0].pairs
    return summarise(run)[0]


def delayed(frames, by_ms):
    """A strategy whose update takes longer in some frames."""

    class Delayed(Clocked):
        number = -1

        def update(self, frame):
            self.number += 1
            Clocked.now += by_ms * MS * (len(frame) > 2 and self.number in frames)
            super().update(frame)

    return Delayed


@pytest.mark.parametrize("rounds", [2, 3, 5])
def test_a_stall_is_not_charged_but_a_rebuild_in_every_tenth_frame_is(rounds):
    scene, rebuilds = stored(41), range(10, 41, 10)

    def stalling(number):
        class Stalling(delayed(rebuilds, 30)):
            def pairs(self):
                Clocked.now += 200 * MS * (self.number in (3 + number, 20 + 10 * number))
                return super().pairs()

        return Stalling

    row = row_of([timed(stalling(k), scene, round_number=k) for k in range(rounds)])
    assert (row.ms_per_frame, row.ms_worst) == pytest.approx((5 + 30 / 10, 35))
    assert not row.noisy


@pytest.mark.parametrize(("share", "ms"), [(0.95, 5 + 3), (None, 5 + 3), (0.4, 5)])
def test_a_programs_collector_is_charged_in_whichever_frames_it_runs(share, ms):
    scene, sample_fields = stored(41), {"self_timed": True, "cpu_share": share}
    samples = [timed(delayed(range(1 + k, 41, 10), 30), scene) for k in range(5)]
    row = row_of([sample.model_copy(update=sample_fields) for sample in samples])
    assert row.ms_per_frame == pytest.approx(ms)


@pytest.mark.parametrize(("sleeps", "ms"), [(False, 5), (True, 45)])
def test_time_without_a_processor_is_left_out_unless_it_chose_to_wait(scene, sleeps, ms):
    idle = {"ns": 0, "waits": 0}

    class Preempted(Clocked):
        def pairs(self):
            Clocked.now += 40 * MS
            idle["ns"] += 40 * MS
            idle["waits"] += sleeps
            return super().pairs()

    sample = timed(Preempted, scene, usage=lambda: Usage(Clocked.now - idle["ns"], idle["waits"]))
    assert np.add(sample.update_ns, sample.search_ns)[1:].tolist() == [ms * MS] * 3


def test_a_replay_stops_at_its_time_budget(scene):
    sample = replay(Clocked, scene, timeout=0.06)
    assert sample.status == "timeout"
    assert sample.reason.startswith("3 of 4 frames took 0.063 s")


def test_a_fault_in_the_last_frame_is_seen(scene):
    class Tiring(Clocked):
        calls = 0

        def pairs(self):
            self.calls += 1
            return super().pairs()[self.calls == 4 :]

    sample = replay(Tiring, scene, timeout=1)
    assert (sample.frame, sample.fault.kind) == (3, "missed")


def test_a_strategy_cannot_excuse_its_misses_by_changing_its_input(scene):
    class Flattening(Clocked):
        capabilities = Capabilities(touching=False)

        def update(self, frame):
            frame.boxes[:] = 0

        def pairs(self):
            return np.empty((0, 2), np.int32)

    assert replay(Flattening, scene, timeout=1).fault.kind == "missed"


def test_a_count_of_tests_may_be_fractional(scene):
    class Halving(Clocked):
        def counters(self):
            return {"tests": 7.75}

    assert replay(Halving, scene, timeout=10).tests == [8] * 4


def test_forgiving_touching_pairs_takes_little_memory():
    boxes = np.tile([[0.0, 0, 1, 1]], (1000, 1))
    boxes[0] = -1, 0, 0, 1
    pairs = np.argwhere(np.triu(np.ones((1000, 1000)), 1)).astype(np.int32)
    expected, scratch = to_keys(pairs), np.empty(len(pairs), np.int64)
    tracemalloc.start()
    mismatch = find_mismatch(pairs[999:], expected, boxes, None, False, scratch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert mismatch is None
    assert peak < expected.nbytes / 10
    assert find_mismatch(pairs[1000:], expected, boxes, None, False).pair == (1, 2)
    assert find_mismatch(pairs[[-1, *range(999, len(pairs))]], expected, boxes, None, False)


BOXES = np.array([[0, 0, 2, 2], [1, 1, 3, 3], [3, 3, 4, 4], [9, 9, 9, 9]], float)


@pytest.mark.parametrize(
    ("found", "kind", "pair"),
    [
        ([[1, 2]], "missed", (0, 1)),
        ([[0, 1]], "missed", (1, 2)),
        ([[0, 1], [1, 2], [0, 3]], "extra", (0, 3)),
        ([[0, 1], [1, 2], [0, 1]], "repeated", (0, 1)),
        ([[0, 1], [2, 1]], "invalid", (2, 1)),
        ([[0, 1], [1, 4]], "invalid", (1, 4)),
        ([[0, 1], [-1, 2]], "invalid", (-1, 2)),
    ],
)
def test_each_kind_of_wrong_answer(found, kind, pair):
    expected = to_keys(np.int32([[0, 1], [1, 2]]))
    assert find_mismatch(np.int32([[1, 2], [0, 1]]), expected, BOXES) is None
    mismatch = find_mismatch(np.int32(found), expected, BOXES)
    assert (mismatch.kind, mismatch.pair, mismatch.only_touching) == (kind, pair, found == [[0, 1]])
    lenient = find_mismatch(np.int32(found), expected, BOXES, touching=False)
    assert (lenient is None) == (found == [[0, 1]])


def test_each_round_has_every_strategy_in_a_new_order():
    run = stored_run("r", {(name, 9): [1] for name in "abcdef"}).run
    run.started = "fixed"
    orders = [heat.strategies for k in range(8) for heat in Schedule(run).heats(k)]
    assert {tuple(sorted(order)) for order in orders} == {tuple("abcdef")}
    assert len(set(orders)) > math.sqrt(len(orders))
