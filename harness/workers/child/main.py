"""A worker process: does one job after another. Its forks start with Numba already loaded."""

import faulthandler
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import IO, Any

from ....core.errors import InputError, StrategyFault
from ....results.store.records import Replay
from ..jobs import Job, StartFork
from ..messages import Raised, Refused, Reply, Returned, SendReply, Waiting, received, send
from .affinity import move_to
from .handlers import handle, running
from .tracebacks import summary_of, user_traceback


def _outcome(job: Job[Any], send_reply: SendReply) -> Reply:
    try:
        return Returned(handle(job, send_reply))
    except InputError as error:
        return Refused(str(error))
    except StrategyFault as error:
        return Raised(str(error))
    except BaseException as error:  # A strategy may raise anything, even SystemExit.
        error_code = error.errno if isinstance(error, OSError) else None
        return Raised(summary_of(error), user_traceback(error), error_code)
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()


def _serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    requests = received(incoming)

    def send_reply(reply: Reply) -> None:
        send(reply, outgoing)
        if isinstance(reply, Waiting):
            move_to(next(requests).processor)

    handle.register(StartFork, partial(_start_fork, inherited=(incoming, outgoing)))
    for job in requests:
        send_reply(running())
        send_reply(_outcome(job, send_reply))


def _start_fork(job: StartFork, send_reply: SendReply, inherited: tuple[IO[bytes], ...]) -> int:
    with (
        job.requests.open("rb") as incoming,
        job.replies.open("wb") as outgoing,
        job.log.open("ab") as log,
    ):
        if child := os.fork():
            return child
        try:
            with suppress(AttributeError):
                os.setpgid(0, 0)
            for stream in inherited:
                stream.close()
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            os.chdir(job.directory)
            _serve(incoming, outgoing)
        finally:
            os._exit(0)


def main() -> None:
    # Strategies get an empty input and print to the log, so they cannot disturb the messages.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable(all_threads=False)
    # Numba is slow to start, so do that here, and not in every fork.
    import_module("numba.core.registry").cpu_target.target_context.refresh()
    # Pydantic builds a model on first use, which every fork would otherwise repeat.
    Replay.model_rebuild()
    _serve(incoming, outgoing)


if __name__ == "__main__":
    main()
