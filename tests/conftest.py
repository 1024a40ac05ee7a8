import functools
import gc
import json
import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import INSTRUCTION_SETS
from hypothesis import HealthCheck, settings

from cbench.check import generated
from cbench.check.cases import large
from cbench.cli.main import main
from cbench.harness.workers import pool
from cbench.harness.workers.call import Call
from cbench.harness.workers.client import Fork, Interpreter
from cbench.harness.workers.jobs import LoadReference
from cbench.harness.workloads import choose_workload
from cbench.results.export import publish
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Skip the slow tests, apart from the cases whose ids match their mark's `but`."""
    if os.environ.get("CBENCH_TEST_SLOW"):
        return
    for item in items:
        if mark := item.get_closest_marker("slow"):
            kept = mark.kwargs.get("but")
            if not (kept and re.search(kept, item.callspec.id)):
                item.add_marker(pytest.mark.skip("It is slow. CBENCH_TEST_SLOW=1 runs it."))


def pytest_collection_finish():
    """Numba's compiler makes millions of objects, so collect garbage less often than usual."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


class Finished:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return {row["strategy"]: row for row in self.json["rows"]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def plots_only_if_marked(request, monkeypatch):
    """Drawing a run's plots takes longer than most tests do."""
    if not request.node.get_closest_marker("plots"):
        monkeypatch.setattr(publish, "plots_of", lambda outcome, narrow=False: ())


def environment():
    return os.environ | dict.fromkeys(["PYTEST_CURRENT_TEST", "CBENCH_WORKERS"])


@pytest.fixture(scope="session", autouse=True)
def forked_interpreters():
    """A new worker takes two seconds to import Numba, so most tests get a fork of an unused one.

    A test that changes the environment, or starts the command as a program, gets a new one.
    """
    if pool.worker_mode() != "fork":
        yield
        return
    unused, usual = Interpreter(), environment()

    @functools.cache
    def load_references():
        """Nearly every command loads these kernels, so the forks may as well inherit them."""
        workload = choose_workload("pairs+query+raycast")
        for dtype in ("float32", "float64"):
            step = next(workload.inputs(open_scene("uniform", Options(n=9, dtype=dtype))))
            Call(unused, LoadReference(workload, step)).finish()

    def start(directory=None):
        if environment() != usual:
            return Interpreter(directory)
        load_references()
        return Fork(lambda job: Call(unused, job).finish(), str(Path(directory or ".").absolute()))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "Interpreter", start)
        yield
    unused.close()


@pytest.fixture
def cbench(monkeypatch):
    """Runs the command in this process, which spares each test a second of imports.

    The first argument is split at spaces, and the rest are not.
    """

    def run(line, *more, code=0):
        words = [*line.split(), *map(str, more)]
        monkeypatch.setattr(sys, "argv", ["cbench", *words])
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return Finished(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture(params=INSTRUCTION_SETS)
def simd(request, monkeypatch):
    """Caps the instruction set of the indexes that the test makes."""
    if request.param:
        monkeypatch.setenv("CBENCH_SIMD", request.param)
    return request.param


@pytest.fixture
def write():
    def write_file(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return name

    return write_file


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not os.environ.get("CBENCH_TEST_EVERYTHING"):
        pytest.importorskip("playwright")
        if not chromium:
            pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def briefly(monkeypatch):
    """Shortens `cbench check`."""
    monkeypatch.setattr(generated, "MAX_CASES", 120)
    monkeypatch.setattr(large, "COUNTS", (300,))
    monkeypatch.setattr(large, "LENGTHS", (30,))
    monkeypatch.setattr(large, "ANSWER_SIZES", (70,))
    monkeypatch.setattr(large, "BATCHES", (300,))
