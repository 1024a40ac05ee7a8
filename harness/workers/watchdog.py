"""Ends a worker, and all that it started, once the process that owns it has gone.

Run as a program beside each worker. Its input closes when the owner exits, even by `kill -9`,
which a worker stuck in a strategy's endless loop would never notice.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


def family_of(process: psutil.Process) -> list[psutil.Process]:
    family = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    return family


def kill_tree(process: psutil.Process) -> None:
    for member in family_of(process):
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
