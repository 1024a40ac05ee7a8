"""What the harness and a worker say to each other.

A request is a pickle. A reply is a pickle on a line of its own, so that half a reply from a child
that was killed spoils no other.
"""

import base64
import pickle
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from .jobs import Job


class Process(Enum):
    """Where a job runs."""

    WORKER = auto()  # what it loads is there for later jobs
    FORK = auto()  # in a child of the worker, which leaves nothing behind
    KEPT_FORK = auto()  # in a child that takes the jobs that follow too, until it is killed


class Request(NamedTuple):
    job: Job[Any]
    process: Process


class Running(NamedTuple):
    pid: int
    baseline: int  # the bytes that it holds, which do not count against the strategy


class AtFrame(NamedTuple):
    number: int


class Patience(NamedTuple):
    seconds: float  # how long it may be silent from now on


class Returned(NamedTuple):
    result: Any


class Refused(NamedTuple):
    message: str  # of an InputError


class Raised(NamedTuple):
    summary: str
    traceback: str = ""
    errno: int | None = None


class Finished(NamedTuple):
    """The last reply to every job."""

    exit_code: int
    fork_kept: bool = False


Reply = Running | AtFrame | Patience | Returned | Refused | Raised | Finished
Tell = Callable[[Reply], None]


def encode(reply: Reply) -> bytes:
    return b"\n%s\n" % base64.b64encode(pickle.dumps(reply))


def decode(line: bytes) -> Reply | None:
    with suppress(ValueError, EOFError, pickle.UnpicklingError):
        return pickle.loads(base64.b64decode(line))
    return None
