"""Ends a worker, and all that it started, once the process that owns it has gone.

This file runs as a program beside each worker. Its stdin closes when the owner exits, even by
`kill -9`. A worker that is stuck in a strategy's endless loop would never notice that itself.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


def process_tree(process: psutil.Process) -> list[psutil.Process]:
    family = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    return family


def kill_tree(process: psutil.Process) -> None:
    for member in process_tree(process):
        with suppress(OSError, AttributeError):
            # Where the system has process groups, this reaches orphans too.
            os.killpg(member.pid, signal.SIGKILL)
        with suppress(psutil.Error):
            member.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(psutil.Error):
        worker = psutil.Process(int(sys.argv[1]))
        sys.stdin.read()
        kill_tree(worker)
