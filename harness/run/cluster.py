"""Taking samples on a Dask cluster.

The unit of work is a heat: all strategies on one scene in one round, on one worker. This process
hands heats out itself, so that it can hold each host to one timing at a time, and it alone stores
samples: a heat whose worker dies is handed out again, and none is lost or doubled.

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
_WAIT_FOR_WORKERS = 60  # seconds
_MOST_LOSSES = 3  # One heat may lose its worker this many times.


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
    # A lambda travels as its code, so it can run where cbench is missing.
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
        self._hosts: dict[str, Machine] = {}  # by worker address
        self._sent: set[tuple[str, Path]] = set()
        self._running: dict[str, _RunningTask] = {}
        self._losses: Counter[tuple[int, int]] = Counter()
        self._waiting = deque(
            heat for k in range(state.run.settings.repeats) for heat in state.schedule.heats(k)
        )
        self._last_trouble, self._renewed = "", time.monotonic()

    def run(self) -> None:
        last_seen = time.monotonic()
        with watcher().task("Timing on the cluster", len(self._waiting)) as advance:
            while self._waiting or self._running:
                alive = list(self._client.nthreads())
                left = len(self._waiting) + len(self._running)
                self._renew()
                self._collect(alive)
                for address in alive:
                    self._offer(address)
                advance(left - len(self._waiting) - len(self._running))
                if self._running:
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > _WAIT_FOR_WORKERS:
                    idle = f"no worker of the cluster has taken work for {_WAIT_FOR_WORKERS} s."
                    raise OSError(f"{idle}{self._last_trouble}".rstrip("."))
                watcher().tick(f"{len(self._running)} of {len(alive)} workers busy")
                time.sleep(0.05)

    def _renew(self) -> None:
        if time.monotonic() - self._renewed > cluster_node.LEASE_SECONDS / 10:
            self._renewed = time.monotonic()
            self._on_all(cluster_node.renew)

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
                self._lost(heat, cause)
                continue
            host = self._hosts[address].host
            for strategy, result in zip(heat.strategies, results, strict=True):
                self._state.store(strategy, heat.scene, heat.round, host, result, address)

    def _forget(self, address: str) -> None:
        """A worker that restarts at this address has none of the run's files."""
        self._hosts.pop(address, None)
        self._sent = {sent for sent in self._sent if sent[0] != address}

    def _lost(self, heat: Heat, cause: str) -> None:
        self._losses[heat.scene, heat.round] += 1
        if self._losses[heat.scene, heat.round] > _MOST_LOSSES:
            raise OSError(f"one round failed {_MOST_LOSSES + 1} times on the cluster ({cause})")
        watcher().warn(f"A round is run again: {cause}.")
        self._waiting.appendleft(heat)

    def _offer(self, address: str) -> None:
        """Give a worker the next heat, if it is free and so is its host."""
        if address in self._running or not self._waiting:
            return
        settings = self._state.run.settings
        try:
            host = self._greet(address).host
            if sum(self._hosts[busy].host == host for busy in self._running) >= settings.per_host:
                return
            heat = self._state.still_needed(self._waiting[0], host)
            if heat.strategies:
                self._send_scene(address, heat.scene)
        except (OSError, KeyError) as error:  # It has died or restarted, or its disk is full.
            self._last_trouble = f" The last trouble was on {address}: {error}"
            self._forget(address)
            return
        self._waiting.popleft()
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

    def _on(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.run(function, self._token, *arguments, workers=[address])[address]

    def _greet(self, address: str) -> Machine:
        if address not in self._hosts:
            if not self._on(address, lambda _: find_spec("cbench") is not None):
                raise InputError(
                    f"the Dask worker {address} cannot import cbench. Install it there."
                )
            machine = self._on(address, cluster_node.greet, self._state.run.settings.strategies)
            for name in self._state.contestants.files:
                self._send(address, Path(name), self._remote_name(name))
            self._hosts[address] = machine
            self._state.run.machines.setdefault(machine.host, machine)
            self._state.save()
        return self._hosts[address]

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
            self._renew()
            self._on(address, cluster_node.receive, name, offset, chunk, path.stat().st_mode)

    def _on_all(self, function: Callable[..., Any]) -> None:
        with suppress(Exception):
            self._client.run(function, self._token, on_error="ignore")

    def clean_up(self) -> None:
        self._on_all(cluster_node.clean_up)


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
