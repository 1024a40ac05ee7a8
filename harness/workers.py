"""Where samples are taken: each in a fresh fork, or in one process per strategy and round."""

import errno
import multiprocessing
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from ..core import InputError
from ..core.progress import watcher
from ..strategies.registry import PEERS, is_builtin, name_of
from .process import JobFailed, WorkerProcess, over_memory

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
        self._tenant: object = None  # in reuse mode, whose process this is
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

    def _serving(self, tenant: object) -> WorkerProcess:
        if not self._process.alive or (self.mode == "reuse" and self._tenant not in (None, tenant)):
            self._process.close()
            self._process, self._warm, self._tenant = WorkerProcess(self._directory), set(), None
        self._tenant = tenant
        return self._process

    def isolated(self, tenant: object, job: str, arguments: dict[str, Any], **limits: Any) -> Any:
        """Run a job where it cannot affect the jobs of any other tenant."""
        process = self._serving(tenant)
        try:
            return process.call(job, arguments, fork=self.mode == "fork", **limits)
        except JobFailed:
            if self.mode == "reuse":
                process.close()
            raise

    def lodged(self, job: str, arguments: dict[str, Any], patience: float, memory: int) -> Any:
        """Run a job in the process that ran the one before, unless that failed or was evicted."""
        process, fork = self._serving("lodger"), self.mode == "fork" and "lodge"
        try:
            return process.call(job, arguments, fork, patience, memory)
        except JobFailed:
            self.evict()
            raise

    def evict(self) -> None:
        if self.mode == "fork":
            self._process.evict()
        else:
            self._process.close()

    def trusted(self, job: str, arguments: dict[str, Any]) -> Any:
        """Run cbench's own code, so that what it loads is there for later jobs."""
        return self._serving(self._tenant).call(job, arguments)

    def describe(self, spec: str, timeout: float) -> dict[str, Any]:
        if is_builtin(spec) or name_of(spec) in PEERS:  # imported once, not for every sample
            return self.trusted("jobs.describe", {"spec": spec})
        patience = timeout + LOADING_SECONDS
        return self.isolated(spec, "jobs.describe", {"spec": spec}, patience=patience)

    def solve(self, folder: Path, listen: Callable[[dict[str, Any]], None]) -> list[int]:
        arguments = {"folder": str(folder)}
        try:
            self.trusted("jobs.load_reference", arguments)
            return self.isolated(self._tenant, "jobs.solve", arguments, listen=listen)
        except JobFailed as failure:
            cause = f"the reference failed: {failure.reason}"
            raise OSError(failure.errno or errno.EIO, cause) from None

    def compile(self, spec: str, folder: Path, tenant: object = None) -> None:
        """Built-ins are trusted to compile in the worker that forks, and without a time limit."""
        process = self._serving(tenant or self._tenant)
        if is_builtin(spec) and (spec, folder) not in self._warm:
            process.call("jobs.warm_up", {"spec": spec, "folder": str(folder)})
            self._warm.add((spec, folder))

    def sample(
        self, spec: str, folder: Path, round_number: int, timeout: float, max_memory: int
    ) -> dict[str, Any]:
        """The fields of one sample. A fault of the strategy's becomes its status."""
        tenant = spec, round_number
        try:
            self.compile(spec, folder, tenant)
            fields = self.isolated(
                tenant,
                "jobs.sample",
                {"spec": spec, "folder": str(folder), "timeout": timeout},
                patience=timeout + LOADING_SECONDS,
                max_memory=max_memory,
            )
            if (fields.get("peak_bytes") or 0) > max_memory:
                raise over_memory(max_memory)
        except JobFailed as failure:
            return failed(failure)
        except InputError as refusal:
            return {"status": "crashed", "reason": str(refusal)}
        if self._process.printed and spec not in self._heard_from:
            self._heard_from.add(spec)
            watcher().warn(f"{spec} prints while it is timed. It ended:\n{self._process.printed}")
        return fields | {"exhausted": fields["status"] == "timeout"}


def failed(failure: JobFailed) -> dict[str, Any]:
    return {
        "status": failure.status,
        "reason": failure.reason,
        "details": failure.details or None,
        "exhausted": failure.exhausted,
    }
