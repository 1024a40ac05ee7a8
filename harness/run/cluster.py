"""Taking samples on a Dask cluster.

The unit of work is a heat: all strategies on one scene in one round, on one worker. This process
assigns heats itself, so that it can limit each host to one timing at a time. Only this process
stores samples, so a heat whose worker dies can be assigned again with no sample lost or repeated.

No shared file system is assumed. Stored frames and users' strategy files are sent to each worker.
"""

import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.progress import watcher
from ...results.store.records import Machine
from ...strategies.foreign.files import relocated
from . import cluster_node
from .schedule import Heat
from .state import RunState

_CHUNK_BYTES = 1 << 25
_IDLE_TIMEOUT = 60  # seconds
_MAX_RETRIES = 3  # A heat whose worker is lost is run again at most this many times.


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. In cbench\'s checkout, run: pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: cannot connect ({error}). "
            "Give the address that `dask scheduler` printed."
        ) from None
    # A lambda is pickled by value, so it can run where cbench is missing.
    if not client.run_on_scheduler(lambda: find_spec("cbench") is not None):
        client.close()
        raise InputError(
            f"the Dask scheduler {address} cannot import cbench. Install it "
            "there, as on each worker."
        )
    return client


@dataclass
class _RunningTask:
    heat: Heat
    future: Any


class _Dispatcher:
    def __init__(self, client: Any, state: RunState) -> None:
        self._client, self._state = client, state
        self._token = uuid.uuid4().hex
        self._machines: dict[str, Machine] = {}  # by worker address
        self._sent: set[tuple[str, Path]] = set()
        self._running: dict[str, _RunningTask] = {}
        self._retries: Counter[tuple[int, int]] = Counter()
        self._pending = deque(
            heat for k in range(state.run.settings.repeats) for heat in state.schedule.heats(k)
        )
        self._last_error, self._renewed_at = "", time.monotonic()

    def run(self) -> None:
        last_busy = time.monotonic()
        with watcher().task("Timing on the cluster", len(self._pending)) as advance:
            while self._pending or self._running:
                alive = list(self._client.nthreads())
                remaining = len(self._pending) + len(self._running)
                self._renew_leases()
                self._collect(alive)
                for address in alive:
                    self._assign_heat(address)
                advance(remaining - len(self._pending) - len(self._running))
                if self._running:
                    last_busy = time.monotonic()
                elif time.monotonic() - last_busy > _IDLE_TIMEOUT:
                    idle = f"no worker of the cluster has taken work for {_IDLE_TIMEOUT} s."
                    raise OSError(f"{idle}{self._last_error}".rstrip("."))
                watcher().tick(f"{len(self._running)} of {len(alive)} workers busy")
                time.sleep(0.05)

    def _renew_leases(self) -> None:
        if time.monotonic() - self._renewed_at > cluster_node.LEASE_SECONDS / 10:
            self._renewed_at = time.monotonic()
            self._call_on_all(cluster_node.renew)

    def _collect(self, alive: list[str]) -> None:
        for address, running in list(self._running.items()):
            if address in alive and not running.future.done():
                continue
            heat, results, cause = running.heat, None, "its worker was lost"
            if address in alive:
                try:
                    results = running.future.result(timeout=30)
                except Exception as error:
                    # Dask raises many kinds of error for a worker that has just died.
                    cause = f"{type(error).__name__}: {error}"
            running.future.cancel()
            del self._running[address]
            if results is None:
                self._forget(address)
                self._retry(heat, cause)
                continue
            host = self._machines[address].host
            for strategy, result in zip(heat.strategies, results, strict=True):
                self._state.store(strategy, heat.scene, heat.round, host, result, address)

    def _forget(self, address: str) -> None:
        """Drop what is known of a worker. If it restarts, it will have none of the run's files."""
        self._machines.pop(address, None)
        self._sent = {sent for sent in self._sent if sent[0] != address}

    def _retry(self, heat: Heat, cause: str) -> None:
        self._retries[heat.scene, heat.round] += 1
        if self._retries[heat.scene, heat.round] > _MAX_RETRIES:
            raise OSError(f"one round failed {_MAX_RETRIES + 1} times on the cluster ({cause})")
        watcher().warn(f"A round is run again: {cause}.")
        self._pending.appendleft(heat)

    def _assign_heat(self, address: str) -> None:
        """Give a worker the next heat, if it is free and so is its host."""
        if address in self._running or not self._pending:
            return
        settings = self._state.run.settings
        try:
            host = self._set_up_worker(address).host
            if (
                sum(self._machines[busy].host == host for busy in self._running)
                >= settings.per_host
            ):
                return
            heat = self._state.still_needed(self._pending[0], host)
            if heat.strategies:
                self._send_scene(address, heat.scene)
        # The worker has died or restarted, or its disk is full.
        except (OSError, KeyError) as error:
            self._last_error = f" The last trouble was on {address}: {error}"
            self._forget(address)
            return
        self._pending.popleft()
        if heat.strategies:
            future = self._client.submit(
                cluster_node.run_heat,
                self._token,
                [relocated(spec, self._remote_name) for spec in heat.strategies],
                self._state.lacks_counts(heat),
                heat.scene,
                self._state.workload,
                heat.round,
                settings.timeout,
                settings.max_memory,
                workers=[address],
                pure=False,
            )
            self._running[address] = _RunningTask(heat, future)

    def _call_on(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.run(function, self._token, *arguments, workers=[address])[address]

    def _set_up_worker(self, address: str) -> Machine:
        if address not in self._machines:
            if not self._call_on(address, lambda _: find_spec("cbench") is not None):
                raise InputError(
                    f"the Dask worker {address} cannot import cbench. Install it there."
                )
            machine = self._call_on(
                address, cluster_node.set_up, self._state.run.settings.strategies
            )
            for name in self._state.contestants.files:
                self._send(address, Path(name), self._remote_name(name))
            self._machines[address] = machine
            self._state.run.machines.setdefault(machine.host, machine)
            self._state.save()
        return self._machines[address]

    def _remote_name(self, name: str) -> str:
        """Users' files keep their places relative to each other, below one folder."""
        return "/".join(["files", *Path(name).resolve().parts[1:]])

    def _send_scene(self, address: str, scene: int) -> None:
        folder = self._state.scenes[scene].folder
        if (address, folder) not in self._sent:
            for path in folder.rglob("*"):
                if path.is_file():
                    self._send(address, path, path.relative_to(folder.parent).as_posix())
            self._sent.add((address, folder))

    def _send(self, address: str, path: Path, name: str) -> None:
        for offset, chunk in _chunks(path):
            self._renew_leases()
            self._call_on(address, cluster_node.receive, name, offset, chunk, path.stat().st_mode)

    def _call_on_all(self, function: Callable[..., Any]) -> None:
        with suppress(Exception):
            self._client.run(function, self._token, on_error="ignore")

    def clean_up(self) -> None:
        self._call_on_all(cluster_node.clean_up)


def _chunks(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        for offset in range(0, path.stat().st_size or 1, _CHUNK_BYTES):
            yield offset, file.read(_CHUNK_BYTES)


def take_samples(state: RunState) -> None:
    with connect(state.run.settings.scheduler or "") as client:
        dispatcher = _Dispatcher(client, state)
        try:
            dispatcher.run()
        finally:
            dispatcher.clean_up()
