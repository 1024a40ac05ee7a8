"""Where samples are taken: each in a fresh fork, or in one process per strategy and round."""

import errno
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import psutil

from ...core import InputError
from ...core.progress import watcher
from ...results.store.records import Replay
from ...strategies.registry import PEERS, is_builtin, name_of
from ...strategies.spec import EXEC
from ..workloads.frame_store import FrameStore
from ..workloads.workload import Workload
from .call import Call, JobFailed
from .client import Connection, Fork, Interpreter
from .jobs import (
    Declared,
    Describe,
    Job,
    LoadReference,
    Result,
    Solve,
    Solved,
    TakeSample,
    WarmUp,
    Wrong,
)
from .turns import LOADING_SECONDS, MOST_ALIVE, Contestant, play_in_turns

_SPARE_SHARE = 1 / 8  # Contestants that wait for their turn may hold this share of the free memory.


def worker_mode() -> str:
    """ "fork" or "reuse". Apple's system libraries may not be used across a fork."""
    can_fork = (
        hasattr(os, "fork")
        and hasattr(os, "mkfifo")
        and "forkserver" in multiprocessing.get_all_start_methods()
    )
    wanted = os.environ.get("CBENCH_WORKERS") or ("reuse" if sys.platform == "darwin" else "fork")
    if wanted not in ("fork", "reuse"):
        raise InputError(f"CBENCH_WORKERS is {wanted!r}. Set it to fork or reuse, or unset it.")
    return wanted if can_fork else "reuse"


class Workers:
    """One worker runs cbench's own code. Each *owner* of other jobs gets a process to itself."""

    def __init__(self, directory: str | None = None) -> None:
        self.mode = worker_mode()
        self._directory = str(Path(directory or ".").absolute())
        self._main = Interpreter(directory)  # it loads Numba while the caller goes on
        self._owned: dict[object, Connection] = {}
        self._warm: set[tuple[Connection, str, Path]] = set()
        self._heard_from: set[str] = set()
        self._seats: list[object] = []  # These own the programs that outlive a heat.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._main.close()  # Close this one first, since it may be busy. Its forks end with it.
        self.release(*self._owned)

    def move_to(self, directory: str) -> None:
        """Have relative paths start from another folder."""
        if Path(directory) != Path(self._directory).resolve():
            self._directory = str(Path(directory).absolute())
            self.__exit__()

    def _main_worker(self) -> Interpreter:
        if not self._main.alive:
            self._main.close()
            self._main = Interpreter(self._directory)
        return self._main

    def _process_of(self, owner: object) -> Connection:
        if owner in self._owned and not self._owned[owner].alive:
            self.release(owner)
        if owner not in self._owned:
            self._owned[owner] = (
                self._fork() if self.mode == "fork" else Interpreter(self._directory)
            )
        self._owned[owner].resume()
        return self._owned[owner]

    def _fork(self) -> Fork:
        parent = self._main_worker()
        return Fork(lambda job: Call(parent, job).finish(), self._directory)

    def release(self, *owners: object) -> None:
        for owner in owners:
            if process := self._owned.pop(owner, None):
                with suppress(JobFailed):  # a fork whose parent has gone has no exit code
                    process.close()

    def trusted(self, job: Job[Result], **limits: Any) -> Result:
        """Run cbench's own code, so that what it loads is there for later forks."""
        return Call(self._main_worker(), job, **limits).finish()

    def in_process_of(self, owner: object, job: Job[Result], **limits: Any) -> Result:
        """Run a job where the owner's last one ran, unless that failed or was released."""
        try:
            return Call(self._process_of(owner), job, **limits).finish()
        except JobFailed:
            self.release(owner)
            raise

    def isolated(self, job: Job[Result], **limits: Any) -> Result:
        """Run a job where it can affect no other."""
        try:
            return self.in_process_of(id(job), job, **limits)
        finally:
            self.release(id(job))

    def describe(self, spec: str, timeout: float) -> Declared:
        if is_builtin(spec) or name_of(spec) in PEERS:
            # The main worker imports these once, so that no sample has to.
            return self.trusted(Describe(spec))
        patience = timeout + LOADING_SECONDS
        if self._seats and name_of(spec) == EXEC:
            return self.in_process_of(Describe, Describe(spec, True), patience=patience)
        return self.isolated(Describe(spec), patience=patience)

    def solve(self, folder: Path, workload: Workload, on_frame: Callable[[int], None]) -> Solved:
        try:
            self.trusted(LoadReference(workload, FrameStore(folder / "sample").step(0)))
            run = self.isolated if self.mode == "fork" else self.trusted
            return run(Solve(folder, workload), on_frame=on_frame)
        except JobFailed as failure:
            cause = f"the reference failed: {failure.reason}"
            raise OSError(failure.errno or errno.EIO, cause) from None

    def compile(self, job: WarmUp, process: Connection | None = None) -> None:
        """Built-ins are trusted to compile in the worker that forks, and without a time limit."""
        process = process or self._main_worker()
        if is_builtin(job.spec) and (key := (process, job.spec, job.folder)) not in self._warm:
            Call(process, job).finish()
            self._warm.add(key)

    def _ready_for(self, job: TakeSample, owner: object) -> Connection:
        kernels = WarmUp(job.spec, job.folder, job.workload)
        self.compile(kernels, None if self.mode == "fork" else self._process_of(owner))
        return self._process_of(owner)

    @contextmanager
    def keeping_programs(self) -> Iterator[None]:
        """For trials of one program's settings, which would otherwise mostly start and warm up.

        The samples of one process are not independent, so no reported race may be run like this.
        """
        self._seats = [object() for _ in range(MOST_ALIVE)]
        try:
            yield
        finally:
            self.release(Describe, *self._seats)
            self._seats = []

    def heat(
        self,
        jobs: Sequence[TakeSample],
        round_number: int,
        max_memory: int,
        most_alive: int = MOST_ALIVE,
    ) -> Iterator[Replay | Wrong]:
        """A sample for each job, in the same order."""
        together = min(len(jobs), most_alive) > 1
        programs = [job.spec for job in jobs if name_of(job.spec) == EXEC]
        seated = dict(zip(programs, self._seats, strict=False))
        owners = {job.spec: seated.get(job.spec, (job.spec, round_number)) for job in jobs}
        wanted = [*owners.values(), *self._seats]
        self.release(*(owner for owner in self._owned if owner not in wanted))
        contestants = [
            Contestant(
                replace(job, takes_turns=together, keeps_program=job.spec in seated),
                partial(self._ready_for, job, owners[job.spec]),
                max_memory,
            )
            for job in jobs
        ]
        spare = int(_SPARE_SHARE * psutil.virtual_memory().available)
        for group in play_in_turns(contestants, spare, most_alive):
            for each in group:
                spec, result = each.job.spec, each.result
                assert result is not None
                sound = isinstance(result, Replay) and result.status == "ok"
                is_kept = self.mode == "reuse" or spec in seated
                if not is_kept or not sound or len(group) < len(jobs):
                    self.release(owners[spec])
                if each.printed and spec not in self._heard_from:
                    self._heard_from.add(spec)
                    watcher().warn(f"{spec} prints while it is timed. It ended:\n{each.printed}")
                yield result
