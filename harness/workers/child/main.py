"""A worker process: reads requests, and does each job itself or in a child forked for it.

A forked child starts with Numba and the kernels already loaded.
"""

import faulthandler
import itertools
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from ....core.errors import InputError, StrategyFault
from ....results.store.records import Replay
from ..jobs import Job
from ..messages import (
    Finished,
    Process,
    Raised,
    Refused,
    Reply,
    Request,
    Returned,
    Tell,
    encode,
)
from .handlers import handle, running
from .tracebacks import own_traceback, summary_of


def _run(job: Job[Any], tell: Tell) -> None:
    tell(running())
    try:
        tell(Returned(handle(job, tell)))
    except InputError as error:
        tell(Refused(str(error)))
    except StrategyFault as error:
        tell(Raised(str(error)))
    except BaseException as error:  # a strategy may raise anything, SystemExit included
        number = error.errno if isinstance(error, OSError) else None
        tell(Raised(summary_of(error), own_traceback(error), number))
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()


def _serve(requests: Iterator[Request], tell: Tell, in_kept_fork: bool) -> None:
    for request in requests:
        code = 0
        if in_kept_fork or request.process is Process.WORKER:
            _run(request.job, tell)
        else:
            code = _run_in_child(request, requests, tell)
        tell(Finished(code, in_kept_fork))


def _run_in_child(request: Request, later: Iterator[Request], tell: Tell) -> int:
    child = os.fork()
    if child == 0:
        try:
            with suppress(AttributeError):
                os.setpgid(0, 0)
            if request.process is Process.KEPT_FORK:
                _serve(itertools.chain([request], later), tell, in_kept_fork=True)
            else:
                _run(request.job, tell)
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    with suppress(OSError, AttributeError):
        os.killpg(child, signal.SIGKILL)  # whatever it started
    return os.waitstatus_to_exitcode(status)


def main() -> None:
    # Strategies get an empty input and print to the log, so they cannot disturb the messages.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable(all_threads=False)
    import_module("numba.core.registry").cpu_target.target_context.refresh()  # Numba's slow start
    Replay.model_rebuild()  # and pydantic's, which every fork would repeat

    def requests() -> Iterator[Request]:
        with suppress(EOFError):
            while True:
                yield pickle.load(incoming)

    def tell(reply: Reply) -> None:
        outgoing.write(encode(reply))
        outgoing.flush()

    _serve(requests(), tell, in_kept_fork=False)


if __name__ == "__main__":
    main()
