"""Strategies that misbehave, and runs that are cut short."""

import errno
import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import ALL_PAIRS, CBENCH, lines_of, wait_until, words_of

from cbench import results
from cbench.harness.run import runner
from cbench.harness.run.plan import make_settings, make_source
from cbench.results.store.folder import RunFolder

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
BODIES = {
    "hangs": "while True: pass",
    "segfaults": "import ctypes; ctypes.string_at(0)",
    "exits": "import os; os._exit(3)",
    "raises": "return 1 / 0",
    "swells": "hoard = []\n    while True: hoard.append(b'x' * 10**7); time.sleep(0.005)",
    "loses": "return overlapping(boxes)[1:]",
    "spoils": "found = overlapping(boxes); boxes[:] = 0; print('chatter'); return found",
    "holds": "hoard = np.ones(10**7); return overlapping(boxes)",
}


def strategy(write, name, body):
    return write(
        f"{name}.py", f"import os, time\n{ALL_PAIRS}\ndef find_pairs(boxes):\n    {body}\n"
    )


def running_here():
    here = [p for p in psutil.process_iter(["cwd", "status"]) if p.info["cwd"] == str(Path.cwd())]
    return [p for p in here if p.pid != os.getpid() and p.info["status"] != psutil.STATUS_ZOMBIE]


@pytest.mark.slow(but="fork")
@pytest.mark.parametrize("mode", ["fork", "reuse"])
def test_each_fault_costs_only_its_own_row(cbench, write, monkeypatch, mode):
    monkeypatch.setenv("CBENCH_WORKERS", mode)
    names = ",".join(["grid", *(strategy(write, name, body) for name, body in BODIES.items())])
    limits = "--timeout 2 --max-memory 300MB --frames 3 --repeats 1"
    done = cbench(
        f"compare --strategy {names} --scenario clustered --n 200 {limits} --json", code=1
    )
    rows = {name.removesuffix(".py"): row for name, row in done.rows.items()}
    assert {name: row["status"] for name, row in rows.items()} == {
        "grid": "ok",
        "hangs": "timeout",
        "segfaults": "crashed",
        "exits": "crashed",
        "raises": "crashed",
        "swells": "crashed",
        "loses": "wrong",
        "spoils": "ok",
        "holds": "ok",
    }
    assert "code 3" in rows["exits"]["reason"]
    assert "--max-memory" in rows["swells"]["reason"]
    assert "return 1 / 0" in rows["raises"]["details"]
    assert "harness" not in rows["raises"]["details"]
    assert "in frame 0 it missed the pair (" in rows["loses"]["reason"]
    assert rows["loses"]["check"].startswith("cbench check loses.py --scenario clustered")
    if Path("/proc/self/clear_refs").exists():
        assert rows["grid"]["peak_bytes"] < 5e6 < 75e6 < rows["holds"]["peak_bytes"] < 90e6
    assert [m["workers"] for m in done.json["machines"].values()] == [
        mode if hasattr(os, "fork") else "reuse"
    ]
    assert running_here() == []


@pytest.mark.slow
def test_without_posix_calls_each_sample_gets_an_interpreter(write, monkeypatch):
    write(
        "site/sitecustomize.py",
        "import os\nfor n in 'fork killpg setpgid'.split(): vars(os).pop(n, 0)",
    )
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
    mine = strategy(
        write, "mine", "open(f'pid-{os.getpid()}', 'w').close(); return overlapping(boxes)"
    )
    line = f"compare --strategy {mine} --scenario uniform --n 20,40 --repeats 2 --json"
    printed = json.loads(subprocess.check_output([*CBENCH, *line.split()]))
    assert [machine["workers"] for machine in printed["machines"].values()] == ["reuse"]
    assert len(list(Path().glob("pid-*"))) == 4


def test_past_its_budget_a_strategy_is_skipped_for_larger_n(cbench, write):
    slow = strategy(
        write, "slow", "time.sleep(0.4 * (len(boxes) > 290)); return overlapping(boxes)"
    )
    line = f"compare --strategy {slow} --scenario uniform --n 30,300,900 --timeout 1 --repeats 2"
    rows = cbench(f"{line} --json").json["rows"]
    assert [row["status"] for row in rows] == ["ok", "timeout", "skipped"]
    assert [row["ms_per_frame"] for row in rows[1:]] == [None, None]


@pytest.mark.slow(but="SIGKILL")
@posix
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_opens_and_resumes(cbench, write, how):
    waits = "if os.path.exists('stall'): os.system('sleep 600')\n    return overlapping(boxes)"
    line = f"compare --strategy grid,{strategy(write, 'mine', waits)} --scenario uniform --n 99"
    command = [*CBENCH, *f"{line} --repeats 25 --timeout 300 --out r".split()]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: len(lines_of("r/samples.jsonl")) >= 3)
    write("stall", "")
    wait_until(lambda: "sleep" in [p.name() for p in running_here() if p.is_running()])
    assert "in use" in cbench("compare --resume r", code=2).err
    process.send_signal(getattr(signal, how))
    message = process.communicate()[1]
    assert how == "SIGKILL" or (process.returncode == 130 and "--resume r" in message)
    wait_until(lambda: not running_here(), seconds=10)

    kept = lines_of("r/samples.jsonl")
    with Path("r/samples.jsonl").open("a") as file:
        file.write('{"strategy": "cut sho')
    assert len(results.load("r").samples) == len(kept) < 50
    Path("stall").unlink()
    cbench("compare --resume r")
    samples = lines_of("r/samples.jsonl")
    assert samples[: len(kept)] == kept
    assert (
        len(samples) == len({(s["strategy"], s["round"]) for s in map(json.loads, samples)}) == 50
    )


@pytest.fixture
def stopped_by_a_full_disk(write, monkeypatch):
    write("scene.yaml", "groups: [{size: 9}]")
    source = make_source("run", "scene.yaml", [50], frames=2)
    settings = make_settings(
        "run", [strategy(write, "mine", "return overlapping(boxes)")], [source]
    )
    append = RunFolder.append

    def until_full(folder, sample):
        if sample.round == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(folder, sample)

    with (
        monkeypatch.context() as patch,
        pytest.raises(OSError, match=r"No space left.*cbench run --resume r"),
    ):
        patch.setattr(RunFolder, "append", until_full)
        runner.start(settings, Path("r"))


@pytest.mark.usefixtures("stopped_by_a_full_disk")
def test_resuming_needs_the_same_scene_and_code(cbench):
    assert "interrupted" in cbench("report r").err
    for name, change, message in [
        ("scene.yaml", "\nseed: 2", "other frames"),
        ("mine.py", "#", "changed"),
    ]:
        original = Path(name).read_bytes()
        Path(name).write_bytes(original + change.encode())
        assert message in cbench("run --resume r", code=2).err
        Path(name).write_bytes(original)
    assert cbench("run --resume r --json").rows["mine.py"]["replays"] == 5


def test_the_printed_command_shrinks_the_fault(cbench, write):
    name = strategy(write, "loses", BODIES["loses"])
    done = cbench(f"compare --strategy {name} --scenario clustered --n 200 --json", code=1)
    _, *words = words_of(done.rows[name]["check"])
    assert "is wrong" in cbench("", *words, code=1).out


def test_the_traceback_of_a_check_has_only_the_users_code(cbench, write, briefly):
    name = strategy(write, "raises", BODIES["raises"])
    details = cbench(f"check {name} --json", code=1).json["details"]
    assert details.count('File "') == 1
