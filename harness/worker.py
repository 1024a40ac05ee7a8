"""A worker process: reads jobs as lines of JSON, and answers in kind.

A job marked `fork` runs in a child that is forked for it, so it starts with Numba and the kernels
already loaded, and leaves nothing behind. A child forked to `lodge` takes the jobs that follow too,
until it is killed. Each job's last message is {"exit": code}.
"""

import faulthandler
import itertools
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any, TextIO

import psutil

from ..core import InputError
from ..core.errors import StrategyFault
from .tracebacks import own_traceback


def _run(job: dict[str, Any], replies: TextIO) -> None:
    def tell(**message: Any) -> None:
        if message.pop("baseline", False):
            message["baseline"] = psutil.Process().memory_info().rss
        replies.write(json.dumps(message) + "\n")
        replies.flush()

    module, _, name = job["name"].rpartition(".")
    function = getattr(import_module(f".{module}", __package__), name)
    tell(pid=os.getpid(), baseline=True)
    try:
        tell(result=function(tell, **job["arguments"]))
    except InputError as error:
        tell(refused=str(error))
    except StrategyFault as error:
        tell(raised=str(error), traceback="", errno=None)
    except BaseException as error:  # a strategy may raise anything, SystemExit included
        summary = traceback.format_exception_only(error)[-1].strip()[:300]
        tell(raised=summary, traceback=own_traceback(error), errno=getattr(error, "errno", None))
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()


def _serve(jobs: Iterator[dict[str, Any]], replies: TextIO, lodger: bool) -> None:
    for job in jobs:
        code = 0
        if lodger or not job["fork"]:
            _run(job, replies)
        else:
            code = _run_in_child(job, jobs, replies)
        # A child that was killed may have left half a line.
        replies.write("\n" + json.dumps({"exit": code, "lodged": lodger}) + "\n")
        replies.flush()


def _run_in_child(job: dict[str, Any], jobs: Iterator[dict[str, Any]], replies: TextIO) -> int:
    child = os.fork()
    if child == 0:
        try:
            with suppress(AttributeError):
                os.setpgid(0, 0)
            if job["fork"] == "lodge":
                _serve(itertools.chain([job], jobs), replies, lodger=True)
            else:
                _run(job, replies)
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    with suppress(OSError, AttributeError):
        os.killpg(child, signal.SIGKILL)  # whatever it started
    return os.waitstatus_to_exitcode(status)


def main() -> None:
    # Strategies get an empty input and print to the log, so they cannot disturb the messages.
    jobs, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable(all_threads=False)
    import_module(".jobs", __package__)
    import_module("numba.core.registry").cpu_target.target_context.refresh()  # Numba's slow start
    _serve(map(json.loads, jobs), replies, lodger=False)


if __name__ == "__main__":
    main()
