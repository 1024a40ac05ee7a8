"""What runs on a Dask worker. It times in worker processes of its own, as a local run does."""

import shutil
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...results.store.records import Machine, Replay
from ...strategies.registry import libraries_of
from ..workers.jobs import TakeSample, WrongAnswer
from ..workers.pool import Workers, worker_mode
from ..workloads.workload import Workload
from .machine import default_max_memory, this_machine

LEASE_SECONDS = 600  # A run that does not renew its lease in this time is taken to be dead.


class _RemoteRun:
    """What one run keeps on this worker."""

    def __init__(self, parent: str | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cbench-", dir=parent))
        self.cleanup = ExitStack()
        self.cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._workers: Workers | None = None
        self.lease: threading.Timer | None = None

    @property
    def workers(self) -> Workers:
        """Start the workers lazily, since an earlier start could disturb a timing on this host."""
        if self._workers is None:
            self._workers = self.cleanup.enter_context(Workers(str(self.folder)))
        return self._workers


# The key is the run's token and the Dask worker's address, since workers may share a process.
_runs: dict[tuple[str, str], _RemoteRun] = {}


def set_up(token: str, strategies: list[str], dask_worker: Any) -> Machine:
    clean_up(token, dask_worker)  # After a failure, a surviving worker is set up again.
    # Dask clears a worker's own folder, even after the worker was killed.
    _runs[token, dask_worker.address] = _RemoteRun(dask_worker.local_directory)
    renew(token, dask_worker)
    return this_machine(worker_mode(), libraries_of(strategies))


def renew(token: str, dask_worker: Any) -> None:
    if run := _runs.get((token, dask_worker.address)):
        if run.lease:
            run.lease.cancel()
        run.lease = threading.Timer(LEASE_SECONDS, clean_up, (token, dask_worker))
        run.lease.daemon = True
        run.lease.start()


def receive(token: str, name: str, offset: int, data: bytes, mode: int, dask_worker: Any) -> None:
    path = _runs[token, dask_worker.address].folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab" if offset else "wb") as file:
        file.write(data)
    path.chmod(mode | 0o600)


def run_heat(
    token: str,
    specs: list[str],
    needs_counts: list[bool],
    scene: int,
    workload: Workload,
    round_number: int,
    timeout: float,
    max_memory: int | None,
) -> list[Replay | WrongAnswer]:
    from distributed import get_worker

    run = _runs[token, get_worker().address]
    memory = max_memory or default_max_memory()
    jobs = [
        TakeSample(spec, run.folder / str(scene), workload, timeout, counts)
        for spec, counts in zip(specs, needs_counts, strict=True)
    ]
    return run.workers.heat(jobs, round_number, memory)


def clean_up(token: str, dask_worker: Any) -> None:
    if run := _runs.pop((token, dask_worker.address), None):
        run.cleanup.close()
