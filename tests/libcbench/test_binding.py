"""An index as a Python object: copies, forks, threads and bad arguments."""

import copy
import gc
import multiprocessing
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from helpers import frames, naive_pairs, squares

from cbench.core import Frame, InputError, LimitError, Strategy
from cbench.core.native import ContactLog, Index, instruction_set
from cbench.game import Contacts
from cbench.strategies import create


def listed(step):
    times = [] if step.times is None else sorted(step.times)
    return [*(sorted(part.tolist()) for part in step[:3]), times]


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
@pytest.mark.parametrize("swept", [False, True])
@pytest.mark.parametrize("scenario", ["pickups", "bullet-hell", "uniform-3d"])
def test_a_copy_goes_on_as_the_original_does(copier, swept, scenario):
    *earlier, last = frames(scenario, 2000, 4)
    contacts = copier(Contacts("auto", swept))
    for frame in earlier:
        contacts.step(frame)
    other = copier(contacts)
    other.index.validate(earlier[-1])
    if swept:
        assert sorted(other.index.swept_pairs()[1]) == sorted(contacts.index.swept_pairs()[1])
    step = contacts.step(last)
    assert len(step.pairs) > 0
    assert listed(other.step(last)) == listed(step)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork.")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_index_with_threads_works_after_a_fork():
    first, second = frames("uniform", 100_000, 2)
    strategy, alone = create("auto:threads=2"), create("auto")
    strategy.update(first)
    strategy.pairs()
    alone.update(second)

    def go_on():
        strategy.update(second)
        assert len(strategy.pairs()) == len(alone.pairs())

    child = multiprocessing.get_context("fork").Process(target=go_on, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_an_index_keeps_its_threads_until_it_is_dropped():
    def thread_ids():
        return {thread.id for thread in psutil.Process().threads()}

    first, second = frames("uniform", 100_000, 2)
    strategy, before = create("auto:threads=3"), thread_ids()
    strategy.update(first)
    strategy.pairs()
    workers = thread_ids() - before
    assert len(workers) == 2
    strategy.update(second)
    strategy.pairs()
    assert thread_ids() - before == workers
    del strategy
    gc.collect()
    deadline = time.monotonic() + 20
    while thread_ids() & workers and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not thread_ids() & workers


def test_separate_indexes_work_in_separate_threads():
    played = frames("clustered", 20_000, 8)

    def counts(_):
        strategy = create("auto")
        return [strategy.update(frame) or len(strategy.pairs()) for frame in played]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(counts, range(4))) == [counts(0)] * 4


def test_python_runs_during_a_call_and_that_index_refuses_a_second_thread():
    (frame,) = frames("uniform", 20_000)
    strategy, refusals = create("auto"), []
    strategy.update(frame)

    def search():
        while not refusals:
            strategy.nearest(frame.boxes[:, :2], 8)

    thread = threading.Thread(target=search, daemon=True)
    thread.start()
    for _ in range(1000):
        thread.join(0.01)
        try:
            strategy.counters()
        except RuntimeError as error:
            refusals.append(str(error))
            break
    else:
        refusals.append("It was never busy.")
    thread.join()
    assert "two threads" in refusals[0]


BOXES = np.array([[0.0, 0, 2, 2], [1, 1, 3, 3]])


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("update", (BOXES[:, :3],)),
        ("update", (BOXES.ravel(),)),
        ("update", (BOXES * np.nan,)),
        ("update", (BOXES, [1])),
        ("update", (BOXES, [4, 4])),
        ("update", (BOXES, None, np.uint8([0]))),
        ("update", (BOXES, None, np.uint8([0, 200]))),
        ("update", (BOXES, None, None, np.ones((2, 3), bool))),
        ("update", (BOXES, None, None, np.tri(2, dtype=bool))),
        ("query", (np.zeros((1, 6)),)),
        ("query", (BOXES, np.uint8([0]))),
        ("within", (BOXES[:, :2], [1.0])),
        ("raycast", (BOXES[:, :2], BOXES[:1, :2])),
        ("nearest", (BOXES[:, :2], 0)),
        ("nearest", (BOXES[:, :2], 2**30)),
        ("candidates", (2,)),
        ("swept_pairs", ()),
    ],
)
def test_a_bad_argument_is_refused_and_the_frame_stays(call, arguments):
    index = Index("auto")
    index.update(BOXES)
    with pytest.raises(InputError):
        getattr(index, call)(*arguments)
    assert index.pairs().tolist() == [[0, 1]]


def test_contacts_refuse_rows_that_have_no_id():
    with pytest.raises(InputError, match="pair 0"):
        ContactLog().advance(np.int32([[0, 2]]), np.arange(2))


def test_a_frame_that_was_spoilt_after_its_check_is_refused():
    frame = Frame(BOXES.copy())
    frame.boxes[1, 0] = np.inf
    with pytest.raises(InputError, match="box 1"):
        create("auto").update(frame)


def test_too_many_pairs_are_refused_and_the_index_goes_on():
    strategy = create("auto")
    strategy.update(squares(np.zeros((200_000, 2))))
    with pytest.raises(LimitError, match="50,000,000"):
        strategy.pairs()
    strategy.update(frame := Frame(BOXES))
    assert strategy.pairs().tolist() == naive_pairs(frame)


@pytest.mark.parametrize("order", [("float32", "float64"), ("float64", "float32")])
def test_paths_survive_a_change_of_precision(order):
    contacts = Contacts("auto", swept=True)
    contacts.step(Frame(np.array([[0, 0, 1, 1], [9, 0, 10, 1]], order[0])))
    step = contacts.step(Frame(np.array([[16, 0, 17, 1], [9, 0, 10, 1]], order[1])))
    assert step.times.tolist() == [0.5]


def test_the_cap_is_obeyed_and_recorded(simd, cbench):
    assert instruction_set() == simd
    machines = cbench("run --strategy auto --n 50 --frames 2 --repeats 1 --json").json["machines"]
    assert [machine["simd"] for machine in machines.values()] == [simd]


def test_an_unknown_cap_is_refused(monkeypatch, cbench):
    monkeypatch.setenv("CBENCH_SIMD", "avx3")
    assert "Did you mean 'avx2'" in cbench("run --strategy auto --n 50", code=2).err


@pytest.mark.parametrize("swept", [False, True])
@pytest.mark.parametrize("bad", [BOXES * np.nan, np.full((1, 6), np.nan)])
def test_a_refused_frame_changes_neither_the_index_nor_its_copy(swept, bad):
    index = Index("auto", swept=swept)
    index.update(BOXES.astype(np.float32), None, np.uint8([0, 1]), np.eye(2, dtype=bool))
    with pytest.raises(InputError):
        index.update(bad)
    for each in (index, copy.deepcopy(index)):
        assert (each.dims, each.layer_count, len(each.pairs())) == (2, 2, 0)


def test_contacts_take_pairs_of_any_integer_type():
    class Mine(Strategy):
        def update(self, frame):
            pass

        def pairs(self):
            return np.array([[0, 1]], np.int64)

    assert Contacts(Mine()).step(Frame(BOXES, [9, 7])).began.tolist() == [[7, 9]]


def test_an_empty_frame_keeps_the_dimensions_of_the_one_before():
    contacts = Contacts()
    contacts.step(Frame(np.zeros((2, 6))))
    assert contacts.step(Frame([])).ended.tolist() == [[0, 1]]
    assert len(contacts.index.query(np.zeros((1, 6)))) == 0
