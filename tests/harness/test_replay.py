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
from cbench.harness.workers.jobs import Solve
from cbench.harness.workloads.frame_store import FrameStore, store_steps
from cbench.harness.workloads.kinds.pairs import Pairs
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


@pytest.fixture
def scene():
    store_steps(Pairs().inputs(open_scene("clustered", Options(n=60, frames=4))), Path("scene"))
    handle(Solve(Path("scene"), Pairs()), lambda reply: None)
    return FrameStore(Path("scene"))


def replay(make, scene, timeout):
    return Replayer(make, Pairs(), scene, timeout, clock=lambda: Clocked.now).sample()


def test_only_update_and_search_are_timed(scene):
    sample = replay(Clocked, scene, timeout=10)
    assert sample.update_ns == [50 * MS, 2 * MS, 2 * MS, 2 * MS]
    assert sample.search_ns == [3 * MS] * 4
    assert (sample.tests, sample.counters) == ([5] * 4, {"depth": 2})
    assert sample.overhead_ns == 5 * MS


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
