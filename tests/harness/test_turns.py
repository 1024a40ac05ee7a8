"""Contestants that take turns, and a gate that races a file against its own past."""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
from helpers import ALL_PAIRS, lines_of, needs

from cbench.harness.workers.turns import play_in_turns

LOGGING = """
import os, threading, time
from cbench.strategies import create

def log(word):
    with open("log", "a") as file:
        file.write(f"{os.getpid()} {word}\\n")

def chatter():
    while True:
        log("idle")
        time.sleep(0.001)

threading.Thread(target=chatter, daemon=True).start()

class Mine:
    def __init__(self, name=0):
        self.grid = create("grid")
    def update(self, frame):
        if len(frame) > 1000:
            log("begin")
            time.sleep(0.003)
            log("end")
        self.grid.update(frame)
    def pairs(self):
        return self.grid.pairs()
"""


@pytest.mark.slow(but="fork")
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("mode", ["fork", "reuse"])
@pytest.mark.parametrize("has_groups", [True, False])
def test_contestants_alternate_and_only_one_runs_at_a_time(
    cbench, write, monkeypatch, mode, has_groups
):
    monkeypatch.setenv("CBENCH_WORKERS", mode)
    if not has_groups:  # Windows has no process groups.
        monkeypatch.delattr(os, "killpg")
    write("mine.py", LOGGING)
    line = "--strategy mine.py:name=1,mine.py:name=2 --scenario uniform --n 7k --frames 48"
    assert cbench(f"compare {line} --repeats 1 --json").json["method"] == "single-pass"
    log = [line.split() for line in lines_of("log")]
    order = [pid for pid, word in log if word == b"begin"]
    assert [len(set(order[k : k + 32])) for k in range(0, 96, 32)] == [2] * 3
    for at in (at for at, (_, word) in enumerate(log) if word == b"begin"):
        during = itertools.takewhile(lambda entry: entry[1] != b"end", log[at:])
        assert {pid for pid, _ in during} == {log[at][0]}


class Holding:
    def __init__(self, held):
        self.held, self.result = held, None

    def launch(self):
        pass

    def start(self):
        return self.held

    def take_turn(self, processor):
        self.result = "done"


def test_a_group_is_bounded_by_count_and_by_memory():
    groups = play_in_turns(map(Holding, [60, 60, 200, *[1] * 10]), spare_bytes=100)
    assert list(map(len, groups)) == [2, 1, 8, 2]


@pytest.fixture
def slower_than_main(write):
    body = """
import time, pause

def find_pairs(boxes):
    if len(boxes) > 2:  # Smaller frames only measure the cost of a call.
        time.sleep(pause.S)
    return overlapping(boxes)
"""
    write("game/mine.py", ALL_PAIRS + body)
    write("game/pause.py", "S = 0")
    needs("git")
    for words in ("init -b main", "add .", "-c user.name=a -c user.email=a@b.test commit -m a"):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    write("game/pause.py", "S = 0.03")


@pytest.mark.slow
@pytest.mark.usefixtures("slower_than_main")
def test_a_file_races_against_itself_at_a_revision(cbench):
    line = "compare --scenario uniform --n 20 --frames 4 --repeats 6 --json --strategy"
    done = cbench(f"{line} game/mine.py,game/mine.py@main --fail-above 50%", code=1)
    assert [(row["strategy"], row["status"]) for row in done.json["gate"]] == [
        ("game/mine.py", "slower")
    ]
    assert (
        cbench(f"{line} game/mine.py@HEAD --baseline game/mine.py").json["gate"][0]["status"]
        == "passed"
    )
    assert Path("game/pause.py").read_text() == "S = 0.03"


@pytest.mark.usefixtures("slower_than_main")
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("game/mine.py@nowhere", "Name a branch"),
        ("game/new.py@main", "no such file"),
        ("game/mine.py,grid --fail-above 5%", "--baseline"),
        ("grid --baseline brute --repeats 2", "--repeats 3 or more"),
        ("grid --baseline grid", "nothing races"),
    ],
)
def test_a_gate_that_cannot_be_run_is_refused(cbench, flags, words):
    assert words in cbench(f"compare --strategy {flags}", code=2).err
