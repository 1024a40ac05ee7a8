"""A real Dask scheduler and two workers on loopback, which share no folder with the run."""

import json
import socket
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import ALL_PAIRS, CBENCH, lines_of, wait_until

from cbench.harness.run import cluster_node
from cbench.harness.workers.watchdog import kill_tree

distributed = pytest.importorskip("distributed")

LOGGED = """
import os, time
from beside import overlapping

def find_pairs(boxes):
    assert not [name for name in os.environ if name.startswith("MALLOC_")]
    start = time.time()
    time.sleep(0.004)
    with open({log!r}, "a") as log:
        print(start, time.time(), __file__, file=log)
    return overlapping(boxes)
"""


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and each worker's process by its own."""
    started = []

    def start(folder, line):
        (tmp_path / folder).mkdir()
        command = [sys.executable, "-m", "dask", *line.split(), "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--scheduler-file", str(tmp_path / "scheduler.json")]
        started.append(psutil.Popen(command, cwd=tmp_path / folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "scheduler --port 0")
        for name in "ab":
            start(name, "worker --nthreads 1 --local-directory .")
        with distributed.Client(scheduler_file=str(tmp_path / "scheduler.json")) as client:
            client.wait_for_workers(2, timeout=120)
            address, pids = client.scheduler.address, client.run(lambda: psutil.Process().pid)
        yield address, {worker: psutil.Process(pid) for worker, pid in pids.items()}
    finally:
        for process in started:
            kill_tree(process)
            process.wait()


@pytest.mark.slow
def test_a_killed_worker_loses_no_sample_and_doubles_none(cluster, write, tmp_path):
    address, workers = cluster
    write("home/beside.py", ALL_PAIRS)
    write("home/mine.py", LOGGED.format(log=str(tmp_path / "calls.log")))
    write("home/scene.yaml", "groups: [{size: 9, motion: linear}]")
    line = "compare --strategy grid,mine.py --scenario scene.yaml --n 50,99 --frames 3 --repeats 6"
    command = [*CBENCH, *line.split(), "--scheduler", address, "--out", "r", "--json"]
    process = subprocess.Popen(command, cwd="home", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    busy = json.loads(wait_until(lambda: lines_of("home/r/samples.jsonl")[3:])[-1])["worker"]
    calls = len(lines_of("calls.log"))
    wait_until(lambda: len(lines_of("calls.log")) > calls)
    workers[busy].kill()
    out, err = process.communicate(timeout=300)

    assert process.returncode == 0, err.decode()
    assert b"run again" in err
    assert [(row["status"], row["replays"]) for row in json.loads(out)["rows"]] == [("ok", 6)] * 4
    assert [m["environment"]["OMP_NUM_THREADS"] for m in json.loads(out)["machines"].values()] == [
        "1"
    ]
    heats = defaultdict(list)
    for sample in map(json.loads, lines_of("home/r/samples.jsonl")):
        heats[sample["scene"], sample["round"]].append(sample["worker"])
        assert sample["host"]
    assert len(heats) == 12
    assert all(len(used) == 2 and used[0] == used[1] for used in heats.values())
    assert {used[0] for used in heats.values()} >= set(workers)
    calls = sorted(line.decode().split() for line in lines_of("calls.log"))
    assert all(float(a[1]) <= float(b[0]) for a, b in pairwise(calls)), "two timings overlapped"
    assert not any(Path(call[2]).is_relative_to(tmp_path / "home") for call in calls)


@pytest.mark.slow
def test_a_worker_that_restarts_at_its_address_gets_its_files_again(write):
    write("beside.py", ALL_PAIRS)
    write("mine.py", LOGGED.format(log=str(Path("calls.log").resolve())))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": "worker"}
    with distributed.LocalCluster(n_workers=1, worker_port=port, **options) as cluster:
        line = "compare --strategy grid,mine.py --scenario uniform --n 50 --frames 3 --repeats 8"
        command = [*CBENCH, *line.split(), "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen([*command, "--out", "r", "--json"], stdout=subprocess.PIPE)
        wait_until(lambda: lines_of("r/samples.jsonl"))
        psutil.Process(cluster.workers[0].pid).kill()  # Its nanny starts it again.
        rows = json.loads(process.communicate(timeout=300)[0])["rows"]
    assert [(row["status"], row["replays"]) for row in rows] == [("ok", 8)] * 2
    workers = {json.loads(line)["worker"] for line in lines_of("r/samples.jsonl")}
    assert workers == {f"tcp://127.0.0.1:{port}"}


def test_a_worker_clears_up_after_a_run_that_fell_silent(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_node, "LEASE_SECONDS", 0.5)
    worker = SimpleNamespace(address="here", local_directory=str(tmp_path))
    cluster_node.set_up("token", [], worker)
    assert list(tmp_path.glob("cbench-*"))
    wait_until(lambda: not list(tmp_path.glob("cbench-*")), 20)


@pytest.mark.slow
def test_a_sweep_runs_on_a_cluster(cluster, cbench):
    line = "compare --strategy grid --n 200 --frames 2 --repeats 1 --vary coverage=0.01,0.3 --json"
    sparse, dense = cbench(line, "--scheduler", cluster[0]).json["rows"]
    assert (sparse["varied"], dense["varied"]) == ({"coverage": 0.01}, {"coverage": 0.3})
    assert sparse["pairs_per_frame"] < dense["pairs_per_frame"]
