import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
CBENCH = [sys.executable, "-P", "-c", "from cbench.cli.main import main; main(prog_name='cbench')"]


class Finished:
    def __init__(self, process):
        self.code, self.out, self.err = process.returncode, process.stdout, process.stderr

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return {row["strategy"]: row for row in self.json["rows"]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cbench():
    """Runs the real command. The first argument is split at spaces, and the rest are not."""

    def run(line, *more, code=0):
        command = [*CBENCH, *line.split(), *map(str, more)]
        done = Finished(subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600))
        assert done.code == code, done.out + done.err
        assert code != 2 or "Traceback" not in done.err
        return done

    return run


@pytest.fixture
def write():
    def write_file(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return name

    return write_file
