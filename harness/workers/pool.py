"""The pool of worker processes. A sample is always taken in one that has not seen the scene.

Any code may keep a cache, so each sample of users' code and of libraries gets a new process. The
built-ins keep none beyond their instances, so one process serves all the scenes of a round.
"""

import errno
import multiprocessing
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import psutil

from ...core import InputError
from ...core.progress import watcher
from ...results.store.records import Replay
from ...strategies.registry import PEERS, is_builtin, name_of
from ..workloads.frame_store import FrameStore
from ..workloads.workload import Workload
from .call import Call, JobFailed
from .client import Fork, Interpreter, WorkerProcess
from .jobs import (
    CompiledLate,
    Describe,
    Job,
    LoadReference,
    Result,
    Solve,
    Solved,
    StrategyInfo,
    TakeSample,
    WarmUp,
    WrongAnswer,
)
from .turns import LOADING_SECONDS, Contestant, play_in_turns

# Contestants that wait for their turn may hold this fraction of the free memory.
_WAITING_MEMORY_FRACTION = 1 / 8


def worker_mode() -> str:
    """Returns "fork" or "reuse". Apple's system libraries may not be used across a fork."""
    can_fork = (
        hasattr(os, "fork")
        and hasattr(os, "mkfifo")
        and "forkserver" in multiprocessing.get_all_start_methods()
    )
    mode = os.environ.get("CBENCH_WORKERS") or ("reuse" if sys.platform == "darwin" else "fork")
    if mode not in ("fork", "reuse"):
        raise InputError(f"CBENCH_WORKERS is {mode!r}. Set it to fork or reuse, or unset it.")
    return mode if can_fork else "reuse"


class Workers:
    """The main worker runs cbench's own code. Other jobs run in one process for each *owner*.

    An owner is any hashable key that the caller chooses.
    """

    def __init__(self, directory: str | None = None) -> None:
        self.mode = worker_mode()
        self._directory = str(Path(directory or ".").absolute())
        self._main = Interpreter(directory)  # It loads Numba while the caller continues.
        self._owned: dict[object, WorkerProcess] = {}
        self._warmed_up: set[tuple[WorkerProcess, str, Path, bool]] = set()
        self._warned_of_printing: set[str] = set()
        # These are the fingerprints of the scenes that each owner's process has played.
        self._seen_scenes: dict[object, set[bytes]] = defaultdict(set)
        # Each of these specs compiled a kernel in a timed frame of that scene.
        self._compile_late: set[tuple[str, Path]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._main.close()  # Close this one first, since it may be busy. Its forks end with it.
        self.release(*self._owned)

    def move_to(self, directory: str) -> None:
        """Change the working directory of the workers."""
        if Path(directory) != Path(self._directory).resolve():
            self._directory = str(Path(directory).absolute())
            self.__exit__()

    def _main_worker(self) -> Interpreter:
        if not self._main.alive:
            self._main.close()
            self._main = Interpreter(self._directory)
        return self._main

    def _process_of(self, owner: object) -> WorkerProcess:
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
            self._seen_scenes.pop(owner, None)
            if process := self._owned.pop(owner, None):
                with suppress(JobFailed):  # A fork whose parent has gone has no exit code.
                    process.close()

    def run_trusted(self, job: Job[Result], **limits: Any) -> Result:
        """Run cbench's own code in the main worker, so that later forks inherit what it loads."""
        return Call(self._main_worker(), job, **limits).finish()

    def in_process_of(self, owner: object, job: Job[Result], **limits: Any) -> Result:
        """Run a job in the owner's process, which is new if the last one failed or was released."""
        try:
            return Call(self._process_of(owner), job, **limits).finish()
        except JobFailed:
            self.release(owner)
            raise

    def printed_by(self, owner: object) -> str:
        """Returns the end of what the owner's process printed during its last job."""
        return self._owned[owner].printed()

    def run_isolated(self, job: Job[Result], **limits: Any) -> Result:
        """Run a job in a new process, where it cannot affect any other job."""
        try:
            return self.in_process_of(id(job), job, **limits)
        finally:
            self.release(id(job))

    def describe(self, spec: str, timeout: float) -> StrategyInfo:
        if is_builtin(spec) or name_of(spec) in PEERS:
            # The main worker imports these once, so that no sample has to.
            return self.run_trusted(Describe(spec))
        return self.run_isolated(Describe(spec), timeout=timeout + LOADING_SECONDS)

    def solve(self, folder: Path, workload: Workload, on_frame: Callable[[int], None]) -> Solved:
        try:
            self.run_trusted(LoadReference(workload, FrameStore(folder / "sample").step(0)))
            run = self.run_isolated if self.mode == "fork" else self.run_trusted
            return run(Solve(folder, workload), on_frame=on_frame)
        except JobFailed as failure:
            cause = f"the reference failed: {failure.reason}"
            raise OSError(failure.errno or errno.EIO, cause) from None

    def compile(self, job: WarmUp, process: WorkerProcess | None = None) -> None:
        """Built-ins are trusted to compile in the worker that forks, and without a time limit."""
        process = process or self._main_worker()
        key = process, job.spec, job.folder, job.whole_scene
        if is_builtin(job.spec) and key not in self._warmed_up:
            Call(process, job).finish()
            self._warmed_up.add(key)

    def _launch(self, owner: object, fingerprint: bytes) -> None:
        if fingerprint in self._seen_scenes[owner]:
            self.release(owner)
        if self.mode != "fork":  # A fork must wait until its parent has loaded the kernels.
            self._process_of(owner)

    def _prepare_process(self, job: TakeSample, owner: object, fingerprint: bytes) -> WorkerProcess:
        warm_up = WarmUp(job.spec, job.folder, job.workload, job.compiles_late)
        self.compile(warm_up, None if self.mode == "fork" else self._process_of(owner))
        process = self._process_of(owner)
        self._seen_scenes[owner].add(fingerprint)
        return process

    def heat(
        self, jobs: Sequence[TakeSample], round_number: int, max_memory: int
    ) -> list[Replay | WrongAnswer]:
        """Returns a sample for each job, in the same order. All jobs must be on one scene."""
        while True:
            results = list(self._play(jobs, round_number, max_memory))
            samples = [each for each in results if not isinstance(each, CompiledLate)]
            if len(samples) == len(jobs):
                return samples
            # All jobs run again, in new processes, since ratios need samples that took turns.
            for job, result in zip(jobs, results, strict=True):
                if isinstance(result, CompiledLate):
                    self._compile_late.add((job.spec, job.folder))

    def _play(
        self, jobs: Sequence[TakeSample], round_number: int, max_memory: int
    ) -> Iterator[Replay | WrongAnswer | CompiledLate]:
        owners = {job.spec: (job.spec, round_number) for job in jobs}
        self.release(*(owner for owner in self._owned if owner not in owners.values()))
        contestants, fingerprint = [], FrameStore(jobs[0].folder).fingerprint()
        for job in jobs:
            is_late = (job.spec, job.folder) in self._compile_late
            job = replace(
                job, round_number=round_number, takes_turns=len(jobs) > 1, compiles_late=is_late
            )
            connect = partial(self._prepare_process, job, owners[job.spec], fingerprint)
            launch = partial(self._launch, owners[job.spec], fingerprint)
            contestants.append(Contestant(job, launch, connect, max_memory))
        spare_bytes = int(_WAITING_MEMORY_FRACTION * psutil.virtual_memory().available)
        for group in play_in_turns(contestants, spare_bytes):
            for each in group:
                spec, result = each.job.spec, each.result
                assert result is not None
                succeeded = isinstance(result, Replay) and result.status == "ok"
                if not is_builtin(spec) or not succeeded or len(group) < len(jobs):
                    self.release(owners[spec])
                if each.printed and spec not in self._warned_of_printing:
                    self._warned_of_printing.add(spec)
                    watcher().warn(f"{spec} prints while it is timed. It ended:\n{each.printed}")
                yield result
