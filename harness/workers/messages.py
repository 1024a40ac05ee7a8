"""The messages between a worker and the harness during a job. Jobs and replies are pickled."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple


class Running(NamedTuple):
    baseline: int  # The worker's resident bytes, which do not count against the strategy.


class AtFrame(NamedTuple):
    number: int


class SetTimeout(NamedTuple):
    seconds: float  # The worker may be silent for this long from now on.


class Waiting(NamedTuple):
    """The worker's turn is over. Sending this blocks until the harness replies with `YourTurn`."""

    processor: int | None  # The processor that the worker ran on, if the system reports it.


class YourTurn(NamedTuple):
    processor: int | None  # The processor that the previous turn ran on.


class Returned(NamedTuple):
    result: Any


class Refused(NamedTuple):
    message: str  # This is the message of an InputError.


class Raised(NamedTuple):
    summary: str
    traceback: str = ""
    errno: int | None = None


Reply = Running | AtFrame | SetTimeout | Waiting | Returned | Refused | Raised
SendReply = Callable[[Reply], None]


def send(message: object, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def received(stream: IO[bytes]) -> Iterator[Any]:
    """Yields messages until the sender has gone, even if it went in the middle of a message."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)
