"""A worker process: reads jobs as lines of JSON, and answers in kind.

A job marked `fork` runs in a child that is forked for it, so it starts with Numba and the kernels
already loaded, and leaves nothing behind. Each job's last message is {"exit": code}.
"""

import faulthandler
import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

import psutil

from ..core import InputError
from ..core.errors import StrategyFault

_PACKAGE = str(Path(__file__).parent.parent)
_OWN_FOLDERS = tuple(os.path.join(_PACKAGE, name, "") for name in ("harness", "strategies", "core"))  # noqa: PTH118


def own_traceback(error: BaseException) -> str:
    """The traceback without cbench's frames, unless it has no others."""
    details = traceback.TracebackException.from_exception(error)
    theirs = [
        frame
        for frame in details.stack
        if not frame.filename.startswith((*_OWN_FOLDERS, "<frozen"))
    ]
    if theirs or isinstance(error, SyntaxError):
        details.stack = traceback.StackSummary.from_list(theirs)
    return "".join(details.format()).strip()[-4000:]


def _run(job: dict[str, Any], replies: TextIO) -> None:
    def tell(**message: Any) -> None:
        if message.pop("baseline", False):
            message["baseline"] = psutil.Process().memory_info().rss
        replies.write(json.dumps(message) + "\n")
        replies.flush()

    module, _, name = job["name"].partition(".")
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


def _run_in_child(job: dict[str, Any], replies: TextIO) -> int:
    child = os.fork()
    if child == 0:
        try:
            with suppress(AttributeError):
                os.setpgid(0, 0)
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
    for line in jobs:
        job, code = json.loads(line), 0
        if job["fork"]:
            code = _run_in_child(job, replies)
        else:
            _run(job, replies)
        replies.write(
            f'\n{{"exit": {code}}}\n'
        )  # a child that was killed may have left half a line
        replies.flush()


if __name__ == "__main__":
    main()
