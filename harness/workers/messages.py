"""What a worker says to the harness while it does a job. Jobs and replies travel as pickles."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple


class Running(NamedTuple):
    baseline: int  # the bytes that it holds, which do not count against the strategy


class AtFrame(NamedTuple):
    number: int


class Patience(NamedTuple):
    seconds: float  # how long it may be silent from now on


class Waiting(NamedTuple):
    """It has had its turn. Telling this returns only when the harness has sent `YourTurn`."""

    processor: int | None  # the one that it ran on, where the system says


class YourTurn(NamedTuple):
    processor: int | None  # the one that the turn before ran on


class Returned(NamedTuple):
    result: Any


class Refused(NamedTuple):
    message: str  # of an InputError


class Raised(NamedTuple):
    summary: str
    traceback: str = ""
    errno: int | None = None


Reply = Running | AtFrame | Patience | Waiting | Returned | Refused | Raised
Tell = Callable[[Reply], None]


def send(message: object, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def received(stream: IO[bytes]) -> Iterator[Any]:
    """Until the sender has gone, even if that was in the middle of a message."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)
