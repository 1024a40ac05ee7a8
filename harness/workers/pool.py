"""Where samples are taken: each in a fresh fork, or in one process per strategy and round."""

import errno
import multiprocessing
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from ...core import InputError
from ...core.progress import watcher
from ...results.store.records import Replay
from ...strategies.registry import PEERS, is_builtin, name_of
from ..run.frame_store import FrameStore
from ..workloads.workload import Workload
from .client import JobFailed, WorkerProcess, over_memory
from .jobs import (
    Declared,
    Describe,
    Job,
    LoadReference,
    Result,
    Solve,
    TakeSample,
    WarmUp,
    Wrong,
)
from .messages import Process

LOADING_SECONDS = 5  # on top of the time budget, for users' code to load and warm up


def worker_mode() -> str:
    """ "fork" or "reuse". Apple's system libraries may not be used across a fork."""
    can_fork = hasattr(os, "fork") and "forkserver" in multiprocessing.get_all_start_methods()
    wanted = os.environ.get("CBENCH_WORKERS") or ("reuse" if sys.platform == "darwin" else "fork")
    if wanted not in ("fork", "reuse"):
        raise InputError(f"CBENCH_WORKERS is {wanted!r}. Set it to fork or reuse, or unset it.")
    return wanted if can_fork else "reuse"


class Workers:
    def __init__(self, directory: str | None = None) -> None:
        self.mode = worker_mode()
        self._directory = directory or str(Path.cwd())
        self._process = WorkerProcess(directory)  # it loads Numba while the caller goes on
        self._owner: object = None  # in reuse mode, whose process this is
        self._warm: set[tuple[str, Path]] = set()
        self._heard_from: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.close()

    def move_to(self, directory: str) -> None:
        """Have relative paths start from another folder."""
        if Path(directory) != Path(self._directory).resolve():
            self._directory = directory
            self._process.close()

    def _serving(self, owner: object) -> WorkerProcess:
        if not self._process.alive or (self.mode == "reuse" and self._owner not in (None, owner)):
            self._process.close()
            self._process, self._warm, self._owner = WorkerProcess(self._directory), set(), None
        self._owner = owner
        return self._process

    def isolated(self, owner: object, job: Job[Result], **limits: Any) -> Result:
        """Run a job where it cannot affect the jobs of any other owner."""
        process = self._serving(owner)
        try:
            return process.call(
                job, Process.FORK if self.mode == "fork" else Process.WORKER, **limits
            )
        except JobFailed:
            if self.mode == "reuse":
                process.close()
            raise

    def in_kept_process(self, job: Job[Result], patience: float, max_memory: int) -> Result:
        """Run a job in the process that ran the one before, unless that failed or was ended."""
        where = Process.KEPT_FORK if self.mode == "fork" else Process.WORKER
        try:
            return self._serving(Process.KEPT_FORK).call(job, where, patience, max_memory)
        except JobFailed:
            self.end_kept_process()
            raise

    def end_kept_process(self) -> None:
        if self.mode == "fork":
            self._process.end_kept_fork()
        else:
            self._process.close()

    def trusted(self, job: Job[Result]) -> Result:
        """Run cbench's own code, so that what it loads is there for later jobs."""
        return self._serving(self._owner).call(job)

    def describe(self, spec: str, timeout: float) -> Declared:
        if is_builtin(spec) or name_of(spec) in PEERS:  # imported once, not for every sample
            return self.trusted(Describe(spec))
        return self.isolated(spec, Describe(spec), patience=timeout + LOADING_SECONDS)

    def solve(self, folder: Path, workload: Workload, on_frame: Callable[[int], None]) -> list[int]:
        try:
            self.trusted(LoadReference(workload, FrameStore(folder / "sample").step(0)))
            return self.isolated(self._owner, Solve(folder, workload), on_frame=on_frame)
        except JobFailed as failure:
            cause = f"the reference failed: {failure.reason}"
            raise OSError(failure.errno or errno.EIO, cause) from None

    def compile(self, spec: str, folder: Path, workload: Workload, owner: object = None) -> None:
        """Built-ins are trusted to compile in the worker that forks, and without a time limit."""
        process = self._serving(owner or self._owner)
        if is_builtin(spec) and (spec, folder) not in self._warm:
            process.call(WarmUp(spec, folder, workload))
            self._warm.add((spec, folder))

    def sample(self, job: TakeSample, round_number: int, max_memory: int) -> Replay | Wrong:
        """A fault of the strategy's becomes the replay's status."""
        spec, owner = job.spec, (job.spec, round_number)
        try:
            self.compile(spec, job.folder, job.workload, owner)
            patience = job.timeout + LOADING_SECONDS
            result = self.isolated(owner, job, patience=patience, max_memory=max_memory)
            if isinstance(result, Replay) and (result.peak_bytes or 0) > max_memory:
                raise over_memory(max_memory)
        except JobFailed as failure:
            return failure.as_replay()
        except InputError as refusal:
            return Replay(status="crashed", reason=str(refusal))
        if self._process.printed and spec not in self._heard_from:
            self._heard_from.add(spec)
            watcher().warn(f"{spec} prints while it is timed. It ended:\n{self._process.printed}")
        return result
