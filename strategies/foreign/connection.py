"""The connection to a running program: its handshake, its settings, and its replies."""

import math
import shutil
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core import Capabilities, InputError
from ...core.errors import StrategyFault, describe_exit, quote
from ...core.frame import Array
from ...core.memory import PeakMeter
from ...core.questions import CALLS
from ...core.strategy import Parameter
from .declarations import read_capabilities, read_words

# The number in a `ready` line chooses the encoding.
_IS_BINARY = {"1": False, "2": False, "3": True}
MAX_SETTINGS = 100
WARM_UP_SECONDS = 1.0
ONLY_REPLIES = "Only replies may go to standard output; print to standard error."
_MAX_LINE_BYTES = 1000
# Once a program has announced an array, it gets this long to send it.
_ARRAY_TIMEOUT_SECONDS, _SECONDS_PER_BYTE = 2.0, 1e-7
_PIPE_BYTES = 1 << 18  # A frame of 5,000 objects is then written without waiting for the reader.


class _Deadline:
    """Kills a process at the time `at`, which unblocks any read from it."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.at, self.has_passed = math.inf, False
        threading.Thread(target=self._watch, args=[process], daemon=True).start()

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        while process.returncode is None and time.monotonic() < self.at:
            time.sleep(_ARRAY_TIMEOUT_SECONDS / 2)
        self.has_passed = process.returncode is None
        process.kill()


class Connection:
    def __init__(self, command: list[str]) -> None:
        try:
            self._process = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pipesize=_PIPE_BYTES,
            )
        except OSError as error:
            raise InputError(
                f"cannot run {quote(command[0])}: {error.strerror}. "
                "Install it, or give its path, as ./program."
            ) from None
        assert self._process.stdin and self._process.stdout
        self._input, self.output = self._process.stdin, self._process.stdout
        weakref.finalize(self, _terminate, self._process)
        self._deadline = _Deadline(self._process)
        self.broken = False
        self.parameters: list[Parameter] = []
        self._handshake()
        self.meter = PeakMeter(self._process.pid)

    def _handshake(self) -> None:
        self.send("cbench 1\n")
        line = self.read_line("ready 1")
        while line[0] == "setting" and len(self.parameters) < MAX_SETTINGS:
            self.parameters.append(self._parse_setting(line[1:]))
            line = self.read_line("ready 1")
        encoding, *words = self._expect(line, "ready", "ready 1")
        if encoding not in _IS_BINARY:
            raise self.fault(
                f"speaks protocol {quote(encoding)}. Say `ready 1` for text or `ready 3` for binary"
            )
        self.is_binary = _IS_BINARY[encoding]
        declared = {"query": False} | read_words(words)
        self.warm_up_seconds = 0 if declared.pop("jit", True) is False else WARM_UP_SECONDS
        self.takes_changes = declared.pop("changes", False) is not False
        self.has_pairs = declared.pop("pairs", True) is not False
        self.capabilities: Capabilities = read_capabilities(declared, "its `ready` line")
        if not (self.has_pairs or any(map(declared.get, ("query", "circles", *CALLS)))):
            raise self.fault("has neither pairs nor any other question. Give it one")

    def _parse_setting(self, words: list[str]) -> Parameter:
        if len(words) >= 3 and words[0].isidentifier():
            name, default, *allowed = words
            for kind in (int, float):
                with suppress(ValueError):
                    value, low, high = map(kind, words[1:])
                    if -math.inf < low <= value <= high < math.inf:
                        return Parameter(name, kind, value, low=low, high=high)
            if default in allowed and not default.lstrip("-")[:1].isdigit():
                return Parameter(name, str, default, choices=tuple(allowed))
        raise self.fault(
            f"said {quote(' '.join(['setting', *words]))} in place of "
            "`setting NAME DEFAULT LEAST MOST` or `setting NAME DEFAULT WORD WORD...`"
        )

    def configure(self, settings: dict[str, Any]) -> None:
        """Send the settings that differ from their defaults."""
        for parameter in self.parameters:
            if settings.get(parameter.name, parameter.default) != parameter.default:
                self.send(f"set {parameter.name} {settings[parameter.name]}\n")

    def scheduled_ns(self) -> tuple[int, int]:
        """How long the program's threads have run, and have waited for a processor. Linux only."""
        running = waiting = 0
        with suppress(OSError):
            for path in Path(f"/proc/{self._process.pid}/task").glob("*/schedstat"):
                thread_running, thread_waiting, _ = map(int, path.read_text().split())
                running, waiting = running + thread_running, waiting + thread_waiting
        return running, waiting

    def fault(self, what: str) -> StrategyFault:
        self.broken = True
        return StrategyFault(f"the program {what}")

    def send(self, text: str, *arrays: Array) -> None:
        with suppress(OSError):  # If the program has exited, reading its reply will report how.
            self._input.write(text.encode())
            for array in arrays:
                self._input.write(array.ravel().data)

    def read_line(self, form: str) -> list[str]:
        with suppress(OSError):
            self._input.flush()
        while line := self.output.readline(_MAX_LINE_BYTES):
            if words := line.decode("utf-8-sig", errors="replace").split():
                return words
        raise self.exit_fault(f"before it said `{form}`")

    def _expect(self, line: list[str], word: str, form: str) -> list[str]:
        if line[0] != word or len(line) < 2:
            raise self.fault(f"said {quote(' '.join(line))} in place of `{form}`. {ONLY_REPLIES}")
        return line[1:]

    def read_numbers(self, word: str, *names: str) -> list[int]:
        """Read a reply of `word` and numbers. A number whose name is in brackets is optional."""
        form = " ".join([word, *names])
        fields = self._expect(self.read_line(form), word, form)
        with suppress(ValueError, OverflowError):
            values = [round(float(text)) for text in fields]
            needed = sum(not name.startswith("[") for name in names)
            if needed <= len(values) <= len(names) and 0 <= min(values) <= max(values) < 1e18:
                return values
        raise self.fault(f"said {quote(' '.join([word, *fields]))} in place of `{form}`")

    def read_into(self, array: Array, what: str) -> None:
        """Read an array's bytes. `what` names the array in a message."""
        if not array.nbytes:
            return
        self._deadline.at = (
            time.monotonic() + _ARRAY_TIMEOUT_SECONDS + array.nbytes * _SECONDS_PER_BYTE
        )
        received = self.output.readinto(array.data)  # pyright: ignore[reportAttributeAccessIssue]
        self._deadline.at = math.inf
        if received < array.nbytes:
            sent = f"{received:,} of the {array.nbytes:,} bytes of {what}"
            if self._deadline.has_passed:
                raise self.fault(f"sent only {sent}. Check the count in `found`, and flush")
            raise self.exit_fault(f"after {sent}")

    def exit_fault(self, when: str) -> StrategyFault:
        try:
            return self.fault(f"{describe_exit(self._process.wait(1))} {when}")
        except subprocess.TimeoutExpired:
            return self.fault(f"closed its output {when}")


def _terminate(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()  # pyright: ignore[reportOptionalMemberAccess]
    process.wait()
