"""A run's folder, which can be read at any moment, however the run ended.

run.json is only ever replaced atomically. samples.jsonl is only appended to, and a truncated last
line is ignored.
"""

import itertools
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import psutil
from pydantic import ValidationError

from ...core import InputError
from .migrate import migrated, migrated_sample
from .records import VERSION, Run, Sample

DEFAULT_PARENT = Path("cbench-results")
_RUN, _SAMPLES, _LOCK, _SCRATCH = "run.json", "samples.jsonl", ".lock", ".frames"


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write atomically: the file keeps its old content until the new content is complete."""
    partial = path.with_name(f".{path.name}.part")
    try:
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def new_folder(out: Path | None, command: str) -> tuple[Path, list[Path]]:
    """Return a new or empty folder, and the folders that were created for it, deepest first."""
    stamp = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{command}"
    numbered = (DEFAULT_PARENT / (f"{stamp}-{k}" if k > 1 else stamp) for k in itertools.count(1))
    candidates = [out] if out else numbered
    for path in candidates:
        try:
            created = [folder for folder in (path, *path.parents) if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.mkdir()  # If two runs pick the same name, only one succeeds.
                return path, created
            if out and path.is_dir() and not any(path.iterdir()):
                tempfile.TemporaryFile(dir=path).close()
                return path, []
        except OSError as error:
            raise InputError(
                f"cannot write to {path}: {error.strerror}. Give --out a folder that you can write."
            ) from None
    raise InputError(f"--out {out} already exists, and is not an empty folder. Name a new one.")


def remove_if_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.shown = path  # the path for messages, as the user would write it
        self.path = path.resolve()
        # This is the user's working directory. A run may change to another.
        self.opened_from = Path.cwd()
        self._created: list[Path] = []
        self._has_lock = False

    @classmethod
    def create(cls, out: Path | None, command: str) -> Self:
        path, created = new_folder(out, command)
        folder = cls(path)
        folder._created = [each.resolve() for each in created]
        return folder

    @property
    def resumable(self) -> bool:
        return (self.path / _RUN).exists()

    def discard_if_unused(self) -> None:
        if not (self.path / _SAMPLES).exists() and not (self.path / _LOCK).exists():
            (self.path / _RUN).unlink(missing_ok=True)
            remove_if_empty(self._created)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second process from adding samples. A dead process's lock is taken over."""
        if self._has_lock:
            yield
            return
        lock = self.path / _LOCK
        if _is_stale(lock):
            lock.unlink(missing_ok=True)
        try:
            with lock.open("x") as file:
                file.write(f"{os.getpid()} {psutil.Process().create_time()}")
        except FileExistsError:
            raise InputError(f"{self.shown} is in use by another cbench. Wait for it.") from None
        except (FileNotFoundError, NotADirectoryError):
            self.read()  # Reading it raises an error that says what is wrong.
            raise
        self._has_lock = True
        try:
            yield
        finally:
            self._has_lock = False
            lock.unlink(missing_ok=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.locked():
            with suppress(FileNotFoundError), (self.path / _SAMPLES).open("r+b") as file:
                file.truncate(file.read().rfind(b"\n") + 1)
            try:
                yield
            finally:
                shutil.rmtree(self.path / _SCRATCH, ignore_errors=True)

    def scratch(self) -> Path:
        """An empty folder for the run's frames. The system's temporary folder may be in RAM."""
        shutil.rmtree(self.path / _SCRATCH, ignore_errors=True)
        (self.path / _SCRATCH).mkdir()
        return self.path / _SCRATCH

    def write(self, run: Run) -> None:
        write_atomically(self.path / _RUN, json.dumps(run.model_dump()) + "\n")

    def append(self, sample: Sample) -> None:
        with (self.path / _SAMPLES).open("ab") as file:
            file.write(json.dumps(sample.model_dump(exclude_defaults=True)).encode() + b"\n")

    def read(self) -> Run:
        if not self.resumable:
            inside = sorted(self.shown.glob(f"*/{_RUN}")) if self.path.is_dir() else []
            remedy = f"Did you mean {inside[-1].parent}?" if inside else "Name a run's own folder."
            raise InputError(f"{self.shown} holds no cbench run (no {_RUN}). {remedy}")
        location = str(self.shown / _RUN)
        try:
            data = json.loads((self.path / _RUN).read_bytes())
            version = data.get("version") if isinstance(data, dict) else None
            if isinstance(version, int) and version > VERSION:
                raise InputError(
                    f"{location}: this cbench reads results up to version {VERSION}, and these are "
                    f"version {version}. Upgrade cbench."
                )
            run = Run.model_validate(migrated(data))
            path = self.path / _SAMPLES
            lines = path.read_bytes().split(b"\n") if path.exists() else [b""]
            for number, line in enumerate(lines, 1):
                location = f"{self.shown / _SAMPLES}, line {number}"
                if line.strip() and number < len(lines):
                    sample = Sample.model_validate(migrated_sample(json.loads(line)))
                    run.samples.append(_validated(sample, run))
        except InputError:
            raise
        except ValueError as error:
            fault = error.errors()[0] if isinstance(error, ValidationError) else None
            cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" if fault else error
            raise InputError(
                f"{location} is damaged ({cause}). Restore it, or run again."
            ) from None
        return run


def _is_stale(lock: Path) -> bool:
    try:
        # The lock is empty, but its owner may be about to write to it.
        if not (words := lock.read_text().split()):
            return time.time() - lock.stat().st_mtime > 2
        owner = psutil.Process(int(words[0]))
        pid_reused = abs(owner.create_time() - float(words[-1])) > 2
        return pid_reused or owner.status() == psutil.STATUS_ZOMBIE
    except FileNotFoundError:
        return False
    except (ValueError, psutil.Error):
        return True


def _validated(sample: Sample, run: Run) -> Sample:
    if not 0 <= sample.scene < len(run.scenes) or sample.strategy not in run.settings.strategies:
        raise ValueError("it belongs to another run")
    frames = len(run.scenes[sample.scene].pairs)
    series = sample.update_ns, sample.search_ns, sample.pairs, sample.tests or sample.pairs
    if sample.status == "ok" and any(len(values) != frames for values in series):
        raise ValueError(f"it should hold {frames} frames")
    return sample
