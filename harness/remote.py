"""What runs on a Dask worker. It times in worker processes of its own, as a local run does."""

import shutil
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..strategies.registry import libraries_of
from .machine import default_max_memory, this_machine
from .workers import Workers, worker_mode

LEASE_SECONDS = 600  # a run that has not been heard from for so long was killed


class _Visit:
    """What one run keeps on this worker."""

    def __init__(self, below: str | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cbench-", dir=below))
        self.cleanup = ExitStack()
        self.cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._workers: Workers | None = None
        self.lease: threading.Timer | None = None

    @property
    def workers(self) -> Workers:
        """Started with the first heat: not before, when another worker of this host is timing."""
        if self._workers is None:
            self._workers = self.cleanup.enter_context(Workers(str(self.folder)))
        return self._workers


_visits: dict[tuple[str, str], _Visit] = {}  # by run and Dask worker, since threads may be workers


def greet(token: str, strategies: list[str], dask_worker: Any) -> dict[str, Any]:
    # Dask clears a worker's own folder, even after the worker was killed.
    _visits[token, dask_worker.address] = _Visit(dask_worker.local_directory)
    renew(token, dask_worker)
    return this_machine(worker_mode(), libraries_of(strategies)).model_dump()


def renew(token: str, dask_worker: Any) -> None:
    if visit := _visits.get((token, dask_worker.address)):
        if visit.lease:
            visit.lease.cancel()
        visit.lease = threading.Timer(LEASE_SECONDS, clean_up, (token, dask_worker))
        visit.lease.daemon = True
        visit.lease.start()


def receive(token: str, name: str, offset: int, data: bytes, mode: int, dask_worker: Any) -> None:
    path = _visits[token, dask_worker.address].folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab" if offset else "wb") as file:
        file.write(data)
    path.chmod(mode | 0o600)


def run_heat(
    token: str,
    specs: list[str],
    scene: int,
    round_number: int,
    timeout: float,
    max_memory: int | None,
) -> list[dict[str, Any]]:
    from distributed import get_worker

    visit = _visits[token, get_worker().address]
    limits = timeout, max_memory or default_max_memory()
    folder = visit.folder / str(scene)
    return [visit.workers.sample(spec, folder, round_number, *limits) for spec in specs]


def clean_up(token: str, dask_worker: Any) -> None:
    if visit := _visits.pop((token, dask_worker.address), None):
        visit.cleanup.close()
